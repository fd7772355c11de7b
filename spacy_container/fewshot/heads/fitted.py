"""The default head: two logistic regressions, for a word's class and for its place in a span."""

from dataclasses import dataclass

import numpy
import torch
from torch import Tensor
from torch.nn.functional import linear, normalize, one_hot, pad

from ...decoding.tags import OUTSIDE, UNKNOWN, Bools, Floats, Ints, Place
from ..support import Table
from .matching import match
from .regression import regress

# These were chosen on the benchmark's dev splits.
# The two regressions and a span's words are not independent, so their sum is overconfident.
CLASS_TEMPERATURE = 1.8
PLACE_TEMPERATURE = 2.4
# How far the source corpus's idea of a span's shape, and the labels' descriptions and terms,
# count before the examples correct them.
PRIOR_WEIGHT = 1.5
ANCHOR_WEIGHT = 0.8
# With a hint for every label, the regression sees only this share of the anchors' scores. It then
# learns from the examples what the anchors know too, and the two are averaged.
SHARE_CORRECTED = 0.5
# Real text has fewer entities than examples do.
OUTSIDE_BONUS = 0.6
# A label fitted on few words scores its unseen ones too low. It gains this over the root of their
# number.
SCARCITY_BONUS = 2.4
# Makes the place regression learn "in a span" through the outside place, and so for every shape of
# span, not only for the shapes in the examples.
OUTSIDE_SCALE = 2.5
CHUNK_WORDS = 2048


@dataclass
class FittedHead:
    """Linear scores over standardised, L2-normalised word vectors, with all layers joined.

    centre, scale: (features,).
    weights: (classes + places, features + 1), the biases last.
    source: (places + 2, width + 1), the heads of source training, on the top layer. First the place
        classifier, which the place regression corrects, so that "New York" is one span even if no
        example is two words. Then the matcher.
    anchors: (labels, width) for the matcher, or no rows. The class regression corrects it.
    unmarked: (classes,), the labels that no example marks.
    """

    centre: Floats
    scale: Floats
    weights: Floats
    source: Floats
    anchors: Floats
    unmarked: Bools

    def __call__(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Log scores of each word's class and place, from vectors (words, layers, width)."""
        chunks = (vectors[i : i + CHUNK_WORDS] for i in range(0, len(vectors), CHUNK_WORDS))
        classes, places = zip(*map(self._score, chunks), strict=True)
        return torch.cat(classes).numpy(), torch.cat(places).numpy()

    @classmethod
    @torch.inference_mode(False)
    def fit(cls, table: Table, source: Floats, anchors: Floats) -> "FittedHead":
        """Fit on example words, and on the mean vectors of descriptions and terms."""
        vectors, places, allowed = table.vectors, table.places, table.allowed
        counts = torch.from_numpy(table.counts)
        flat = torch.from_numpy(vectors).flatten(1)
        centre = flat.mean(0)
        squares = torch.stack([(x - centre).square_().sum(0) for x in flat.split(CHUNK_WORDS)])
        scale = (squares.sum(0) / len(flat)).sqrt() + 1e-6
        unmarked = ~allowed[places != UNKNOWN].any(0)
        head = cls(centre.numpy(), scale.numpy(), numpy.empty(0), source, anchors, unmarked)
        features, offsets = head._features(vectors), _class_prior(head._match(vectors))
        hinted = allowed[(places == UNKNOWN) & ~allowed[:, OUTSIDE]].any(0)
        share = SHARE_CORRECTED if hinted[1:].all() else 1.0
        class_weights = regress(features, torch.from_numpy(allowed), counts, share * offsets)
        # A word marked for some labels only is outside, unless it looks like one of the others.
        classes = resolve_classes((_logits(features, class_weights) + offsets).numpy(), allowed)
        places = numpy.where(classes == OUTSIDE, Place.OUTSIDE, places)
        known = torch.from_numpy(places != UNKNOWN)
        targets = one_hot(torch.from_numpy(places)[known], len(Place)).bool()
        prior = head._place_prior(vectors)[known]
        features = features if known.all() else features[known]
        place_weights = regress(features, targets, counts[known], prior, OUTSIDE_SCALE)
        sizes = torch.from_numpy(allowed[allowed.sum(1) == 1].sum(0))[1:]
        class_weights[1:, -1] += SCARCITY_BONUS * sizes.clamp(min=1).rsqrt()
        class_weights[OUTSIDE, -1] += OUTSIDE_BONUS
        head.weights = torch.vstack([class_weights, place_weights]).numpy()
        return head

    def _score(self, vectors: Floats) -> tuple[Tensor, Tensor]:
        logits = _logits(self._features(vectors), torch.from_numpy(self.weights))
        matches = self._match(vectors)
        classes = logits[:, : -len(Place)] + _class_prior(matches)
        places = logits[:, -len(Place) :] + self._place_prior(vectors)
        odds = classes if matches is None else matches
        classes = classes.log_softmax(1) / CLASS_TEMPERATURE
        places = places.log_softmax(1) / PLACE_TEMPERATURE
        if self.unmarked.any():
            # The place regression has seen no span of such a label, so its doubt that a word is in
            # a span is cancelled, and only the shape counts.
            level = classes[:, :1] + places[:, :1] - places[:, 1:].logsumexp(1, keepdim=True)
            alone = level + (odds - odds[:, :1]) / CLASS_TEMPERATURE
            classes = torch.where(torch.from_numpy(self.unmarked), alone, classes)
        return classes, places

    def _features(self, vectors: Floats) -> Tensor:
        centre, scale = torch.from_numpy(self.centre), torch.from_numpy(self.scale)
        features = (torch.from_numpy(vectors).flatten(1) - centre).div_(scale)
        return normalize(features, dim=1, out=features)

    def _match(self, vectors: Floats) -> Tensor | None:
        return (
            match(vectors, self.anchors, self.source[len(Place) :]) if len(self.anchors) else None
        )

    def _place_prior(self, vectors: Floats) -> Tensor:
        """Each word's place if it is in a span. Whether it is, only the examples can say."""
        weights = torch.from_numpy(self.source[Place.FIRST : len(Place)])
        logits = _logits(torch.from_numpy(vectors[:, -1]), weights)
        return PRIOR_WEIGHT * pad(logits.log_softmax(1), (1, 0))


def _class_prior(matches: Tensor | None) -> Tensor | float:
    """Each word's label if it has one."""
    return 0.0 if matches is None else ANCHOR_WEIGHT * pad(matches[:, 1:].log_softmax(1), (1, 0))


def resolve_classes(scores: Floats, allowed: Bools) -> Ints:
    """Each word's best allowed class, or UNKNOWN for a word with no annotation at all."""
    best = numpy.where(allowed, scores, -numpy.inf).argmax(1)
    return numpy.where(allowed.all(1), UNKNOWN, best)


def _logits(features: Tensor, weights: Tensor) -> Tensor:
    return linear(features, weights[:, :-1], weights[:, -1])
