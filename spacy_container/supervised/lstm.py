"""PyTorch's bidirectional LSTM as a Thinc layer."""

from collections.abc import Callable
from typing import Any, cast

import torch
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d, Ragged
from torch.nn.utils.rnn import PackedSequence, pack_sequence


def build_bilstm(width: int, depth: int) -> Model[Ragged, Floats2d]:
    """Unlike Thinc's wrapper, it reads no padding, and loads before its input's width is known.

    width: That of both directions together.
    """
    names = dict(torch.nn.LSTM(1, 1, depth, bidirectional=True, device="meta").named_parameters())
    return Model(
        "bilstm",
        _forward,
        init=_init,
        dims={"nO": width, "nI": None, "depth": depth},
        params=dict.fromkeys(names),
    )


def _module(model: Model, device: str) -> torch.nn.LSTM:
    sizes = model.get_dim("nI"), model.get_dim("nO") // 2, model.get_dim("depth")
    return torch.nn.LSTM(*sizes, bidirectional=True, device=device)


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    model.set_dim("nI", X.dataXd.shape[1])
    for name, weights in _module(model, "cpu").named_parameters():
        model.set_param(name, model.ops.asarray_f(cast(Any, weights.detach().numpy())))


def _forward(model: Model, sentences: Ragged, is_train: bool) -> tuple[Floats2d, Callable]:
    inputs = xp2torch(sentences.dataXd, requires_grad=is_train)
    weights = {x: xp2torch(model.get_param(x), requires_grad=is_train) for x in model.param_names}
    # Packing the rows' numbers gives their order, with no padded copy of the vectors.
    numbers = torch.arange(len(inputs)).split(sentences.lengths.tolist())
    order, batch_sizes, *_ = pack_sequence(list(numbers), enforce_sorted=False)
    with torch.set_grad_enabled(is_train):
        packed = PackedSequence(inputs[order], batch_sizes)
        states, _ = torch.func.functional_call(_module(model, "meta"), weights, (packed,))
        outputs = states.data[order.argsort()]

    def backprop(d_outputs: Floats2d) -> Ragged:
        *d_weights, d_inputs = torch.autograd.grad(
            outputs, [*weights.values(), inputs], xp2torch(d_outputs)
        )
        for name, gradient in zip(weights, d_weights, strict=True):
            model.inc_grad(name, cast(Any, torch2xp(gradient.contiguous())))
        return Ragged(torch2xp(d_inputs), sentences.lengths)

    return cast(Floats2d, torch2xp(outputs.detach())), backprop
