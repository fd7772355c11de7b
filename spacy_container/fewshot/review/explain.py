"""Why a span got its label: the nearest marked spans, and the labels that came next."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ...decoding.tags import Floats
from ...encoder.link import EncoderLink
from ..finder import Finder
from ..learner import Learner

# Tokens on each side that are encoded with the span. No window reaches further.
CONTEXT = 256


def encode_spans(link: EncoderLink, spans: Sequence[Span]) -> Iterator[Floats]:
    """The vectors of each span's words, read in their context."""
    vocab, docs = Vocab(), []
    for span in spans:
        tokens = span.doc[max(0, span.start - CONTEXT) : span.end + CONTEXT]
        docs.append(Doc(vocab, [t.text for t in tokens], [bool(t.whitespace_) for t in tokens]))
    for span, states in zip(spans, link.encode(docs), strict=True):
        start = min(span.start, CONTEXT)
        if not len(vectors := states.between(start, start + len(span))):
            raise ValueError(f"The span {span.text!r} has no words.")
        yield vectors


def explain(learner: Learner, finder: Finder, ent: Span, n: int) -> dict[str, Any]:
    """See `ContainerNER.explain`."""
    [vectors] = encode_spans(learner.link, [ent])
    ranked = finder.weigh_labels(vectors)
    runners_up = [{"label": x, "score": share} for x, share in ranked.items() if x != ent.label_]

    about = {"text": ent.text, "label": ent.label_, "score": ent._.ner_score}
    return {**about, "nearest": Mentions(learner).nearest(vectors, n), "runners_up": runners_up[:n]}


class Mentions:
    """The examples' marked spans, to be searched by likeness."""

    def __init__(self, learner: Learner) -> None:
        self.spans, directions = [], []
        for example, states in learner.cache.encode(learner.support.ordered):
            for (first, stop, _), span in zip(example.token_spans, example.spans, strict=True):
                if len(rows := states.between(first, stop)):
                    self.spans.append((example, *span))
                    directions.append(_direction(rows))
        self.directions = numpy.array(directions)

    def nearest(self, vectors: Floats, n: int) -> list[dict[str, Any]]:
        """The `n` marked spans most like a span with these word vectors."""
        similarities = self.directions @ _direction(vectors) if self.spans else numpy.empty(0)
        found = []
        for i in (-similarities).argsort(kind="stable")[:n]:
            example, start, end, label = self.spans[i]
            where = {"mention": example.text[start:end], "label": label, "start": start, "end": end}
            found.append({"text": example.text, **where, "similarity": float(similarities[i])})
        return found


def _direction(vectors: Floats) -> Floats:
    mean = vectors[:, -1].mean(0, dtype="f")
    return mean / numpy.linalg.norm(mean)
