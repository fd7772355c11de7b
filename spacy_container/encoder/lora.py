"""Low-rank training (LoRA, https://arxiv.org/abs/2106.09685) that stays merged into the weights."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch import Tensor, nn

SCALE = 2.0


def adaptable_layers(module: nn.Module) -> dict[str, nn.Linear]:
    """The linear layers behind the word states. A pooler only feeds sentence classifiers."""
    return {
        name: layer
        for name, layer in module.named_modules()
        if isinstance(layer, nn.Linear) and "pooler" not in name
    }


class LowRankUpdate:
    """Trains each linear layer's weight as `initial + SCALE * up @ down`.

    The layers always hold that sum, so the module stays a plain transformer that runs and saves
    without this object. Only the gradients are routed to the factors.
    """

    def __init__(self, module: nn.Module, rank: int) -> None:
        self.layers = adaptable_layers(module)
        self.factors: dict[str, Tensor] = {}
        for name, layer in self.layers.items():
            bound = layer.in_features**-0.5
            down = layer.weight.new_empty(rank, layer.in_features).uniform_(-bound, bound)
            self.factors[f"{name}.down"] = down
            self.factors[f"{name}.up"] = layer.weight.new_zeros(layer.out_features, rank)

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Make forward passes in this block add to the factors' gradients when backpropagated."""
        with ExitStack() as hooks:
            for name, layer in self.layers.items():
                hooks.enter_context(layer.register_forward_hook(partial(self._watch, name)))
            yield

    @contextmanager
    def merging(self) -> Iterator[None]:
        """Carry changes made to the factors in this block into the layers' weights."""
        before = {name: [factor.clone() for factor in self._pair(name)] for name in self.layers}
        yield
        for name, layer in self.layers.items():
            (up, down), (old_up, old_down) = self._pair(name), before[name]
            ups, downs = torch.hstack([up, -old_up]), torch.vstack([down, old_down])
            layer.weight.data.addmm_(ups, downs, alpha=SCALE)

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self.factors[f"{name}.up"], self.factors[f"{name}.down"]

    def _watch(self, name: str, _: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        output.requires_grad_().register_hook(partial(self._accumulate, name, inputs[0].detach()))

    def _accumulate(self, name: str, inputs: Tensor, d_output: Tensor) -> None:
        up, down = self._pair(name)
        inputs, d_output = inputs.flatten(0, -2).to(d_output.dtype), d_output.flatten(0, -2)
        fast_up, fast_down = up.to(d_output.dtype), down.to(d_output.dtype)
        gradients = d_output.T @ (inputs @ fast_down.T), (d_output @ fast_up).T @ inputs
        for factor, gradient in zip((up, down), gradients, strict=True):
            factor.grad = SCALE * gradient.float() + (0 if factor.grad is None else factor.grad)
