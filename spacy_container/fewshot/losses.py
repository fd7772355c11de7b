"""CONTaiNER's contrastive loss (https://aclanthology.org/2022.acl-long.439/), on tensors."""

import math

import torch
from torch import Tensor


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
    unit = torch.nn.functional.normalize(means.double(), dim=1)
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
