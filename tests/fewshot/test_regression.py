import pytest
import torch
from torch.nn.functional import normalize, one_hot

from spacy_container.fewshot.heads.regression import BALANCE, INVERSE_PENALTY, regress


@pytest.mark.parametrize("n_words", [5, 70, 600])
def test_the_fit_nears_the_minimum_of_the_plain_loss(n_words):
    classes = torch.arange(n_words) % 4 % 3
    features = normalize(torch.randn(3, 40)[classes] + 2 * torch.randn(n_words, 40))
    importance = normalize(classes.bincount()[classes] ** -BALANCE, p=1, dim=0)

    def loss(weights):
        logits = features @ weights[:, :-1].T + weights[:, -1]
        losses = torch.nn.functional.cross_entropy(logits, classes, reduction="none")
        return importance @ losses + weights[:, :-1].square().sum() / (
            2 * INVERSE_PENALTY * n_words
        )

    best = torch.zeros(3, 41, requires_grad=True)
    optimizer = torch.optim.LBFGS([best], max_iter=500, line_search_fn="strong_wolfe")

    def closure():
        optimizer.zero_grad()
        (value := loss(best)).backward()
        return value.detach()

    optimizer.step(closure)
    fitted = regress(features, one_hot(classes).bool(), torch.ones(n_words), 0.0)
    assert loss(fitted).item() == pytest.approx(loss(best).item(), rel=0.05)
