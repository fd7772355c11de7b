"""Take the adapter out of a trained pipeline."""

from pathlib import Path

import spacy
import torch

from ...encoder.adapter import SUFFIX, Adapter, extract_factors
from ...encoder.link import EncoderLink
from ...encoder.loading import hub_revision, load_pretrained
from ...encoder.wiring import own_shim
from ..model import portable_heads
from ..pipelines import find_tagger


def read_adapter(model: Path) -> Adapter:
    """An adapter file, or the low-rank change and the heads that `spacy train` gave a pipeline."""
    if model.suffix == SUFFIX:
        return Adapter.load(model)
    nlp = spacy.load(model)
    tagger = find_tagger(nlp)
    shim = own_shim(EncoderLink(nlp, tagger.model).encoder)
    transitions = tagger.cfg["transitions"]
    if not (shim and shim.lora_rank and shim.name and transitions) or shim.name.endswith(SUFFIX):
        raise ValueError(
            "An adapter can be exported only from a trained spacy_container.Encoder.v1 with "
            "lora_rank above 0, whose `name` is a Hugging Face model or a folder."
        )
    base = load_pretrained(shim.name).module
    heads = {name: torch.tensor(array) for name, array in portable_heads(tagger.model).items()}
    # Shares, because counts overflow the file's half precision.
    heads["transitions"] = torch.nn.functional.normalize(torch.tensor(transitions), p=1, dim=1)
    factors = extract_factors(shim.module, base, shim.lora_rank)
    return Adapter(shim.name, hub_revision(shim.name), factors, heads)
