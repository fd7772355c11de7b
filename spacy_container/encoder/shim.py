"""The bridge between Thinc and the PyTorch transformer: running, updating and saving it."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from typing import Any, cast

import safetensors.torch
import srsly
import torch
import transformers
from thinc.api import Optimizer, Shim, get_torch_default_device, torch2xp, xp2torch
from tokenizers import Tokenizer
from torch import Tensor

from ..formats import check_format
from .adapter import default_adapter
from .loading import load_pretrained
from .lora import LowRankUpdate
from .pieces import PieceSplitter
from .windows import Window, batch_windows

FORMAT = 1


@cache
def make_fork_safe() -> None:
    """Keep PyTorch from waiting for its thread pool in a forked worker, where it is gone."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))


@contextmanager
def _without_onednn() -> Iterator[None]:
    """oneDNN caches a kernel for each batch shape, which makes memory creep up over a stream."""
    backend: Any = torch.backends.mkldnn
    enabled, backend.enabled = backend.enabled, False
    try:
        yield
    finally:
        backend.enabled = enabled


class EncoderShim(Shim):
    """Holds the transformer. The settings are never saved, so a config override on load holds."""

    splitter: PieceSplitter

    def __init__(
        self, name: str | None, lang: str | None, lora_rank: int, window: int, batch_pieces: int
    ) -> None:
        super().__init__(None)
        self.name = name
        self.lang = lang
        self.lora_rank = lora_rank
        self.window = window
        self.batch_pieces = batch_pieces
        self.heads: dict[str, Tensor] = {}
        self._lora: LowRankUpdate | None = None

    @property
    def module(self) -> Any:
        """The Hugging Face model, or None before it is loaded."""
        return self._model

    @property
    def window_size(self) -> int:
        """The most pieces that a window may hold, leaving room for the special ones."""
        positions = getattr(self.module.config, "max_position_embeddings", 0)
        # RoBERTa's first two positions are reserved.
        reserved = len(self.splitter.prefix) + len(self.splitter.suffix) + 2
        return min(self.window, positions - reserved) if positions > 0 else self.window

    def load(self) -> None:
        """Fetch the pretrained weights."""
        if self.name is None and self.lang is None:
            raise ValueError(
                "spacy_container.Encoder.v1 needs `lang` to choose a default encoder, as in "
                'lang = ${nlp.lang}, or `name`, as in name = "FacebookAI/roberta-base".'
            )
        module, tokenizer, self.heads = load_pretrained(
            self.name or str(default_adapter(cast(str, self.lang)))
        )
        self._adopt(module, tokenizer)

    def encode(self, ids: Tensor, windows: Sequence[Window], is_train: bool) -> list[Tensor]:
        """Run the windows over `ids` (pieces,).

        Returns the layers at one third, two thirds and the top, each (pieces, width).
        """
        module = self.module
        # A low-rank change is too small to need dropout, which is slow on a CPU.
        if module.training != (dropout := is_train and not self.lora_rank):
            module.train(dropout)
        lora = self._prepare_update() if is_train else None
        shape = (len(ids), module.config.hidden_size)
        states = [torch.zeros(shape, device=module.device) for _ in range(3)]
        recording = lora.recording() if lora else nullcontext()
        with torch.set_grad_enabled(is_train), _without_onednn(), recording:
            for batch in batch_windows(windows, self.batch_pieces):
                inputs, mask, kept, targets = self._pad(ids, batch)
                output = module(input_ids=inputs, attention_mask=mask, output_hidden_states=True)
                depth = len(output.hidden_states) - 1
                inner = [output.hidden_states[round(depth * third / 3)] for third in (1, 2)]
                layers = [*(layer.detach() for layer in inner), output.last_hidden_state]
                for state, layer in zip(states, layers, strict=True):
                    state[targets] = layer[kept]
        return states

    @contextmanager
    def training_all_weights(self) -> Iterator[None]:
        """Update every weight in this block, whatever `lora_rank` says."""
        rank, self.lora_rank = self.lora_rank, 0
        try:
            yield
        finally:
            self.lora_rank = rank

    def finish_update(self, optimizer: Optimizer) -> None:
        if self.module is None:
            return
        lora = self._lora if self.lora_rank else None
        tensors = lora.factors if lora else dict(self.module.named_parameters())
        with lora.merging() if lora else nullcontext():
            for name, tensor in tensors.items():
                if tensor.grad is not None:
                    weights, gradient = torch2xp(tensor.data), torch2xp(tensor.grad)
                    updated, _ = optimizer((self.id, name), cast(Any, weights), cast(Any, gradient))
                    tensor.data.copy_(xp2torch(updated))
                    tensor.grad = None

    def to_device(self, device_type: str, device_id: int) -> None:
        if self.module is not None:
            self.module.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")
            self._lora = None

    def to_bytes(self) -> bytes:
        saved: dict[str, Any] = {"format": FORMAT}
        if self.module is not None:
            weights = self.module.state_dict()
            saved["config"] = self.module.config.to_json_string(use_diff=False)
            saved["tokenizer"] = self.splitter.tokenizer.to_str()
            # Copies, because safetensors refuses tensors that share memory.
            saved["weights"] = safetensors.torch.save({k: v.clone() for k, v in weights.items()})
        return srsly.msgpack_dumps(saved)

    def from_bytes(self, data: bytes) -> "EncoderShim":
        saved = cast(dict[str, Any], srsly.msgpack_loads(data))
        check_format("the saved encoder", saved.get("format"), FORMAT)
        if "weights" in saved:
            config = transformers.AutoConfig.for_model(**json.loads(saved["config"]))
            module = transformers.AutoModel.from_config(config, dtype=torch.float32)
            module.load_state_dict(safetensors.torch.load(saved["weights"]))
            self._adopt(module, Tokenizer.from_str(saved["tokenizer"]))
        return self

    def __getstate__(self) -> tuple[dict[str, Any], bytes]:
        # Once it has given out hidden states, a transformer holds hooks that cannot be pickled.
        return {**vars(self), "_model": None, "_lora": None, "splitter": None}, self.to_bytes()

    def __setstate__(self, state: tuple[dict[str, Any], bytes]) -> None:
        vars(self).update(state[0])
        self.from_bytes(state[1])

    def _adopt(self, module: Any, tokenizer: Tokenizer) -> None:
        make_fork_safe()
        self._model = module.to(get_torch_default_device()).eval()
        self.splitter = PieceSplitter(tokenizer)
        self._lora = None

    def _prepare_update(self) -> LowRankUpdate | None:
        self.module.requires_grad_(not self.lora_rank)
        if self.lora_rank and self._lora is None:
            self._lora = LowRankUpdate(self.module, self.lora_rank)
        return self._lora if self.lora_rank else None

    def _pad(self, ids: Tensor, batch: Sequence[Window]) -> list[Tensor]:
        """The batch's input ids, attention mask and mask of kept states, and where those go."""
        prefix, suffix = (ids.new_tensor(x) for x in (self.splitter.prefix, self.splitter.suffix))
        rows = [torch.cat([prefix, ids[window.start : window.end], suffix]) for window in batch]
        padding = self.module.config.pad_token_id or 0
        inputs = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
        columns = torch.arange(inputs.shape[1])
        mask = columns < torch.tensor([len(row) for row in rows])[:, None]
        start, _, keep_start, keep_end = torch.tensor(batch).T[:, :, None]
        positions = start + columns - len(prefix)
        kept = (positions >= keep_start) & (positions < keep_end)
        return [x.to(self.module.device) for x in (inputs, mask.long(), kept, positions[kept])]
