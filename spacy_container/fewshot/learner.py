"""From the support set to spans: fits a head when it is needed, and again when it is stale."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy

from ..decoding.tags import OUTSIDE, UNKNOWN, Floats, Place
from ..encoder.link import EncoderLink
from ..examples.marked import MarkedText
from .background import BACKGROUND
from .cache import StateCache
from .heads.fitted import FittedHead, resolve_classes
from .heads.matching import make_anchors
from .heads.nearest import NearestHead
from .hints import Hints
from .model import source_weights
from .support import SupportSet

Method = Literal["fitted", "nearest", "viterbi", "prototype"]


class Fit(NamedTuple):
    """A fitted head, its labels in class order, and the encoder that it belongs to."""

    head: FittedHead
    labels: tuple[str, ...]
    fingerprint: str


class Learner:
    """Owns the support set and the hints, and the heads made from them.

    Heads are tied to the encoder's fingerprint, so they are refitted however the encoder came to
    change: by training, by fine-tuning, or through another component that shares it.
    """

    def __init__(self, link: EncoderLink) -> None:
        self.link = link
        self.support = SupportSet()
        self.hints = Hints()
        self.fit: Fit | None = None
        self.cache = StateCache(link)
        self.revision = 0
        self._nearest: tuple[NearestHead, str] | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that can be given, in class order."""
        if self.fit:
            return self.fit.labels
        return tuple(dict.fromkeys([*self.support.classes, *self.hints.labels]))

    @property
    def lacks_examples(self) -> bool:
        """Whether this is a head that was saved without its examples."""
        return self.fit is not None and not (self.support.examples or self.hints.labels)

    def set_examples(
        self, examples: Iterable[MarkedText], hints: Hints | None = None, fit: Fit | None = None
    ) -> None:
        """Replace the examples, and the hints if any are given, and forget the others' vectors."""
        self.replace(SupportSet(examples), hints or self.hints, fit)
        hinted = (text for x in self.hints.labels for group in self._hints(x) for text in group)
        self.cache.retain([*self.support.examples, *BACKGROUND, *hinted])

    def replace(self, support: SupportSet, hints: Hints, fit: Fit | None = None) -> None:
        self.support, self.hints, self.fit, self._nearest = support, hints, fit, None
        self.revision += 1

    def on_examples(self, examples: Iterable[MarkedText]) -> "Learner":
        """A learner with the same hints and some of the examples, which shares their vectors."""
        learner = Learner(self.link)
        learner.support, learner.hints, learner.cache = SupportSet(examples), self.hints, self.cache
        return learner

    def require_labels(self) -> None:
        if not self.labels:
            raise ValueError(
                "The tagger has no examples with an entity to learn from. Add some, as in "
                'add_examples(["She took [ibuprofen](DRUG)."]), or set `support` to a file of them '
                "under [initialize.components.container_ner]. Or describe a label, as in "
                'add_label("DRUG", description="medicine").'
            )

    def require_marked(self, purpose: str) -> None:
        """Only the fitted head can use hints."""
        self.require_labels()
        self.require_examples(purpose)
        if unmarked := sorted(set(self.labels).difference(self.support.classes)):
            raise ValueError(f"The labels {unmarked} need marked examples {purpose}.")

    def require_examples(self, purpose: str) -> None:
        if self.lacks_examples:
            raise ValueError(
                f"This tagger was saved without its examples, which it needs {purpose}. Load the "
                "full pipeline, or call clear_examples() and add them again."
            )

    def head(self, method: Method) -> FittedHead | NearestHead:
        if method == "fitted":
            return self.fitted_head()
        return self.nearest_head().prototypes if method == "prototype" else self.nearest_head()

    def fitted_head(self) -> FittedHead:
        self.require_labels()
        fingerprint, source = self.link.fingerprint(), source_weights(self.link.model)
        if not (
            self.fit
            and self.fit.fingerprint == fingerprint
            and (self.fit.head.source == source).all()
        ):
            self.require_examples("now that its encoder has changed")
            self.fit = Fit(self._fit_head(source), self.labels, fingerprint)
            self.revision += 1
        return self.fit.head

    def nearest_head(self) -> NearestHead:
        self.require_marked('for any method but "fitted"')
        fingerprint = self.link.fingerprint()
        if self._nearest is None or self._nearest[1] != fingerprint:
            encoded = self.cache.encode(self.support.ordered)
            table = self.support.table(encoded, self.labels)
            if OUTSIDE not in table.classes:
                table = self.support.table(encoded + self.cache.encode(BACKGROUND), self.labels)
            vectors, classes, _, allowed, _ = table
            if UNKNOWN in classes:
                classes = resolve_classes(self.fitted_head()(vectors)[0], allowed)
            known = classes != UNKNOWN
            head = NearestHead(vectors[known], classes[known], allowed.shape[1])
            self._nearest = head, fingerprint
            self.revision += 1
        return self._nearest[0]

    def _fit_head(self, source: Floats) -> FittedHead:
        labels, matcher = self.labels, source[len(Place) :]
        encoded = self.cache.encode([*self.support.ordered, *BACKGROUND])
        table = self.support.table(encoded, labels)
        anchors = numpy.empty((0, table.vectors.shape[2]), dtype="f")
        if self.hints.labels:
            self.cache.encode([text for x in labels for group in self._hints(x) for text in group])
            groups = [[self._span_means(group, x) for group in self._hints(x)] for x in labels]
            classes = [i for i, x in enumerate(groups, 1) for group in x for _ in group]
            table = table.with_hints([group for x in groups for group in x], classes)
            # An encoder that was not trained to match descriptions has a zero outside head.
            if matcher[0].any():
                pairs = zip(groups, labels, strict=True)
                filled = [x or [self._span_means(self.support.ordered, y)] for x, y in pairs]
                anchors = make_anchors(filled, matcher)
        return FittedHead.fit(table, source, anchors)

    def _hints(self, label: str) -> list[list[MarkedText]]:
        return [x for x in (self.hints.description_texts(label), self.hints.term_texts(label)) if x]

    def _span_means(self, texts: Sequence[MarkedText], label: str) -> Floats:
        """The mean vector of each span with the label: (spans, layers, width)."""
        marked = [text for text in texts if any(span[2] == label for span in text.token_spans)]
        rows = (
            states.between(start, end)
            for text, states in self.cache.encode(marked)
            for start, end, found in text.token_spans
            if found == label
        )
        return numpy.stack([span.mean(0, dtype="f") for span in rows if len(span)])
