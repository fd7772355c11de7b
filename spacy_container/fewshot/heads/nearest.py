"""The paper's inference: a word takes the class of the nearest example word."""

from functools import cached_property

import numpy
import torch
from torch.nn.functional import normalize

from ...decoding.segments import Constraints, Segment
from ...decoding.tags import OUTSIDE, Floats, Ints
from .transitions import viterbi

# Distances lie between 0 and 4, too close together to read as probabilities without this.
SCORE_SHARPNESS = 10.0
CHUNK_WORDS = 1024


class NearestHead:
    """Scores each class by its closest example word in the encoder's top layer."""

    def __init__(self, vectors: Floats, classes: Ints, n_classes: int) -> None:
        """vectors: (words, layers, width). classes: (words,), none of them unknown."""
        self.support = normalize(torch.from_numpy(vectors[:, -1]), dim=1)
        self.classes = torch.from_numpy(classes)
        self.n_classes = n_classes

    @cached_property
    def prototypes(self) -> "NearestHead":
        """The same head with one word for each class: the mean of its examples."""
        classes = self.classes.unique()
        means = torch.stack([self.support[self.classes == x].mean(0) for x in classes])
        return NearestHead(means[:, None].numpy(), classes.numpy(), self.n_classes)

    def __call__(self, vectors: Floats) -> tuple[Floats]:
        """Log scores (words, classes), from the squared distance between unit vectors."""
        parts = []
        for chunk in torch.from_numpy(vectors[:, -1]).split(CHUNK_WORDS):
            cosines = normalize(chunk, dim=1) @ self.support.T
            best = cosines.new_full((len(chunk), self.n_classes), -1.0)
            parts.append(best.scatter_reduce(1, self.classes.expand_as(cosines), cosines, "amax"))
        return ((SCORE_SHARPNESS * (2 * torch.cat(parts) - 2)).numpy(),)


def nearest_segments(
    scores: Floats, constraints: Constraints, transitions: Floats | None = None
) -> list[Segment]:
    """Read runs of one class as spans, after Viterbi if `transitions` are given.

    A span's score is the mean probability of its class over its words.
    """
    scores = scores.astype("d")
    scores[constraints.taken, 1:] = -numpy.inf
    # A softmax would shift each word's scores by a constant, which changes no path.
    closeness = scores / SCORE_SHARPNESS
    classes = scores.argmax(1) if transitions is None else viterbi(closeness, transitions)
    probabilities = torch.from_numpy(scores).softmax(1).numpy()
    starts = numpy.flatnonzero((numpy.diff(classes, prepend=-1) != 0) | constraints.detached)
    return [
        Segment(
            start, end, int(classes[start]), float(probabilities[start:end, classes[start]].mean())
        )
        for start, end in zip(starts.tolist(), [*starts[1:].tolist(), len(classes)], strict=True)
        if classes[start] != OUTSIDE
    ]
