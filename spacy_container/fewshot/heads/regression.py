"""Logistic regression on unit vectors, with classes weighted and labels that may be partial."""

from typing import Any

import torch
from torch import Tensor

from ...encoder.precision import has_onednn

# Chosen on the benchmark's dev splits.
INVERSE_PENALTY = 30.0
# A word counts as its class's size to the minus this power. 1 would weigh all classes alike.
BALANCE = 0.5
# The search runs in coordinates in which the loss is about as steep in every direction, and so
# needs a third of the steps. A sample of words shows the steep ones, and the biases are steep too.
SAMPLE = 256
BIAS_STEP = 0.1
MAX_STEPS = 20


def regress(
    features: Tensor,
    allowed: Tensor,
    counts: Tensor,
    offsets: Tensor | float,
    outside_scale: float = 1.0,
) -> Tensor:
    """Maximise the likelihood that each word has one of its allowed classes.

    features: (words, features). allowed: (words, classes).
    counts: (words,), how many words each stands for.
    offsets: Added to the logits (words, classes).
    outside_scale: Above 1, the first class's weights are penalised less than the others'.
    Returns weights (classes, features + 1), the biases last.
    """
    n_classes, first_allowed = allowed.shape[1], allowed.int().argmax(1)
    importance = counts * first_allowed.bincount(counts)[first_allowed] ** -BALANCE
    importance /= importance.sum()
    penalties = torch.full((n_classes,), 1 / (2 * INVERSE_PENALTY * len(features)))
    penalties[0] /= outside_scale**2
    steep = _steep_directions(features, importance)
    point = torch.zeros(n_classes, features.shape[1], requires_grad=True)
    biases = torch.zeros(n_classes, requires_grad=True)
    optimizer = torch.optim.LBFGS(
        [point, biases], max_iter=MAX_STEPS, history_size=MAX_STEPS, line_search_fn="strong_wolfe"
    )

    multiply: Any = _Product.apply if has_onednn() else torch.nn.functional.linear

    def weights() -> Tensor:
        return point - point @ steep @ steep.T

    def closure() -> Tensor:
        optimizer.zero_grad()
        current = weights()
        logits = multiply(features, current) + BIAS_STEP * biases + offsets
        losses = logits.logsumexp(1) - logits.masked_fill(~allowed, -torch.inf).logsumexp(1)
        loss = importance @ losses + penalties @ current.square().sum(1)
        loss.backward()
        return loss.detach()

    optimizer.step(closure)
    return torch.column_stack([weights(), BIAS_STEP * biases]).detach()


class _Product(torch.autograd.Function):
    """`features @ weights.T` by oneDNN, which is several times faster than MKL with few classes."""

    @staticmethod
    def forward(context: Any, features: Tensor, weights: Tensor) -> Tensor:
        context.features = features
        return torch.ops.mkldnn._linear_pointwise(features, weights, None, "none", [], "")

    @staticmethod
    def backward(context: Any, d_logits: Tensor) -> tuple[None, Tensor]:
        operands = d_logits.T.contiguous(), context.features.T
        return None, torch.ops.mkldnn._linear_pointwise(*operands, None, "none", [], "")


def _steep_directions(features: Tensor, importance: Tensor) -> Tensor:
    """D such that `I - D D'` is `(I + S'S) ^ -1/2`, for a sample S drawn by importance."""
    size = min(SAMPLE, len(features))
    sample = features[torch.searchsorted(importance.cumsum(0), (torch.arange(size) + 0.5) / size)]
    values, vectors = torch.linalg.eigh(sample @ sample.T)
    roots = (1 + values).sqrt()
    return sample.T @ (vectors * (roots * (1 + roots)).rsqrt())
