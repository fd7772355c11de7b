"""The seven sets of the few-shot benchmark, and two more for the multilingual model."""

import random
from pathlib import Path

import spacy

from spacy_container.examples.marked import MarkedText
from spacy_container.examples.reader import read_examples

CROSSNER = ("ai", "literature", "music", "politics", "science")
MIT = {"movie": "mit-movie/eng", "restaurant": "mit-restaurant/restaurant"}
SETS = (*CROSSNER, *MIT)
UNIVERSAL = {"da": "universal-ner/da_ddt-ud", "zh": "universal-ner/zh_gsdsimp-ud"}
# The MIT sets have no dev split, so this many training sentences are set aside as one.
MIT_DEV_SIZE = 1000


def read_corpus(path: Path) -> list[MarkedText]:
    """Read a file as published, or its gzipped copy."""
    return read_examples(spacy.blank("en"), path if path.exists() else Path(f"{path}.gz"))


def read_set(root: Path, name: str, split: str) -> tuple[list[MarkedText], list[MarkedText]]:
    """The sentences to draw examples from, and those of the "dev" or "test" split."""
    if name in CROSSNER:
        folder = root / "crossner" / name
        return read_corpus(folder / "train.txt"), read_corpus(folder / f"{split}.txt")
    if name in UNIVERSAL:
        train, held_out = (root / f"{UNIVERSAL[name]}-{part}.iob2" for part in ("train", split))
        return read_corpus(train), read_corpus(held_out)
    train = read_corpus(root / f"{MIT[name]}train.bio")
    random.Random(0).shuffle(train)
    dev, train = train[:MIT_DEV_SIZE], train[MIT_DEV_SIZE:]
    return train, dev if split == "dev" else read_corpus(root / f"{MIT[name]}test.bio")
