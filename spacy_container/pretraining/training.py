"""Tune an encoder so that a sentence and its paraphrase come close, and others stay apart."""

import copy
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import spacy
import torch
from spacy.language import Language
from spacy.util import fix_random_seed, minibatch
from thinc.api import Adam
from torch import Tensor
from tqdm import tqdm

from ..boundaries import MAX_WORDS
from ..encoder.adapter import default_adapter
from ..encoder.layout import lay_out
from ..encoder.loading import list_saved, load_pretrained
from ..encoder.shim import EncoderShim
from ..saving.replacing import check_replaceable, replacing
from .contrast import Contrast, follow
from .pairs import Pair

# A pair is meant to be a sentence. Of a longer text, the start stands for all.
MAX_CHARACTERS = 10 * MAX_WORDS


@dataclass(frozen=True)
class Recipe:
    """docs/supervised.md explains each setting."""

    epochs: int
    batch_size: int
    learn_rate: float
    lora_rank: int
    width: int
    queue_size: int
    temperature: float
    momentum: float
    seed: int

    def __post_init__(self) -> None:
        if not (self.learn_rate > 0 and self.temperature > 0):
            raise ValueError("The learning rate and the temperature must be above 0.")


def pretrain(
    pairs: Sequence[Pair], output: Path, encoder: str | None, lang: str, recipe: Recipe
) -> list[float]:
    """Write the tuned query encoder to a folder, and return each epoch's mean loss."""
    check_replaceable(output, "an earlier pretrained encoder", list_saved)
    owners = {text: i for i, text in enumerate(dict.fromkeys(pair.text for pair in pairs))}
    if len(owners) < 2:
        raise ValueError(f"Pretraining needs at least 2 different texts, but got {len(owners)}.")
    fix_random_seed(recipe.seed)
    nlp, start = spacy.blank(lang), load_pretrained(encoder or str(default_adapter(lang)))
    # The key encoder changes at each step, too often to be worth rounding to 8 bits.
    query, key = EncoderShim(lora_rank=recipe.lora_rank), EncoderShim(full_precision=True)
    key.adopt(copy.deepcopy(start.module), start.tokenizer.backend_tokenizer)
    query.adopt(start.module, start.tokenizer.backend_tokenizer)
    sizes = start.module.config.hidden_size, recipe.width, recipe.queue_size
    contrast = Contrast(*sizes, recipe.temperature).to(start.module.device)
    encoder_steps = Adam(recipe.learn_rate, use_averages=False)
    mlp_steps = torch.optim.Adam(contrast.query.parameters(), recipe.learn_rate)
    losses = []
    with tqdm(desc="Pretraining", total=recipe.epochs * len(pairs), unit=" pairs") as bar:
        for _ in range(recipe.epochs):
            total = 0.0
            for batch in minibatch(random.sample(pairs, len(pairs)), recipe.batch_size):
                loss = contrast(
                    _embed(nlp, query, [pair.text for pair in batch], is_train=True),
                    _embed(nlp, key, [pair.paraphrase for pair in batch], is_train=False),
                    contrast.owners.new_tensor([owners[pair.text] for pair in batch]),
                )
                loss.backward()
                query.finish_update(encoder_steps)
                mlp_steps.step()
                mlp_steps.zero_grad()
                follow(key.module, query.module, recipe.momentum)
                follow(contrast.key, contrast.query, recipe.momentum)
                total += loss.item() * len(batch)
                bar.update(len(batch))
            losses.append(total / len(pairs))
    with replacing(output) as folder:
        start.save(folder)
    return losses


def _embed(nlp: Language, shim: EncoderShim, texts: Sequence[str], *, is_train: bool) -> Tensor:
    """The mean of each text's word pieces in the top layer, split as a tagger will split them."""
    with nlp.memory_zone():
        docs = [nlp.make_doc(text.strip()[:MAX_CHARACTERS]) for text in texts]
        layout = lay_out(docs, shim.splitter, shim.window_size)
    top = shim.encode(layout.ids, layout.windows, is_train)[-1]
    rows = top.tensor_split(layout.offsets[layout.edges[1:-1]].tolist())
    return torch.stack([x.sum(0) / max(1, len(x)) for x in rows])
