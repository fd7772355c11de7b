"""Whole pipelines on disk: learn one from a file of examples, or export a trained one's adapter."""

from collections.abc import Sequence
from pathlib import Path

import spacy
import torch
from spacy.language import Language
from tqdm import tqdm

from ..encoder.adapter import SUFFIX, Adapter, extract_factors
from ..encoder.link import EncoderLink, own_shim
from ..encoder.loading import hub_revision, load_pretrained
from ..examples.limits import MAX_LABELS, check_limit
from ..examples.marked import AlignmentMode
from ..examples.reader import read_examples
from ..examples.sampling import count_labels
from .component import ContainerNER
from .model import portable_heads

# Examples are added in about this many steps, so that a progress bar can move.
STEPS = 40
MIN_STEP = 100


def find_tagger(nlp: Language) -> ContainerNER:
    taggers = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, ContainerNER)]
    if len(taggers) != 1:
        raise ValueError(
            f"Expected one container_ner in the pipeline, but it has {nlp.pipe_names}."
        )
    return taggers[0]


def open_pipeline(
    examples: Sequence[Path], model: str | None, lang: str, alignment_mode: AlignmentMode
) -> Language:
    """A saved pipeline or a new one, with the examples in place of any that it had."""
    nlp = spacy.blank(lang) if model is None else spacy.load(model)
    if model is None:
        nlp.add_pipe("container_ner")
    if examples:
        marked = read_examples(nlp, examples, alignment_mode=alignment_mode, limited=True)
        if not (labels := count_labels(marked)):
            names = ", ".join(map(str, examples))
            raise ValueError(f"No entity is marked in {names}. Mark one as in [aspirin](DRUG).")
        check_limit(len(labels), MAX_LABELS, "labels")
        tagger = find_tagger(nlp)
        tagger.clear_examples()
        # Those scores were for other labels.
        nlp.meta.pop("performance", None)
        size = max(MIN_STEP, len(marked) // STEPS)
        with tqdm(desc="Learning", total=len(marked), unit=" examples") as bar:
            for start in range(0, len(marked), size):
                tagger.add_examples(batch := marked[start : start + size])
                bar.update(len(batch))
    return nlp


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
