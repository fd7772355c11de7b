"""Read a doc's words and annotation as arrays, and write spans with their scores."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example
from spacy.util import filter_spans

from .boundaries import is_paragraph_break
from .decoding.segments import Constraints
from .decoding.tags import Floats, Ints, Tags, tag_words

# The values of `Token.ent_iob`. A blocked token begins an entity that has no type.
MISSING, INSIDE, OUTSIDE, BEGIN = range(4)
LABELS_SCORED = 5


class ScoredSpan(NamedTuple):
    """Tokens `start:end`, their label, and the probability that both are right.

    label_scores: The likeliest labels, each with its probability if the span is an entity.
    """

    start: int
    end: int
    label: str
    score: float
    label_scores: dict[str, float]


def rank_labels(
    labels: Sequence[str], weights: Floats, n: int | None = LABELS_SCORED
) -> dict[str, float]:
    """The `n` heaviest labels, each with its share of all the weights."""
    shares = weights / (weights.sum() or 1)
    return {labels[i]: float(shares[i]) for i in (-shares).argsort(kind="stable")[:n]}


def install_extensions() -> None:
    for name in ("ner_score", "ner_label_scores"):
        if not Span.has_extension(name):
            Span.set_extension(name, default=None)


def clear_scores(ent: Span) -> None:
    """Forget what a tagger thought of a span that is being replaced."""
    ent._.ner_score = ent._.ner_label_scores = None


def find_words(doc: Doc) -> Ints:
    """The indices of the tokens that are not whitespace."""
    return numpy.flatnonzero([not token.text.isspace() for token in doc])


def read_gold(example: Example, classes: dict[str, int]) -> Tags:
    """The reference's tags for the predicted doc's words. Misaligned ones are unknown.

    classes: Each label's number, from 1. Labels that it lacks are added to it.
    """
    doc = example.predicted
    ents, biluo = example.get_aligned_ents_and_ner() if len(doc) else ([], [])
    spans = [(e.start, e.end, classes.setdefault(e.label_, len(classes) + 1)) for e in ents]
    return tag_words(find_words(doc), spans, [i for i, tag in enumerate(biluo) if tag is None])


def find_constraints(doc: Doc, tokens: Ints, *, keep_entities: bool) -> Constraints:
    """What a decoder must respect among the words at the token indices `tokens`.

    Blocked tokens are never tagged, and no span runs over one or over a blank line.
    """
    iob, types = doc.to_array(["ENT_IOB", "ENT_TYPE"]).T
    taken = numpy.isin(iob, (INSIDE, BEGIN)) & ((types == 0) | keep_entities)
    barriers = numpy.cumsum(taken | [is_paragraph_break(token.text) for token in doc])[tokens]
    return Constraints(taken[tokens], numpy.diff(barriers, prepend=0) > 0)


def write_entities(doc: Doc, found: Sequence[ScoredSpan]) -> None:
    """Add to `doc.ents`. Earlier entities stay unless a new one overlaps them."""
    is_new = numpy.zeros(len(doc), dtype=bool)
    for span in found:
        is_new[span.start : span.end] = True
    is_outside = doc.to_array("ENT_IOB") == MISSING
    for ent in doc.ents:
        if is_new[ent.start : ent.end].any():
            is_outside[ent.start : ent.end] = True
            clear_scores(ent)
            for token in ent:
                token.ent_kb_id_ = token.ent_id_ = ""
    outside, start = [], 0
    for flag, run in groupby(is_outside & ~is_new):
        end = start + len(list(run))
        if flag:
            outside.append(doc[start:end])
        start = end
    entities = [Span(doc, span.start, span.end, span.label) for span in found]
    doc.set_ents(entities, outside=outside, default="unmodified")
    for ent, span in zip(entities, found, strict=True):
        ent._.ner_score, ent._.ner_label_scores = span.score, span.label_scores


def write_span_group(doc: Doc, key: str, found: Sequence[ScoredSpan], *, overwrite: bool) -> None:
    """Add to `doc.spans[key]`, or replace it."""
    earlier = [] if overwrite or key not in doc.spans else list(doc.spans[key])
    seen = {(span.start, span.end, span.label_) for span in earlier}
    scores = [span._.ner_score for span in earlier]
    # spaCy keeps one extension value for all spans with the same offsets, and an entity's wins.
    entities = {(ent.start, ent.end) for ent in doc.ents if ent._.ner_score is not None}
    spans = earlier
    for start, end, label, score, label_scores in found:
        if (start, end, label) not in seen:
            spans.append(Span(doc, start, end, label))
            scores.append(score)
            if (start, end) not in entities:
                spans[-1]._.ner_score, spans[-1]._.ner_label_scores = score, label_scores
    doc.spans[key] = SpanGroup(doc, name=key, spans=spans, attrs={"scores": scores})


def as_entities(example: Example, key: str) -> Example:
    """A copy of the example that predicts its span group as entities, for spaCy's NER scorer."""
    doc = example.predicted
    copy = Doc(doc.vocab, words=[t.text for t in doc], spaces=[bool(t.whitespace_) for t in doc])
    copy.set_ents(
        [Span(copy, x.start, x.end, x.label) for x in filter_spans(doc.spans.get(key, []))]
    )
    return Example(copy, example.reference)
