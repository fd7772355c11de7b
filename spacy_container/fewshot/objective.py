"""What training minimises: a weighted sum of losses over the heads' outputs."""

from dataclasses import dataclass
from typing import Any, Literal

import torch
from thinc.api import torch2xp, xp2torch
from torch.nn.functional import cross_entropy

from ..tags import OUTSIDE, UNKNOWN, Tags
from .losses import contrastive_loss, squared_euclidean, symmetrised_kl
from .model import HeadOutputs

Distance = Literal["kl", "euclidean"]


@dataclass(frozen=True)
class Objective:
    """The weight of each loss.

    contrastive: The contrastive loss between entity words.
    place: Cross-entropy on each word's place in a span.
    label: Cross-entropy on each entity word's label.
    contrast_outside: Whether words outside entities form a class in the contrastive loss too.
    distance: "kl" between the Gaussians, or "euclidean" between their means.
    """

    contrastive: float
    place: float
    label: float
    contrast_outside: bool
    distance: Distance = "kl"

    def __call__(self, outputs: HeadOutputs, tags: Tags) -> tuple[float, HeadOutputs]:
        """The loss, and its gradient for each output."""
        tensors = [xp2torch(array, requires_grad=True) for array in outputs]
        means, variances, place_scores, label_scores = tensors
        classes, places = (torch.as_tensor(array, device=means.device) for array in tags)
        with torch.enable_grad():
            rows = classes >= OUTSIDE if self.contrast_outside else classes > OUTSIDE
            if self.distance == "kl":
                distances = symmetrised_kl(means[rows], variances[rows])
            else:
                distances = squared_euclidean(means[rows])
            loss = self.contrastive * contrastive_loss(distances, classes[rows])
            if (rows := places != UNKNOWN).any():
                loss = loss + self.place * cross_entropy(place_scores[rows], places[rows])
            # The label head knows only the labels that `initialize` saw.
            if (rows := (classes > OUTSIDE) & (classes < label_scores.shape[1])).any():
                loss = loss + self.label * cross_entropy(label_scores[rows], classes[rows])
            gradients = torch.autograd.grad(loss, tensors, materialize_grads=True)
        arrays: list[Any] = [torch2xp(gradient.contiguous()) for gradient in gradients]
        return loss.item(), HeadOutputs(*arrays)
