"""Why a span got its label: the nearest marked spans, and the labels that came next."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ..encoder.link import EncoderLink
from ..tags import Floats
from .finder import Finder
from .inference import Learner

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

    direction = _direction(vectors)
    nearest: list[dict[str, Any]] = []
    for example, states in learner.cache.encode(learner.support.ordered):
        text = example.text
        for (first, stop, label), (start, end, _) in zip(
            example.token_spans, example.spans, strict=True
        ):
            if len(rows := states.between(first, stop)):
                mention = {"mention": text[start:end], "label": label, "start": start, "end": end}
                similarity = float(direction @ _direction(rows))
                nearest.append({"text": text, **mention, "similarity": similarity})
    nearest.sort(key=lambda found: -found["similarity"])
    about = {"text": ent.text, "label": ent.label_, "score": ent._.ner_score}
    return {**about, "nearest": nearest[:n], "runners_up": runners_up[:n]}


def _direction(vectors: Floats) -> Floats:
    mean = vectors[:, -1].mean(0)
    return mean / numpy.linalg.norm(mean)
