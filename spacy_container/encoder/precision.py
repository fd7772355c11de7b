"""Run the transformer in the fewest bits that the hardware is fast with."""

import copy
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from .lora import adaptable_layers

# Without VNNI, a CPU adds pairs of products in 16 bits, which full 8-bit weights would overflow.
WEIGHT_RANGE = 63
INPUT_RANGE = 127
INPUT_ZERO = 128


def has_onednn() -> bool:
    """Whether this PyTorch and CPU have oneDNN's fast x86 kernels."""
    return torch.backends.mkldnn.is_available() and _cpu_has("avx2")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware itself multiplies in bfloat16."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and _cpu_has("avx512_bf16")


def half_precision(device: torch.device, is_train: bool) -> AbstractContextManager:
    """Multiply in 16 bits. Gradients underflow in float16, so training needs native bfloat16."""
    if is_train and has_bfloat16(device):
        return torch.autocast(device.type, torch.bfloat16)
    is_fast = not is_train and device.type == "cuda"
    return torch.autocast("cuda", torch.float16) if is_fast else nullcontext()


def quantise(module: nn.Module) -> nn.Module:
    """A twin for inference with int8 linear layers. It shares all other weights."""
    kept: dict[int, Any] = {id(x): x for x in (*module.parameters(), *module.buffers())}
    swapped = {id(layer): Int8Linear(layer) for layer in adaptable_layers(module).values()}
    return copy.deepcopy(module, kept | swapped).eval()


class Int8Linear(nn.Module):
    """Each word piece has a scale of its own, so its output owes nothing to the rest of a batch."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weights = layer.weight.detach()
        self.scales = _largest(weights)[:, 0] / WEIGHT_RANGE
        self.zeros = torch.zeros(len(weights), dtype=torch.long)
        rounded = (weights / self.scales[:, None]).round_().to(torch.int8)
        self.weights = torch.ops.onednn.qlinear_prepack(rounded, None)
        self.bias = torch.zeros(()) if layer.bias is None else layer.bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        steps = _largest(inputs).div_(INPUT_RANGE)
        rounded = (inputs * steps.reciprocal()).add_(INPUT_ZERO + 0.5).to(torch.uint8)
        outputs = torch.ops.onednn.qlinear_pointwise(
            *(rounded, 1.0, INPUT_ZERO),
            *(self.weights, self.scales, self.zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        return outputs.mul_(steps).add_(self.bias)


def _largest(rows: Tensor) -> Tensor:
    largest = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True))
    return largest.clamp_(min=1e-12)


def _cpu_has(feature: str) -> bool:
    return bool(torch.cpu.get_capabilities().get(feature))
