"""Why a span got its label: the nearest marked spans, and the labels that came next."""

from typing import Any

import numpy
import torch
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ..encoder.states import WordStates
from ..tags import Floats
from .fitted import FittedHead
from .inference import Learner
from .nearest import SCORE_SHARPNESS, NearestHead

# Tokens on each side that are encoded with the span. No window reaches further.
CONTEXT = 256


def explain(learner: Learner, head: FittedHead | NearestHead, ent: Span, n: int) -> dict[str, Any]:
    """See `ContainerNER.explain`."""
    offset = max(0, ent.start - CONTEXT)
    tokens = ent.doc[offset : ent.end + CONTEXT]
    doc = Doc(Vocab(), words=[t.text for t in tokens], spaces=[bool(t.whitespace_) for t in tokens])
    vectors = _rows(next(learner.link.encode([doc])), ent.start - offset, ent.end - offset)
    if not len(vectors):
        raise ValueError(f"Cannot explain {ent.text!r}: the span has no words.")

    scores = head(vectors)[0] if isinstance(head, FittedHead) else head(vectors) * SCORE_SHARPNESS
    shares = torch.from_numpy(scores[:, 1:].mean(0)).softmax(0).tolist()
    ranked = sorted(zip(learner.labels, shares, strict=True), key=lambda pair: -pair[1])
    runners_up = [{"label": x, "score": share} for x, share in ranked if x != ent.label_]

    direction = _direction(vectors)
    nearest: list[dict[str, Any]] = []
    for example, states in learner.cache.encode(learner.support.ordered):
        text = example.text
        for (first, stop, label), (start, end, _) in zip(
            example.token_spans, example.spans, strict=True
        ):
            if len(rows := _rows(states, first, stop)):
                mention = {"mention": text[start:end], "label": label, "start": start, "end": end}
                similarity = float(direction @ _direction(rows))
                nearest.append({"text": text, **mention, "similarity": similarity})
    nearest.sort(key=lambda found: -found["similarity"])
    about = {"text": ent.text, "label": ent.label_, "score": ent._.ner_score}
    return {**about, "nearest": nearest[:n], "runners_up": runners_up[:n]}


def _rows(states: WordStates, start: int, end: int) -> Floats:
    return states.vectors[(states.tokens >= start) & (states.tokens < end)]


def _direction(vectors: Floats) -> Floats:
    mean = vectors[:, -1].mean(0)
    return mean / numpy.linalg.norm(mean)
