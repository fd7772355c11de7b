"""The default head: two logistic regressions, for a word's class and for its place in a span."""

from dataclasses import dataclass

import numpy
import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from ..tags import OUTSIDE, UNKNOWN, Bools, Floats, Ints, Place

# Chosen on the benchmark's dev splits.
INVERSE_PENALTY = 30.0
# A word counts as its class's size to the minus this power. 1 would weigh all classes alike.
BALANCE = 0.75
# The two regressions and a span's words are not independent, so their sum is overconfident.
TEMPERATURE = 1.4
MAX_STEPS = 60
CHUNK_WORDS = 4096


@dataclass
class FittedHead:
    """Linear scores over standardised, L2-normalised word vectors, with all layers joined.

    centre, scale: (features,). weights: (features + 1, classes + places), the biases last.
    """

    centre: Floats
    scale: Floats
    weights: Floats

    def __call__(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Log scores of each word's class and place, from vectors (words, layers, width)."""
        weights = torch.from_numpy(self.weights)
        chunks = torch.from_numpy(vectors).split(CHUNK_WORDS)
        logits = torch.cat([_logits(self._features(chunk), weights) for chunk in chunks])
        classes, places = logits[:, : -len(Place)], logits[:, -len(Place) :]
        classes, places = (x.log_softmax(1) / TEMPERATURE for x in (classes, places))
        return classes.numpy(), places.numpy()

    @classmethod
    def fit(cls, vectors: Floats, allowed: Bools, places: Ints) -> "FittedHead":
        """Fit on example words.

        vectors: (words, layers, width).
        allowed: (words, classes), the classes that each word may have: one, if it is annotated.
        places: (words,), UNKNOWN where the class is.
        """
        flat = vectors.reshape(len(vectors), -1)
        head = cls(flat.mean(0), flat.std(0) + 1e-6, numpy.empty(0))
        features = head._features(torch.from_numpy(vectors))
        class_weights = _regress(features, torch.from_numpy(allowed))
        # A word marked for some labels only is outside, unless it looks like one of the others.
        classes = resolve_classes(_logits(features, class_weights).numpy(), allowed)
        places = numpy.where(classes == OUTSIDE, Place.OUTSIDE, places)
        known = torch.from_numpy(places != UNKNOWN)
        targets = one_hot(torch.from_numpy(places)[known], len(Place)).bool()
        head.weights = torch.hstack([class_weights, _regress(features[known], targets)]).numpy()
        return head

    def _features(self, vectors: Tensor) -> Tensor:
        centre, scale = torch.from_numpy(self.centre), torch.from_numpy(self.scale)
        return normalize((vectors.flatten(1) - centre) / scale, dim=1)


def resolve_classes(scores: Floats, allowed: Bools) -> Ints:
    """Each word's best allowed class, or UNKNOWN for a word with no annotation at all."""
    best = numpy.where(allowed, scores, -numpy.inf).argmax(1)
    return numpy.where(allowed.all(1), UNKNOWN, best)


def _logits(features: Tensor, weights: Tensor) -> Tensor:
    return features @ weights[:-1] + weights[-1]


@torch.inference_mode(False)
@torch.enable_grad()
def _regress(features: Tensor, allowed: Tensor) -> Tensor:
    """Maximise the likelihood that each word has one of its allowed classes.

    Returns weights (features + 1, classes), the biases last.
    """
    # Copies, in case the caller's inference mode has made these unusable for autograd.
    features, allowed = features.clone(), allowed.clone()
    first_allowed = allowed.int().argmax(1)
    importance = first_allowed.bincount()[first_allowed] ** -BALANCE
    importance /= importance.sum()
    penalty = 1 / (2 * INVERSE_PENALTY * len(features))
    weights = torch.zeros(features.shape[1] + 1, allowed.shape[1], requires_grad=True)
    optimizer = torch.optim.LBFGS(
        [weights], max_iter=MAX_STEPS, history_size=10, line_search_fn="strong_wolfe"
    )

    def closure() -> Tensor:
        optimizer.zero_grad()
        logits = _logits(features, weights)
        losses = logits.logsumexp(1) - logits.masked_fill(~allowed, -torch.inf).logsumexp(1)
        loss = importance @ losses + penalty * weights[:-1].square().sum()
        loss.backward()
        return loss.detach()

    optimizer.step(closure)
    return weights.detach()
