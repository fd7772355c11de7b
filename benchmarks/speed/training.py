"""Words a second in the loop of `spacy train`: our config, and the stock `ner` on one encoder."""

import io
import tempfile
from pathlib import Path

from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import load_config
from thinc.api import Config

from spacy_container.examples.corpus import write_corpus

from ..corpora import read_split
from ..tables import print_header, print_row
from ..timing import seconds
from .workloads import OUR_BASE, stock_config

SENTENCES = 320


def time_epoch(config: Config, paths: dict[str, str]) -> float:
    overrides = {"paths": paths, "training": {"max_epochs": 1}}
    nlp = init_nlp(config.merge(overrides))
    return seconds(lambda: train(nlp, stdout=io.StringIO()), 1)


def compare_training(root: Path) -> None:
    corpus = read_split(root, "wikigold", "train")[:SENTENCES]
    words = sum(len(example.words) for example in corpus)
    ours = load_config("configs/cpu.cfg", {"paths.encoder": OUR_BASE})
    exact = ours.merge({"components": {"transformer": {"model": {"full_precision": True}}}})
    configs = {"`configs/cpu.cfg`": ours, "The same in 32 bits": exact}
    print_header("One epoch of `spacy train`", "Words/s")
    with tempfile.TemporaryDirectory() as folder:
        paths = {"train": f"{folder}/train.spacy", "dev": f"{folder}/dev.spacy"}
        write_corpus(corpus, Path(paths["train"]), 1)
        write_corpus(corpus[:1], Path(paths["dev"]), 1)
        for name, config in {**configs, "Stock `ner`": stock_config(OUR_BASE)}.items():
            print_row(name, f"{words / time_epoch(config, paths):,.0f}")
