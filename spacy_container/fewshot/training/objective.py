"""What training minimises: a weighted sum of losses over the heads' outputs."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import torch
from thinc.api import torch2xp, xp2torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ...decoding.tags import OUTSIDE, UNKNOWN, Bools, Ints
from ..model import HeadOutputs
from .losses import contrastive_loss, match_loss, match_scores, squared_euclidean, symmetrised_kl

Distance = Literal["kl", "euclidean", "cosine"]


class Gold(NamedTuple):
    """What is known of a batch.

    classes, places: (words,), as in `Tags`.
    describes: (words,), the class that a word of a description is about, otherwise 0.
    overlaps: (classes, classes), true where one class is a subtype of the other.
    """

    classes: Ints
    places: Ints
    describes: Ints
    overlaps: Bools


@dataclass(frozen=True)
class Objective:
    """The weight of each loss.

    contrastive: The contrastive loss between entity words.
    place: Cross-entropy on each word's place in a span.
    label: Cross-entropy on each entity word's label.
    description: The loss for matching words with the descriptions in the batch.
    contrast_outside: Whether other words form a class in the contrastive and label losses.
    distance: "kl" between the Gaussians, or "euclidean" or "cosine" between their means.
    """

    contrastive: float
    place: float
    label: float
    description: float
    contrast_outside: bool
    distance: Distance

    def __post_init__(self) -> None:
        if self.distance not in (known := get_args(Distance)):
            raise ValueError(f"distance must be one of {known}, not {self.distance!r}.")

    def __call__(self, outputs: HeadOutputs, gold: Gold) -> tuple[float, HeadOutputs]:
        """The loss, and its gradient for each output."""
        tensors = [xp2torch(array, requires_grad=True) for array in outputs]
        means, variances, place_scores, label_scores, outside, centred = tensors
        classes, places, describes, overlaps = (
            torch.as_tensor(x, device=means.device) for x in gold
        )
        with torch.enable_grad():
            rows = classes >= OUTSIDE if self.contrast_outside else classes > OUTSIDE
            if self.distance == "kl":
                distances = symmetrised_kl(means[rows], variances[rows])
            else:
                distances = squared_euclidean(means[rows]) / (2 if self.distance == "cosine" else 1)
            distances = distances.masked_fill(overlaps[classes[rows]][:, classes[rows]], math.inf)
            loss = self.contrastive * contrastive_loss(distances, classes[rows])
            # The label head knows only the labels that `initialize` saw.
            if (rows := rows & (classes < label_scores.shape[1])).any():
                loss = loss + self.label * cross_entropy(label_scores[rows], classes[rows])
            if (rows := places != UNKNOWN).any():
                loss = loss + self.place * cross_entropy(place_scores[rows], places[rows])
            if describes.any():
                matching = _description_loss(centred, outside, classes, describes, overlaps)
                loss = loss + self.description * matching
            gradients = torch.autograd.grad(loss, tensors, materialize_grads=True)
        arrays: list[Any] = [torch2xp(gradient.contiguous()) for gradient in gradients]
        return loss.item(), HeadOutputs(*arrays)


def _description_loss(
    centred: Tensor, outside: Tensor, classes: Tensor, describes: Tensor, overlaps: Tensor
) -> Tensor:
    described = describes[describes > OUTSIDE].unique()
    descriptions = torch.stack([centred[describes == class_].mean(0) for class_ in described])
    columns = torch.cat([described.new_tensor([OUTSIDE]), described])
    rows = torch.isin(classes, columns)
    scores = match_scores(centred[rows], outside[rows], descriptions)
    scores = scores.masked_fill(overlaps[classes[rows]][:, columns], -math.inf)
    return match_loss(scores, torch.searchsorted(columns, classes[rows]))
