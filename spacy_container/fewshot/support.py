"""The support set: the examples, and what has been computed from them with the current encoder."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy
import torch
from spacy.language import Language

from ..decoding.tags import OUTSIDE, UNKNOWN, Bools, Floats, Ints, Tags, join_tags, tag_words
from ..encoder.states import WordStates
from ..examples.marked import MarkedText
from ..examples.reader import as_items, read_examples
from ..examples.sampling import count_labels

# A head is fitted on at most this many words, which bounds its time and memory.
MAX_ROWS = 80_000


class Table(NamedTuple):
    """The words that a head learns from.

    vectors: (words, layers, width). classes, places: (words,), as in `Tags`.
    allowed: (words, classes), the classes that each word may have: one, if it is annotated.
    counts: (words,), how many words of the examples each stands for.
    """

    vectors: Floats
    classes: Ints
    places: Ints
    allowed: Bools
    counts: Floats

    def with_hints(self, vectors: Sequence[Floats], classes: Sequence[int]) -> "Table":
        """Add rows that have a class and no place."""
        allowed = numpy.eye(self.allowed.shape[1], dtype=bool)[list(classes)]
        ones = numpy.ones(len(classes), dtype="f")
        added: Any = numpy.concatenate(vectors), classes, [UNKNOWN] * len(classes), allowed, ones
        return Table._make(numpy.concatenate(pair) for pair in zip(self, added, strict=True))


def tag_example(example: MarkedText, tokens: Ints, classes: dict[str, int]) -> Tags:
    """Tag an example's words at the token indices `tokens`, given each label's class."""
    spans = [(start, end, classes[label]) for start, end, label in example.token_spans]
    return tag_words(tokens, spans, example.unknown)


class SupportSet:
    """An unchanging set of examples, in an order that owes nothing to the user's or to labels."""

    def __init__(
        self, examples: Iterable[MarkedText] = (), *, after: "SupportSet | None" = None
    ) -> None:
        """after: A set to extend. Its totals are carried over, so that adding stays cheap."""
        added = tuple(examples)
        self.examples: tuple[MarkedText, ...] = (after.examples if after else ()) + added
        self.n_words: int = (after.n_words if after else 0) + sum(len(x.words) for x in added)
        self.labels: set[str] = {*(after.labels if after else ()), *count_labels(added)}

    @cached_property
    def ordered(self) -> list[MarkedText]:
        return sorted(
            self.examples,
            key=lambda x: (x.words, x.spaces, [span[:2] for span in x.token_spans], x.unknown),
        )

    @cached_property
    def classes(self) -> dict[str, int]:
        """Each label's class, numbered from 1 by first appearance."""
        labels = dict.fromkeys(label for x in self.ordered for *_, label in x.token_spans)
        return {label: i for i, label in enumerate(labels, 1)}

    def find(self, nlp: Language, wanted: Any) -> set[int]:
        """The positions of the examples meant by positions, plain texts or examples in any form."""
        found: set[int] = set()
        by_text: dict[str, list[int]] = {}
        for i, example in enumerate(self.examples):
            by_text.setdefault(example.text, []).append(i)
        for item in as_items(wanted):
            if isinstance(item, Integral):
                if not -len(self.examples) <= int(item) < len(self.examples):
                    raise ValueError(f"There is no example {item} among {len(self.examples)}.")
                found.add(int(item) % len(self.examples))
            elif isinstance(item, str) and item in by_text:
                found.update(by_text[item])
            else:
                for example in read_examples(nlp, [item], alignment_mode="expand"):
                    candidates = by_text.get(example.text, [])
                    matches = [i for i in candidates if self.examples[i].spans == example.spans]
                    if not matches:
                        raise ValueError(f"{example} is not among the examples.")
                    found.update(matches)
        return found

    def without_label(self, label: str) -> Iterator[MarkedText]:
        """The examples with a label's spans unmarked.

        Those that had any count as marked for the other labels only, so they are no evidence
        against the label if it comes back.
        """
        for example in self.examples:
            spans = tuple(span for span in example.token_spans if span[2] != label)
            if spans != example.token_spans:
                marked = self.classes if example.labels is None else example.labels
                others = tuple(sorted(set(marked) - {label}))
                example = replace(example, token_spans=spans, labels=others)
            yield example

    def tags(self, example: MarkedText, tokens: Ints) -> Tags:
        """The example's tags, with other words unknown if it was not marked for every label."""
        tags = tag_example(example, tokens, self.classes)
        if example.labels is not None and not self.classes.keys() <= set(example.labels):
            tags.places[tags.classes == OUTSIDE] = UNKNOWN
            tags.classes[tags.classes == OUTSIDE] = UNKNOWN
        return tags

    def table(
        self, encoded: Iterable[tuple[MarkedText, WordStates]], labels: Sequence[str]
    ) -> Table:
        """labels: In class order, starting with those of the examples."""
        encoded = [(example, states) for example, states in encoded if len(states.tokens)]
        tags = [self.tags(example, states.tokens) for example, states in encoded]
        classes, places = join_tags(tags)
        kept, counts = _thin(classes)
        edges = numpy.cumsum([len(x.classes) for x in tags])
        vectors, allowed = [], []
        for (example, states), own, rows in zip(
            encoded, tags, numpy.split(kept, edges[:-1]), strict=True
        ):
            vectors.append(states.vectors if rows.all() else states.vectors[rows])
            mask = own.classes[rows, None] == numpy.arange(1 + len(labels))
            if example.labels is not None:
                others = [True, *(x not in example.labels for x in labels)]
                mask[own.classes[rows] <= OUTSIDE] = others
            if example.unknown:
                mask[numpy.isin(states.tokens[rows], example.unknown)] = True
            allowed.append(mask)
        # PyTorch converts from half precision several times faster than NumPy.
        joined = torch.from_numpy(numpy.concatenate(vectors)).float().numpy()
        return Table(joined, classes[kept], places[kept], numpy.concatenate(allowed), counts[kept])


def _thin(classes: Ints) -> tuple[Bools, Floats]:
    """Keep at most `MAX_ROWS` words, by sampling the largest classes evenly.

    Returns which words are kept, and how many each stands for.
    """
    kept, counts = numpy.zeros(len(classes), dtype=bool), numpy.ones(len(classes), dtype="f")
    groups = sorted((numpy.flatnonzero(classes == x) for x in numpy.unique(classes)), key=len)
    room = MAX_ROWS
    for i, group in enumerate(groups):
        size = min(len(group), room // (len(groups) - i))
        kept[group[numpy.arange(size) * len(group) // size]] = True
        counts[group] = len(group) / size
        room -= size
    return kept, counts
