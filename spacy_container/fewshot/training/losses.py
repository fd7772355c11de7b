"""CONTaiNER's loss (https://aclanthology.org/2022.acl-long.439/), and one for descriptions."""

import math

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize, one_hot

MATCH_SCALE = 16.0
# An untrained outside head then wins against a description of middling likeness.
OUTSIDE_START = 4.0


def symmetrised_kl(means: Tensor, variances: Tensor) -> Tensor:
    """The mean of the two KL divergences between each pair of diagonal Gaussians.

    means, variances: (words, width). Returns (words, words).

    The log-determinants cancel, and expanding `(mean_p - mean_q)^2 / variance_q` leaves one matrix
    product. Its terms nearly cancel for close pairs, so it is taken in double precision.
    """
    means, variances = means.double(), variances.double()
    precisions = 1 / variances
    left = torch.hstack([variances + means**2, -2 * means])
    right = torch.hstack([precisions, means * precisions])
    one_way = left @ right.T + (means**2 * precisions).sum(1) - means.shape[1]
    return (one_way + one_way.T) / 4


def squared_euclidean(means: Tensor) -> Tensor:
    """The squared distance between each pair of L2-normalised means. Returns (words, words)."""
    unit = normalize(means.double(), dim=1)
    return 2 - 2 * unit @ unit.T


def contrastive_loss(distances: Tensor, classes: Tensor) -> Tensor:
    """Draw words of one class together and push the others apart, in bits.

    distances: (words, words). classes: (words,).

    An anchor's loss is `-log2(mean over its positives of exp(-d) / sum over all other words)`.
    Anchors with no positive are skipped.
    """
    others = ~torch.eye(len(classes), dtype=torch.bool, device=classes.device)
    positives = (classes[:, None] == classes) & others
    anchors = positives.any(1)
    scores, positives, others = -distances[anchors], positives[anchors], others[anchors]
    near = scores.masked_fill(~positives, -math.inf).logsumexp(1) - positives.sum(1).double().log()
    everything = scores.masked_fill(~others, -math.inf).logsumexp(1)
    return (everything - near).sum() / max(1, len(scores)) / math.log(2)


def match_scores(centred: Tensor, outside: Tensor, descriptions: Tensor) -> Tensor:
    """Logits (words, 1 + labels) for being outside any entity, or what each description says.

    centred: (words, width). outside: (words, 1). descriptions: (labels, width), centred too.
    """
    cosines = normalize(centred, dim=1) @ normalize(descriptions, dim=1).T
    return torch.hstack([outside + OUTSIDE_START, MATCH_SCALE * cosines])


def match_loss(scores: Tensor, classes: Tensor) -> Tensor:
    """Rank a word's own label first, then outside, then every other label.

    scores: From `match_scores`. classes: (words,), 0 for outside. The loss is per entity word.

    Keeping wrong labels below outside leaves an entity untagged when no label describes it.
    """
    inside = classes > 0
    own = one_hot(classes, scores.shape[1]).bool() & inside[:, None]
    wrong = scores.masked_fill(own, -math.inf).logsumexp(1) - scores[:, 0]
    right = cross_entropy(scores[inside], classes[inside], reduction="sum")
    return (right + wrong.sum()) / inside.sum().clamp(min=1)
