"""One pass of a Hugging Face transformer over rows of word pieces."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import groupby
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

ATTENTION = "spacy_container"
# These mix words only in attention and take position ids, so rows can be laid end to end.
BERTS = frozenset({"bert", "distilbert", "electra"})
ROBERTAS = frozenset({"camembert", "roberta", "xlm-roberta"})
# oneDNN compiles and keeps a kernel for each shape, so a pack is filled up to a multiple of this.
PACK_STEP = 8


def can_pack(module: Any) -> bool:
    config = module.config
    return config.model_type in BERTS | ROBERTAS and not getattr(config, "is_decoder", False)


def prepare(module: Any) -> None:
    """Make a module ready for `run_rows`."""
    if can_pack(module):
        transformers.AttentionInterface.register(ATTENTION, _attend_within_rows)
        module.set_attn_implementation(ATTENTION)


def run_rows(module: Any, rows: Sequence[Sequence[int]]) -> list[Tensor]:
    """The layers at one third, two thirds and the top, each (pieces of all rows, width)."""
    inputs, real = (_pack if can_pack(module) else _pad)(module, rows)
    with nullcontext() if can_pack(module) or torch.is_grad_enabled() else _without_onednn():
        output = module(**inputs, output_hidden_states=True)
    depth = len(output.hidden_states) - 1
    inner = [output.hidden_states[round(depth * third / 3)].detach() for third in (1, 2)]
    return [layer[real] for layer in (*inner, output.last_hidden_state)]


@contextmanager
def _without_onednn() -> Iterator[None]:
    """Padded batches have so many shapes that their kernels make memory creep up over a stream."""
    backend: Any = torch.backends.mkldnn
    enabled, backend.enabled = backend.enabled, False
    try:
        yield
    finally:
        backend.enabled = enabled


def _pack(module: Any, rows: Sequence[Sequence[int]]) -> tuple[dict[str, Any], Any]:
    """With no padding, a row's states do not depend on the other rows even in the last bit."""
    config, total = module.config, sum(map(len, rows))
    first = config.pad_token_id + 1 if config.model_type in ROBERTAS else 0
    rows = [*rows, *[[0]] * (-total % PACK_STEP)]
    ids = [piece for row in rows for piece in row]
    positions = [first + i for row in rows for i in range(len(row))]
    inputs = {
        "input_ids": torch.tensor([ids], device=module.device),
        "position_ids": torch.tensor([positions], device=module.device),
        "runs": [(len(list(run)), size) for size, run in groupby(map(len, rows))],
    }
    return inputs, (0, slice(total))


def _pad(module: Any, rows: Sequence[Sequence[int]]) -> tuple[dict[str, Any], Any]:
    width, padding = max(map(len, rows)), module.config.pad_token_id or 0
    ids = torch.tensor([[*row, *[padding] * (width - len(row))] for row in rows])
    mask = (torch.arange(width) < torch.tensor([len(row) for row in rows])[:, None]).to(
        module.device
    )
    return {"input_ids": ids.to(module.device), "attention_mask": mask.long()}, mask


def _attend_within_rows(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    runs: Sequence[tuple[int, int]],
    dropout: float,
    scaling: float,
    **_: Any,
) -> tuple[Tensor, None]:
    """query, key, value: (1, heads, pieces, width). runs: (count, size) of like-sized rows."""
    sizes = [count * size for count, size in runs]
    # A CPU's 16-bit kernels are slower than its 32-bit ones on matrices this small.
    dtype = torch.float32 if query.is_cpu else query.dtype
    parts = (x[0].transpose(0, 1).to(dtype).split(sizes) for x in (query, key, value))
    outputs = []
    with torch.autocast(query.device.type, enabled=False):
        for run, *inputs in zip(runs, *parts, strict=True):
            q, k, v = (x.unflatten(0, run).transpose(1, 2) for x in inputs)
            output = scaled_dot_product_attention(q, k, v, dropout_p=dropout, scale=scaling)
            outputs.append(output.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs)[None], None
