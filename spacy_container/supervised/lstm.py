"""PyTorch's bidirectional LSTM as a Thinc layer."""

from collections.abc import Callable
from typing import Any, cast

import torch
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d, Ragged
from torch.nn.utils.rnn import pack_sequence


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


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    model.set_dim("nI", X.dataXd.shape[1])
    sizes = model.get_dim("nI"), model.get_dim("nO") // 2, model.get_dim("depth")
    for name, weights in torch.nn.LSTM(*sizes, bidirectional=True).named_parameters():
        model.set_param(name, model.ops.asarray_f(cast(Any, weights.detach().numpy())))


def _forward(model: Model, sentences: Ragged, is_train: bool) -> tuple[Floats2d, Callable]:
    inputs = xp2torch(sentences.dataXd, requires_grad=is_train)
    weights = {x: xp2torch(model.get_param(x), requires_grad=is_train) for x in model.param_names}
    # Packing the rows' numbers gives their order, with no padded copy of the vectors.
    numbers = torch.arange(len(inputs)).split(sentences.lengths.tolist())
    order, batch_sizes, *_ = pack_sequence(list(numbers), enforce_sorted=False)
    depth = model.get_dim("depth")
    start = inputs.new_zeros(2 * depth, len(numbers), model.get_dim("nO") // 2)
    with torch.set_grad_enabled(is_train):
        # The function under nn.LSTM. Making that module for each call is slow on one sentence.
        states, *_ = torch.lstm(
            *(inputs[order], batch_sizes, (start, start), list(weights.values())),
            has_biases=True,
            num_layers=depth,
            dropout=0.0,
            train=is_train,
            bidirectional=True,
        )
        outputs = states[order.argsort()]

    def backprop(d_outputs: Floats2d) -> Ragged:
        *d_weights, d_inputs = torch.autograd.grad(
            outputs, [*weights.values(), inputs], xp2torch(d_outputs)
        )
        for name, gradient in zip(weights, d_weights, strict=True):
            model.inc_grad(name, cast(Any, torch2xp(gradient.contiguous())))
        return Ragged(torch2xp(d_inputs), sentences.lengths)

    return cast(Floats2d, torch2xp(outputs.detach())), backprop
