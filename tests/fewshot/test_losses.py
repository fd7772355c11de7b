import math

import numpy
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from thinc.api import set_dropout_rate
from torch.distributions import Normal, kl_divergence

from spacy_container.fewshot.model import reset_label_head
from spacy_container.fewshot.training.losses import (
    contrastive_loss,
    match_loss,
    squared_euclidean,
    symmetrised_kl,
)
from spacy_container.fewshot.training.objective import Gold, Objective


def slow_kl(means, variances, p, q):
    one, other = (Normal(means[i].double(), variances[i].double().sqrt()) for i in (p, q))
    return float(kl_divergence(one, other).sum() + kl_divergence(other, one).sum()) / 2


def slow_loss(distance, classes):
    losses = []
    for p in range(len(classes)):
        others = [q for q in range(len(classes)) if q != p]
        near = [math.exp(-distance(p, q)) for q in others if classes[q] == classes[p]]
        if near:
            everything = sum(math.exp(-distance(p, q)) for q in others)
            losses.append(-math.log2(sum(near) / len(near) / everything))
    return sum(losses) / len(losses) if losses else 0


@given(st.lists(st.integers(0, 3), max_size=8), st.integers(0, 10**6))
def test_loss_matches_its_definition(classes, seed):
    torch.manual_seed(seed)
    means, variances = torch.randn(len(classes), 4), torch.rand(len(classes), 4) + 0.2
    unit = means / means.norm(dim=1, keepdim=True)

    gaussian = contrastive_loss(symmetrised_kl(means, variances), torch.tensor(classes))
    point = contrastive_loss(squared_euclidean(means), torch.tensor(classes))

    expected = slow_loss(lambda p, q: slow_kl(means, variances, p, q), classes)
    assert float(gaussian) == pytest.approx(expected, abs=1e-6)
    expected = slow_loss(lambda p, q: float((unit[p] - unit[q]).square().sum()), classes)
    assert float(point) == pytest.approx(expected, abs=1e-5)


@given(st.lists(st.integers(0, 3), max_size=8), st.integers(0, 10**6))
def test_the_matching_loss_matches_its_definition(classes, seed):
    torch.manual_seed(seed)
    scores, expected = torch.randn(len(classes), 4), 0
    for row, class_ in zip(scores.exp().tolist(), classes, strict=True):
        own = row[class_] if class_ else 0
        expected -= math.log(row[0] / (sum(row) - own)) + (math.log(own / sum(row)) if own else 0)
    loss = match_loss(scores, torch.tensor(classes, dtype=torch.long))
    assert float(loss) == pytest.approx(expected / max(1, numpy.count_nonzero(classes)), abs=1e-4)


def test_loss_is_stable_for_far_narrow_and_identical_gaussians():
    means = torch.tensor([[30.0] * 128, [30.0] * 128, [-30.0] * 128, [0.0] * 128]).requires_grad_()
    variances = torch.full((4, 128), 1e-6, requires_grad=True)
    distances = symmetrised_kl(means, variances)
    loss = contrastive_loss(distances, torch.tensor([1, 1, 2, 2]))
    loss.backward()
    assert distances[0, 1].item() == pytest.approx(0, abs=1e-3)
    assert distances[0, 2].item() == pytest.approx(slow_kl(means.data, variances.data, 0, 2))
    assert all(x.isfinite().all() for x in (loss, means.grad, variances.grad))


@pytest.mark.parametrize("distance", ["kl", "euclidean"])
def test_gradient_through_the_heads_matches_finite_differences(owned, distance):
    model = owned[1].model
    reset_label_head(model, 2)
    heads = model.get_ref("heads")
    set_dropout_rate(heads, 0.0)
    objective = Objective(0.5, 1.0, 0.5, 0.5, contrast_outside=True, distance=distance)
    classes, places = [0, 1, 1, 0, 2, -1, 3, -1, -1], [0, 1, 3, 0, 4, -1, 4, -1, -1]
    overlaps = numpy.zeros((4, 4), dtype=bool)
    overlaps[1, 2] = overlaps[2, 1] = True
    tags = Gold(*map(numpy.array, (classes, places, [0] * 7 + [1, 2])), overlaps)
    rng = numpy.random.default_rng(0)
    states = rng.choice([-1, 1], (9, 64)) * rng.uniform(0.1, 0.5, (9, 64))
    states, step = states.astype("f"), rng.normal(0, 2e-3, (9, 64)).astype("f")

    outputs, backprop = heads.begin_update(states)
    gradient = backprop(objective(outputs, tags)[1])

    above, below = (objective(heads.predict(states + x), tags)[0] for x in (step, -step))
    assert (gradient * step).sum() == pytest.approx((above - below) / 2, rel=0.02)
    assert not gradient[5].any()
