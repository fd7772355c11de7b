"""The default head: two logistic regressions, for a word's class and for its place in a span."""

from dataclasses import dataclass

import numpy
import torch
from torch import Tensor
from torch.nn.functional import linear, normalize, one_hot, pad

from ..tags import OUTSIDE, UNKNOWN, Bools, Floats, Ints, Place

# Chosen on the benchmark's dev splits.
INVERSE_PENALTY = 30.0
# A word counts as its class's size to the minus this power. 1 would weigh all classes alike.
BALANCE = 0.75
# The two regressions and a span's words are not independent, so their sum is overconfident.
TEMPERATURE = 1.4
# How far the source corpus's idea of a span's shape counts before the examples correct it.
PRIOR_WEIGHT = 1.5
MAX_STEPS = 60
CHUNK_WORDS = 4096


@dataclass
class FittedHead:
    """Linear scores over standardised, L2-normalised word vectors, with all layers joined.

    centre, scale: (features,).
    weights: (classes + places, features + 1), the biases last.
    prior: (places, width + 1), the place classifier of source training, on the top layer. The
        place regression corrects it, so "New York" is one span even if no example is two words.
    """

    centre: Floats
    scale: Floats
    weights: Floats
    prior: Floats

    def __call__(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Log scores of each word's class and place, from vectors (words, layers, width)."""
        weights = torch.from_numpy(self.weights)
        chunks = torch.from_numpy(vectors).split(CHUNK_WORDS)
        logits = torch.cat([_logits(self._features(chunk), weights) for chunk in chunks])
        classes, places = logits[:, : -len(Place)], logits[:, -len(Place) :]
        places = places + self._prior_scores(vectors)
        classes, places = (x.log_softmax(1) / TEMPERATURE for x in (classes, places))
        return classes.numpy(), places.numpy()

    @classmethod
    @torch.inference_mode(False)
    def fit(cls, vectors: Floats, allowed: Bools, places: Ints, prior: Floats) -> "FittedHead":
        """Fit on example words.

        vectors: (words, layers, width).
        allowed: (words, classes), the classes that each word may have: one, if it is annotated.
        places: (words,), UNKNOWN where the class is.
        """
        flat = vectors.reshape(len(vectors), -1)
        head = cls(flat.mean(0), flat.std(0) + 1e-6, numpy.empty(0), prior)
        features = head._features(torch.from_numpy(vectors))
        class_weights = _regress(features, torch.from_numpy(allowed))
        # A word marked for some labels only is outside, unless it looks like one of the others.
        classes = resolve_classes(_logits(features, class_weights).numpy(), allowed)
        places = numpy.where(classes == OUTSIDE, Place.OUTSIDE, places)
        known = torch.from_numpy(places != UNKNOWN)
        targets = one_hot(torch.from_numpy(places)[known], len(Place)).bool()
        place_weights = _regress(features[known], targets, head._prior_scores(vectors)[known])
        head.weights = torch.vstack([class_weights, place_weights]).numpy()
        return head

    def _features(self, vectors: Tensor) -> Tensor:
        centre, scale = torch.from_numpy(self.centre), torch.from_numpy(self.scale)
        return normalize((vectors.flatten(1) - centre) / scale, dim=1)

    def _prior_scores(self, vectors: Floats) -> Tensor:
        """Each word's place if it is in a span. Whether it is, only the examples can say."""
        logits = _logits(torch.from_numpy(vectors[:, -1]), torch.from_numpy(self.prior))
        return PRIOR_WEIGHT * pad(logits[:, Place.FIRST :].log_softmax(1), (1, 0))


def resolve_classes(scores: Floats, allowed: Bools) -> Ints:
    """Each word's best allowed class, or UNKNOWN for a word with no annotation at all."""
    best = numpy.where(allowed, scores, -numpy.inf).argmax(1)
    return numpy.where(allowed.all(1), UNKNOWN, best)


def _logits(features: Tensor, weights: Tensor) -> Tensor:
    return linear(features, weights[:, :-1], weights[:, -1])


def _regress(features: Tensor, allowed: Tensor, offsets: Tensor | float = 0.0) -> Tensor:
    """Maximise the likelihood that each word has one of its allowed classes.

    offsets: Added to the logits (words, classes).
    Returns weights (classes, features + 1), the biases last.
    """
    first_allowed = allowed.int().argmax(1)
    importance = first_allowed.bincount()[first_allowed] ** -BALANCE
    importance /= importance.sum()
    penalty = 1 / (2 * INVERSE_PENALTY * len(features))
    # Contiguous, with a row for each class: other layouts make the gradient four times slower.
    weights = torch.zeros(allowed.shape[1], features.shape[1], requires_grad=True)
    biases = torch.zeros(allowed.shape[1], requires_grad=True)
    optimizer = torch.optim.LBFGS(
        [weights, biases], max_iter=MAX_STEPS, history_size=10, line_search_fn="strong_wolfe"
    )

    def closure() -> Tensor:
        optimizer.zero_grad()
        logits = linear(features, weights, biases) + offsets
        losses = logits.logsumexp(1) - logits.masked_fill(~allowed, -torch.inf).logsumexp(1)
        loss = importance @ losses + penalty * weights.square().sum()
        loss.backward()
        return loss.detach()

    optimizer.step(closure)
    return torch.column_stack([weights, biases]).detach()
