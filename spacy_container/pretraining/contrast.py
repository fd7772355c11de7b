"""WCL's loss (https://arxiv.org/abs/2203.06925): InfoNCE against a queue of earlier keys."""

import copy
import math

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

NOISE = -1


class Contrast(nn.Module):
    """The query's and the key's MLPs, and the queue of negatives, which starts as noise."""

    def __init__(self, inputs: int, width: int, queue_size: int, temperature: float) -> None:
        super().__init__()
        self.query = nn.Sequential(nn.Linear(inputs, inputs), nn.ReLU(), nn.Linear(inputs, width))
        self.key = copy.deepcopy(self.query).requires_grad_(False)
        self.temperature = temperature
        self.queue: Tensor = nn.Buffer(normalize(torch.randn(queue_size, width), dim=1))
        self.owners: Tensor = nn.Buffer(torch.full((queue_size,), NOISE))

    def forward(self, queries: Tensor, keys: Tensor, owners: Tensor) -> Tensor:
        """The mean loss of a batch, whose keys then push the oldest out of the queue.

        queries, keys: (pairs, inputs), the two encoders' sentence vectors.
        owners: (pairs,), a number for each distinct text. Its own earlier keys are no negatives.
        """
        queries, keys = normalize(self.query(queries), dim=1), normalize(self.key(keys), dim=1)
        positives = (queries * keys).sum(1, keepdim=True)
        negatives = (queries @ self.queue.T).masked_fill(owners[:, None] == self.owners, -math.inf)
        logits = torch.hstack([positives, negatives]) / self.temperature
        size = len(self.queue)
        self.queue = torch.vstack([self.queue, keys.detach()])[-size:]
        self.owners = torch.cat([self.owners, owners])[-size:]
        return -logits.log_softmax(1)[:, 0].mean()


def follow(key: nn.Module, query: nn.Module, momentum: float) -> None:
    """Move the key's weights a little towards the query's, so that queued keys stay comparable."""
    for own, target in zip(key.parameters(), query.parameters(), strict=True):
        own.data.lerp_(target.data, 1 - momentum)
