"""Compare words with anchors: vectors for what each label's description or terms are like."""

from collections.abc import Sequence

import numpy
import torch
from torch import Tensor
from torch.nn.functional import linear, normalize

from ...decoding.tags import Floats
from ..training.losses import match_scores

# A new label matches its words less closely than those of training did. Chosen on dev splits.
OUTSIDE_SHIFT = -1.5


def make_anchors(groups: Sequence[Sequence[Floats]], matcher: Floats) -> Floats:
    """One anchor (width,) for each label, to which each of its groups of spans adds as much.

    groups: For each label, arrays (spans, layers, width).
    matcher: (2, width + 1), the outside head and the centre of source training.
    """
    centre = torch.from_numpy(matcher[1, :-1])

    def direction(spans: Floats) -> Tensor:
        return normalize(normalize(torch.from_numpy(spans[:, -1]) - centre).mean(0), dim=0)

    return numpy.stack([sum(direction(x).numpy() for x in label) for label in groups])


def match(vectors: Floats, anchors: Floats, matcher: Floats) -> Tensor:
    """Logits (words, 1 + labels) from vectors (words, layers, width), outside first."""
    top, (outside, centre) = torch.from_numpy(vectors[:, -1]), torch.from_numpy(matcher)
    threshold = linear(top, outside[None, :-1], outside[-1:] + OUTSIDE_SHIFT)
    return match_scores(top - centre[:-1], threshold, torch.from_numpy(anchors))
