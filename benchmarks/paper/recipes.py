"""Each compared system is a way to train the encoder and a `method` of the tagger."""

from pathlib import Path
from typing import Any, NamedTuple

from spacy.cli.train import train
from spacy.util import load_config

from spacy_container.examples.corpus import write_corpus

from .tasks import Task

OBJECTIVE = "components.container_ner.objective"
POINTS = {"components.container_ner.model.width": 256}


class Recipe(NamedTuple):
    """A config and overrides for `spacy train`, and each system's name and `method`.

    is_ablation: It is scored on one setting only.
    """

    config: str
    overrides: dict[str, Any]
    systems: dict[str, str]
    is_ablation: bool = False


RECIPES = {
    "default": Recipe(
        "configs/cpu.cfg",
        {
            "components.transformer.model.lora_rank": 16,
            "training.optimizer.learn_rate.initial_rate": 0.0012,
        },
        {"Our default method": "fitted"},
    ),
    "paper": Recipe(
        "configs/paper.cfg", {}, {"CONTaiNER": "nearest", "CONTaiNER with Viterbi": "viterbi"}
    ),
    "classifier": Recipe(
        "configs/paper.cfg",
        {f"{OBJECTIVE}.contrastive": 0.0, f"{OBJECTIVE}.label": 1.0},
        {"Proto": "prototype", "NNShot": "nearest", "StructShot": "viterbi"},
        is_ablation=True,
    ),
    **{
        distance: Recipe(
            "configs/paper.cfg",
            {**POINTS, f"{OBJECTIVE}.distance": distance},
            {f"Points, {distance}": "nearest"},
            is_ablation=True,
        )
        for distance in ("cosine", "euclidean")
    },
}


def train_encoder(task: Task, recipe: Recipe, encoder: str, sentences: int, output: Path) -> None:
    """One pass over the start of the task's source corpus. The last step is kept."""
    source = task.source[:sentences]
    paths = {"paths.train": output / "train.spacy", "paths.dev": output / "dev.spacy"}
    write_corpus(source, paths["paths.train"], 1)
    # `spacy train` insists on a dev set, though no choice is made by it.
    write_corpus(source[:1], paths["paths.dev"], 1)
    batcher = load_config(recipe.config)["training"]["batcher"]
    steps = max(1, len(source) // batcher.get("batcher", batcher)["size"])
    overrides = {"paths.encoder": encoder, "training.max_steps": steps, **recipe.overrides}
    overrides |= {key: str(path) for key, path in paths.items()}
    train(recipe.config, output, overrides=overrides | {"paths.support": str(paths["paths.dev"])})
