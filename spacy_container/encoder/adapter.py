"""Adapter files: a low-rank change to a hub encoder, with the tagger heads trained beside it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from ..saving.formats import check_format
from .lora import adaptable_layers

FORMAT = 1
SUFFIX = ".safetensors"
# Rounding leaves far less of a low-rank change than this outside its factors.
MAX_RESIDUE = 0.01


def default_adapter(lang: str) -> Path:
    """The shipped adapter for a spaCy language code."""
    return Path(__file__).parent / "adapters" / f"{'en' if lang == 'en' else 'xx'}{SUFFIX}"


@dataclass
class Adapter:
    """`base` at `revision`, plus `up @ down` on each linear layer, is the trained encoder."""

    base: str
    revision: str | None
    factors: dict[str, Tensor]
    heads: dict[str, Tensor]

    def apply(self, module: nn.Module) -> None:
        """Merge the change into the base encoder's weights."""
        for name, layer in adaptable_layers(module).items():
            layer.weight.data.addmm_(self.factors[f"{name}.up"], self.factors[f"{name}.down"])

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        groups = {"factors": self.factors, "heads": self.heads}
        tensors = {
            f"{group}/{name}": tensor.half().contiguous()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        about = {"format": FORMAT, "base": self.base, "revision": self.revision}
        save_file(tensors, path, metadata={"spacy_container": json.dumps(about)})

    @classmethod
    def load(cls, path: Path) -> "Adapter":
        groups: dict[str, dict[str, Tensor]] = {"factors": {}, "heads": {}}
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if "spacy_container" not in metadata:
                raise ValueError(
                    f"{path} is not a spacy_container adapter. To use a Hugging Face model, "
                    "name its folder."
                )
            about: dict[str, Any] = json.loads(metadata["spacy_container"])
            check_format(f"the adapter {path}", about["format"], FORMAT)
            for key in file.keys():  # noqa: SIM118 (not a dict)
                group, name = key.split("/")
                groups[group][name] = file.get_tensor(key).float()
        return cls(about["base"], about["revision"], **groups)


def average_adapters(adapters: Sequence[Adapter], scale: float) -> Adapter:
    """The mean of several changes to one base, times `scale`. Its rank is the sum of theirs.

    Each run's change fits its corpus too closely, in a way of its own.
    """
    first = adapters[0]
    shapes = [{name: head.shape for name, head in x.heads.items()} for x in adapters]
    if len({(x.base, x.revision) for x in adapters}) > 1 or any(x != shapes[0] for x in shapes):
        raise ValueError("Only adapters with the same base and the same heads can be averaged.")
    factors = {}
    for name in first.factors:
        parts = [adapter.factors[name] for adapter in adapters]
        is_up = name.endswith(".up")
        factors[name] = torch.hstack(parts) * scale / len(parts) if is_up else torch.vstack(parts)
    heads = {name: torch.stack([x.heads[name] for x in adapters]).mean(0) for name in first.heads}
    return Adapter(first.base, first.revision, factors, heads)


def extract_factors(trained: nn.Module, base: nn.Module, rank: int) -> dict[str, Tensor]:
    """Recover the low-rank factors that training merged into `base` to give `trained`."""
    factors = {}
    originals = adaptable_layers(base)
    for name, layer in adaptable_layers(trained).items():
        change = layer.weight.data.cpu() - originals[name].weight.data
        left, values, right = torch.linalg.svd(change, full_matrices=False)
        if values[rank:].norm() > MAX_RESIDUE * values.norm():
            raise ValueError(
                f"The change to {name} does not fit rank {rank}. An adapter can be exported only "
                "from an encoder trained once, from its base, with lora_rank above 0."
            )
        root = values[:rank].sqrt()
        factors[f"{name}.up"] = left[:, :rank] * root
        factors[f"{name}.down"] = root[:, None] * right[:rank]
    return factors
