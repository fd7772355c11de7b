"""A transformer and its tokenizer, from the hub, a folder or an adapter file, and to a folder."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple, cast

import srsly
import torch
import transformers
from safetensors.torch import load_file, save_file

from ..saving.formats import check_format
from .adapter import SUFFIX, Adapter

# What a folder of ours holds beside Hugging Face's files.
MANIFEST = "spacy_container.json"
HEADS = "tagger_heads.safetensors"
FORMAT = 1


class Pretrained(NamedTuple):
    """heads: The tagger heads that were trained with an adapter, if the encoder began as one."""

    module: Any
    tokenizer: Any
    heads: dict[str, torch.Tensor]

    def save(self, folder: Path) -> None:
        """Write a folder that Hugging Face's libraries read too."""
        self.module.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        save_file(self.heads, folder / HEADS)
        files = sorted(path.name for path in folder.iterdir())
        srsly.write_json(folder / MANIFEST, {"format": FORMAT, "files": [*files, MANIFEST]})


def load_pretrained(name: str) -> Pretrained:
    """Load a hub name, a local folder, or an adapter file together with its base."""
    adapter = Adapter.load(Path(name)) if name.endswith(SUFFIX) else None
    source, revision = (adapter.base, adapter.revision) if adapter else (name, None)
    heads = load_file(Path(source, HEADS)) if list_saved(Path(source)) else {}
    # An adapter's base is known to fit, so the report on its unused weights is only noise.
    with _errors_only() if adapter else nullcontext():
        module = transformers.AutoModel.from_pretrained(
            source, revision=revision, dtype=torch.float32
        )
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(source, revision=revision)
    if not tokenizer.is_fast:
        raise ValueError(f"The encoder {name!r} has no tokenizer.json, which is needed here.")
    if adapter:
        adapter.apply(module)
    return Pretrained(module, tokenizer, adapter.heads if adapter else heads)


def list_saved(folder: Path) -> list[str]:
    """The names of the files that `Pretrained.save` wrote there, if it did."""
    if not (folder / MANIFEST).is_file():
        return []
    manifest = cast(dict[str, Any], srsly.read_json(folder / MANIFEST))
    check_format(f"the encoder in {folder}", manifest.get("format"), FORMAT)
    return manifest["files"]


def hub_revision(name: str) -> str | None:
    """The commit that a hub name stands for now, or None for a local folder."""
    if Path(name).is_dir():
        return None
    # The cache keeps each commit's files in a folder of that name.
    return Path(str(transformers.utils.cached_file(name, "config.json"))).parent.name


@contextmanager
def _errors_only() -> Iterator[None]:
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)
