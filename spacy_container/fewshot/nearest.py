"""The paper's inference: a word takes the class of the nearest example word."""

import numpy
import torch
from torch.nn.functional import normalize

from ..decoding import Constraints, Segment
from ..tags import OUTSIDE, Floats, Ints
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

    def __call__(self, vectors: Floats) -> Floats:
        """Minus the squared distance, between unit vectors, to each class: (words, classes)."""
        parts = []
        for chunk in torch.from_numpy(vectors[:, -1]).split(CHUNK_WORDS):
            cosines = normalize(chunk, dim=1) @ self.support.T
            best = cosines.new_full((len(chunk), self.n_classes), -1.0)
            parts.append(best.scatter_reduce(1, self.classes.expand_as(cosines), cosines, "amax"))
        return (2 * torch.cat(parts) - 2).numpy()


def nearest_segments(
    scores: Floats, constraints: Constraints, transitions: Floats | None = None
) -> list[Segment]:
    """Read runs of one class as spans, after Viterbi if `transitions` are given.

    A span's score is the mean probability of its class over its words.
    """
    scores = scores.astype("d")
    scores[constraints.taken, 1:] = -numpy.inf
    # A softmax would shift each word's scores by a constant, which changes no path.
    classes = scores.argmax(1) if transitions is None else viterbi(scores, transitions)
    probabilities = torch.from_numpy(scores * SCORE_SHARPNESS).softmax(1).numpy()
    starts = numpy.flatnonzero((numpy.diff(classes, prepend=-1) != 0) | constraints.detached)
    return [
        Segment(
            start, end, int(classes[start]), float(probabilities[start:end, classes[start]].mean())
        )
        for start, end in zip(starts.tolist(), [*starts[1:].tolist(), len(classes)], strict=True)
        if classes[start] != OUTSIDE
    ]
