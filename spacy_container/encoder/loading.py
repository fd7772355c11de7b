"""Load a transformer and its tokenizer from the hub, a folder or an adapter file."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from tokenizers import Tokenizer

from .adapter import SUFFIX, Adapter


class Pretrained(NamedTuple):
    module: Any
    tokenizer: Tokenizer
    heads: dict[str, torch.Tensor]  # An adapter's tagger heads; otherwise empty.


def load_pretrained(name: str) -> Pretrained:
    """Load a hub name, a local folder, or an adapter file together with its base."""
    adapter = Adapter.load(Path(name)) if name.endswith(SUFFIX) else None
    source, revision = (adapter.base, adapter.revision) if adapter else (name, None)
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
    return Pretrained(module, tokenizer.backend_tokenizer, adapter.heads if adapter else {})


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
