"""Train each tagger once, by `spacy train` on the project's configs, and keep it in a folder."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import spacy
from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import load_config
from thinc.api import Config

from spacy_container.examples.corpus import write_corpus
from spacy_container.examples.marked import MarkedText

from ..speed.workloads import OUR_BASE, stock_config

CONFIGS = Path(__file__).parents[2] / "configs"


class Task(NamedTuple):
    """A folder for a corpus and for what is trained on it."""

    folder: Path

    @classmethod
    def of(cls, folder: Path, train: Sequence[MarkedText], dev: Sequence[MarkedText]) -> "Task":
        for name, texts in {"train": train, "dev": dev}.items():
            if not (folder / f"{name}.spacy").exists():
                write_corpus(texts, folder / f"{name}.spacy", join=1)
        return cls(folder)

    def config(self, name: str, overrides: dict[str, Any]) -> Config:
        """One of the project's configs, on this corpus with its own tokens."""
        overrides = dict(overrides)
        for split in ("train", "dev"):
            overrides[f"paths.{split}"] = str(self.folder / f"{split}.spacy")
            overrides[f"corpora.{split}.gold_preproc"] = True
        return load_config(CONFIGS / f"{name}.cfg", overrides)

    def trained(self, name: str, config: Config, checkpoint: str = "model-best") -> Language:
        """The result of an earlier run of that name, or of a new one."""
        output = self.folder / name
        if not (output / "done").exists():
            output.mkdir(exist_ok=True)
            with redirect_stdout(sys.stderr):
                train(init_nlp(config), output, stdout=sys.stderr)
            (output / "done").touch()
        return spacy.load(output / checkpoint)


def with_stock_ner(config: Config) -> Config:
    """The same encoder and training, with the `ner` that `spacy init config --gpu` writes."""
    config = config.copy()
    del config["components"]["bilstm_crf_ner"]
    config["components"]["ner"] = stock_config(OUR_BASE)["components"]["ner"]
    config["nlp"]["pipeline"] = ["transformer", "ner", "doc_cleaner"]
    return config
