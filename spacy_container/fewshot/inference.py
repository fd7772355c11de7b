"""From the support set to spans: fits a head when it is needed, and again when it is stale."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy

from ..decoding import Constraints, Segment, best_segments
from ..encoder.link import EncoderLink
from ..examples.marked import MarkedText
from ..tags import OUTSIDE, UNKNOWN, Floats
from .background import BACKGROUND
from .cache import StateCache
from .fitted import FittedHead, resolve_classes
from .model import place_weights
from .nearest import SCORE_SHARPNESS, NearestHead, nearest_segments
from .support import SupportSet

Method = Literal["fitted", "nearest", "viterbi"]


class Fit(NamedTuple):
    """A fitted head, its labels in class order, and the encoder that it belongs to."""

    head: FittedHead
    labels: tuple[str, ...]
    fingerprint: str


class Learner:
    """Owns the support set and the heads made from it.

    Heads are tied to the encoder's fingerprint, so they are refitted however the encoder came to
    change: by training, by fine-tuning, or through another component that shares it.
    """

    def __init__(self, link: EncoderLink) -> None:
        self.link = link
        self.support = SupportSet()
        self.fit: Fit | None = None
        self.cache = StateCache(link)
        self.revision = 0
        self._nearest: tuple[NearestHead, str] | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels in class order."""
        return self.fit.labels if self.fit else tuple(self.support.classes)

    @property
    def lacks_examples(self) -> bool:
        """Whether this is a head that was saved without its examples."""
        return self.fit is not None and not self.support.examples

    def set_examples(self, examples: Iterable[MarkedText], fit: Fit | None = None) -> None:
        self.support, self.fit, self._nearest = SupportSet(examples), fit, None
        self.revision += 1
        self.cache.retain([*self.support.examples, *BACKGROUND])

    def require_labels(self) -> None:
        if not self.labels:
            raise ValueError(
                "The tagger has no examples with an entity to learn from. Add some, as in "
                'add_examples(["She took [ibuprofen](DRUG)."]), or set `support` to a file of them '
                "under [initialize.components.container_ner]."
            )

    def require_examples(self, purpose: str) -> None:
        if self.lacks_examples:
            raise ValueError(
                f"This tagger was saved without its examples, which it needs {purpose}. Load the "
                "full pipeline, or call clear_examples() and add them again."
            )

    def fitted_head(self) -> FittedHead:
        self.require_labels()
        fingerprint, prior = self.link.fingerprint(), place_weights(self.link.model)
        if not (
            self.fit
            and self.fit.fingerprint == fingerprint
            and (self.fit.head.prior == prior).all()
        ):
            self.require_examples("now that its encoder has changed")
            encoded = self.cache.encode([*self.support.ordered, *BACKGROUND])
            vectors, tags, allowed = self.support.table(encoded)
            head = FittedHead.fit(vectors, allowed, tags.places, prior)
            self.fit = Fit(head, tuple(self.support.classes), fingerprint)
            self.revision += 1
        return self.fit.head

    def nearest_head(self) -> NearestHead:
        self.require_labels()
        self.require_examples('for any method but "fitted"')
        fingerprint = self.link.fingerprint()
        if self._nearest is None or self._nearest[1] != fingerprint:
            encoded = self.cache.encode(self.support.ordered)
            vectors, (classes, _), allowed = self.support.table(encoded)
            if OUTSIDE not in classes:
                encoded += self.cache.encode(BACKGROUND)
                vectors, (classes, _), allowed = self.support.table(encoded)
            if UNKNOWN in classes:
                classes = resolve_classes(self.fitted_head()(vectors)[0], allowed)
            known = classes != UNKNOWN
            head = NearestHead(vectors[known], classes[known], allowed.shape[1])
            self._nearest = head, fingerprint
            self.revision += 1
        return self._nearest[0]


def decode(
    head: FittedHead | NearestHead,
    vectors: Floats,
    constraints: Constraints,
    transitions: Floats | None,
) -> tuple[list[Segment], Floats]:
    """The best spans, and the `class_scores` of the words."""
    if isinstance(head, FittedHead):
        classes, places = head(vectors)
        return best_segments(classes, places, constraints), classes
    closeness = head(vectors)
    return nearest_segments(closeness, constraints, transitions), closeness * SCORE_SHARPNESS


def class_scores(head: FittedHead | NearestHead, vectors: Floats) -> Floats:
    """Log scores (words, classes)."""
    return head(vectors)[0] if isinstance(head, FittedHead) else head(vectors) * SCORE_SHARPNESS


def rank_labels(scores: Floats, labels: Sequence[str], n: int | None = None) -> dict[str, float]:
    """The `n` likeliest labels of a span and their probabilities, from its `class_scores`."""
    mean = scores[:, 1:].mean(0, dtype="d")
    shares = numpy.exp(mean - numpy.logaddexp.reduce(mean))
    return {labels[i]: float(shares[i]) for i in numpy.argsort(-shares, kind="stable")[:n]}
