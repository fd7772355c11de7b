"""From a doc's word vectors to its spans, with whichever head was learned."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy
from spacy.tokens import Doc

from ..decoding.segments import best_segments
from ..decoding.tags import Floats
from ..encoder.states import WordStates
from ..spans import LABELS_SCORED, ScoredSpan, find_constraints, rank_labels
from .heads.fitted import FittedHead
from .heads.nearest import NearestHead, nearest_segments
from .hints import Hints


class Finder(NamedTuple):
    """labels: In class order. transitions: For the Viterbi method only."""

    head: FittedHead | NearestHead
    labels: Sequence[str]
    hints: Hints
    transitions: Floats | None
    threshold: float

    def find(
        self, doc: Doc, parts: Iterable[WordStates], *, keep_entities: bool = False
    ) -> list[ScoredSpan]:
        # A long doc's vectors would fill the memory, so only their scores are kept.
        scored = [(part.tokens, *self.head(part.vectors)) for part in parts if len(part.tokens)]
        if not scored:
            return []
        tokens, classes, *places = map(numpy.concatenate, zip(*scored, strict=True))
        del scored
        constraints = find_constraints(doc, tokens, keep_entities=keep_entities)
        if places:
            self.hints.favour_terms((doc[i].text for i in tokens), self.labels, classes, places[0])
            segments = best_segments(classes, places[0], constraints)
        else:
            segments = nearest_segments(classes, constraints, self.transitions)
        return [
            ScoredSpan(
                int(tokens[start]),
                int(tokens[end - 1]) + 1,
                self.labels[class_ - 1],
                score,
                self._rank(classes[start:end], LABELS_SCORED),
            )
            for start, end, class_, score in segments
            if score >= self.threshold
        ]

    def weigh_labels(self, vectors: Floats) -> dict[str, float]:
        """Each label's probability for a span with these word vectors, the likeliest first."""
        return self._rank(self.head(vectors)[0], None)

    def _rank(self, classes: Floats, n: int | None) -> dict[str, float]:
        mean = classes[:, 1:].mean(0, dtype="d")
        return rank_labels(self.labels, numpy.exp(mean - mean.max()), n)
