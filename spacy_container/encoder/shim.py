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

from ..saving.formats import check_format
from .adapter import default_adapter
from .loading import load_pretrained
from .lora import LowRankUpdate
from .passes import can_pack, prepare, run_rows
from .pieces import PieceSplitter
from .precision import half_precision, has_onednn, quantise
from .windows import Window, batch_windows, kept_pieces

FORMAT = 1
LORA_RANK = 8
WINDOW = 128
BATCH_PIECES = 2048
SAMPLES_PER_TENSOR = 32
# In 8 bits the products are so fast that a pass should stay in the processor's cache.
INT8_PIECES = 512


@cache
def make_fork_safe() -> None:
    """Keep PyTorch from waiting for its thread pool in a forked worker, where it is gone."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))


def digest_weights(module: torch.nn.Module) -> bytes:
    """Training moves nearly every value of a tensor, so a sample of each shows any change."""
    samples = [
        weights.data.flatten()[:: max(1, weights.numel() // SAMPLES_PER_TENSOR) | 1]
        for weights in module.parameters()
    ]
    return torch.cat(samples).float().cpu().numpy().tobytes()


class EncoderShim(Shim):
    """Holds the transformer. The settings are never saved, so a config override on load holds."""

    splitter: PieceSplitter

    def __init__(
        self,
        name: str | None = None,
        lang: str | None = None,
        lora_rank: int = LORA_RANK,
        window: int = WINDOW,
        batch_pieces: int = BATCH_PIECES,
        full_precision: bool = False,
    ) -> None:
        super().__init__(None)
        self.name = name
        self.lang = lang
        self.lora_rank = lora_rank
        self.window = window
        self.batch_pieces = batch_pieces
        self.full_precision = full_precision
        self.heads: dict[str, Tensor] = {}
        self._lora: LowRankUpdate | None = None
        self._int8: Any = None
        self._digest: bytes | None = None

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

    @property
    def digest(self) -> bytes:
        self._digest = self._digest or digest_weights(self.module)
        return self._digest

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
        self.adopt(module, tokenizer.backend_tokenizer)

    def adopt(self, module: Any, tokenizer: Tokenizer) -> None:
        """Hold this transformer from now on."""
        make_fork_safe()
        prepare(module)
        self._model = module.to(get_torch_default_device()).eval()
        self.splitter = PieceSplitter(tokenizer)
        self._lora = None
        self._forget_weights()

    def encode(self, ids: list[int], windows: Sequence[Window], is_train: bool) -> list[Tensor]:
        """Run consecutive windows over the piece `ids`.

        Returns the layers at one third, two thirds and the top, each (kept pieces, width).
        """
        # A low-rank change is too small to need dropout, which is slow on a CPU.
        if self.module.training != (dropout := is_train and not self.lora_rank):
            self.module.train(dropout)
        module = self.module if is_train else self._for_inference()
        lora = self._prepare_update() if is_train else None
        start, end = (windows[0].keep_start, windows[-1].keep_end) if windows else (0, 0)
        shape = (end - start, module.config.hidden_size)
        states = [torch.empty(shape, device=module.device) for _ in range(3)]
        prefix, suffix = self.splitter.prefix, self.splitter.suffix
        size = self.batch_pieces if module is self.module else min(self.batch_pieces, INT8_PIECES)
        with (
            torch.set_grad_enabled(is_train),
            nullcontext() if self.full_precision else half_precision(module.device, is_train),
            lora.recording() if lora else nullcontext(),
        ):
            for batch in batch_windows(windows, size, padded=not can_pack(module)):
                rows = [[*prefix, *ids[window.start : window.end], *suffix] for window in batch]
                sources, targets = kept_pieces(batch, len(prefix), len(suffix))
                for state, layer in zip(states, run_rows(module, rows), strict=True):
                    state[targets - start] = layer[sources].float()
        return states

    @contextmanager
    def training_all_weights(self) -> Iterator[None]:
        """Train every weight in this block, by any optimizer, whatever `lora_rank` says."""
        rank, self.lora_rank = self.lora_rank, 0
        try:
            yield
        finally:
            self.lora_rank = rank
            self._forget_weights()

    def finish_update(self, optimizer: Optimizer) -> None:
        if self.module is None:
            return
        lora = self._lora if self.lora_rank else None
        tensors = lora.factors if lora else dict(self.module.named_parameters())
        learned = {name: tensor for name, tensor in tensors.items() if tensor.grad is not None}
        if not learned:
            return
        self._forget_weights()
        with lora.merging() if lora else nullcontext():
            for name, tensor in learned.items():
                weights, gradient = torch2xp(tensor.data), torch2xp(cast(Tensor, tensor.grad))
                updated, _ = optimizer((self.id, name), cast(Any, weights), cast(Any, gradient))
                tensor.data.copy_(xp2torch(updated))
                tensor.grad = None

    def to_device(self, device_type: str, device_id: int) -> None:
        if self.module is not None:
            self.module.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")
            self._lora = self._int8 = None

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
            # At the top of the file it would slow every start of spaCy.
            from transformers.initialization import no_init_weights

            config = transformers.AutoConfig.for_model(**json.loads(saved["config"]))
            with no_init_weights():
                module = transformers.AutoModel.from_config(config, dtype=torch.float32)
            module.load_state_dict(safetensors.torch.load(saved.pop("weights")), assign=True)
            self.adopt(module, Tokenizer.from_str(saved["tokenizer"]))
        return self

    def __getstate__(self) -> tuple[dict[str, Any], bytes]:
        # Once it has given out hidden states, a transformer holds hooks that cannot be pickled.
        rebuilt = dict.fromkeys(("_model", "_lora", "_int8", "splitter"))
        return vars(self) | rebuilt, self.to_bytes()

    def __setstate__(self, state: tuple[dict[str, Any], bytes]) -> None:
        vars(self).update(state[0])
        self.from_bytes(state[1])

    def _forget_weights(self) -> None:
        """Drop what was computed from the weights, as they change."""
        self._int8 = self._digest = None

    def _prepare_update(self) -> LowRankUpdate | None:
        self.module.requires_grad_(not self.lora_rank)
        if self.lora_rank and self._lora is None:
            self._lora = LowRankUpdate(self.module, self.lora_rank)
        return self._lora if self.lora_rank else None

    def _for_inference(self) -> Any:
        # Rounding would magnify the slight effect that padding has on a row.
        exact = can_pack(self.module)
        if self.full_precision or self.module.device.type != "cpu" or not exact:
            return self.module
        if self._int8 is None and has_onednn():
            self._int8 = quantise(self.module)
        return self._int8 or self.module
