"""Source training: translate spaCy's `Example`s into the tags that the objective reads."""

from collections.abc import Iterable, Sequence

import numpy
from spacy.training import Example

from ...decoding.tags import SUBTYPE, UNKNOWN, Floats, Tags, join_tags
from ...examples.marked import MarkedText
from ...spans import find_words, read_gold
from ..heads.transitions import count_transitions
from ..support import SupportSet, tag_example
from .batching import DESCRIBES
from .objective import Gold


def gold_tags(examples: Iterable[Example], labels: Sequence[str]) -> Gold:
    """The tags of every predicted token in a batch. Whitespace and unannotated ones are unknown.

    labels: Those of the label head. Any others are numbered after them.
    """
    classes = {label: i for i, label in enumerate(labels, 1)}
    parts, describes = [], []
    for example in examples:
        doc = example.predicted
        padded = numpy.full((2, len(doc)), UNKNOWN)
        padded[:, find_words(doc)] = read_gold(example, classes)
        parts.append(Tags(*padded))
        label = example.reference.user_data.get(DESCRIBES)
        describes += [classes.setdefault(label, len(classes) + 1) if label else 0] * len(doc)
    overlaps = numpy.zeros((1 + len(classes),) * 2, dtype=bool)
    for label, class_ in classes.items():
        if parent := classes.get(label.rpartition(SUBTYPE)[0]):
            overlaps[class_, parent] = overlaps[parent, class_] = True
    return Gold(*join_tags(parts), numpy.array(describes), overlaps)


def corpus_transitions(corpus: Sequence[MarkedText]) -> Floats:
    """Count the abstract transitions that the Viterbi method uses."""
    classes = SupportSet(corpus).classes
    return count_transitions(
        tag_example(x, numpy.arange(len(x.words)), classes).classes for x in corpus
    )
