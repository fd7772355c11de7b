"""The seven sets of the few-shot benchmark, and the further sets that show a gain is general."""

import random
from functools import cache
from pathlib import Path

import spacy

from spacy_container.examples.columns import read_columns, split_rows
from spacy_container.examples.files import open_file
from spacy_container.examples.labels import plain_words
from spacy_container.examples.marked import MarkedText, join_texts
from spacy_container.examples.reader import read_examples
from spacy_container.examples.sampling import draw_shots

CROSSNER = ("ai", "literature", "music", "politics", "science")
SETS = (*CROSSNER, "movie", "restaurant")
FURTHER = ("wnut", "gum", "wikigold", "bc5cdr")
MULTILINGUAL = ("de", "da", "zh")
SPLITS = ("train", "dev", "test")
# Each set's files, in the order of SPLITS.
FILES = {
    **{name: [f"crossner/{name}/{split}.txt" for split in SPLITS] for name in CROSSNER},
    "movie": ["mit-movie/engtrain.bio", None, "mit-movie/engtest.bio"],
    "restaurant": ["mit-restaurant/restauranttrain.bio", None, "mit-restaurant/restauranttest.bio"],
    "wnut": [
        f"wnut17/{name}"
        for name in ("wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated")
    ],
    "gum": ["gum/gum-train.conll", None, "gum/gum-test.conll"],
    "bc5cdr": [f"bc5cdr/{name}.tsv" for name in ("train", "devel", "test")],
    "da": [f"universal-ner/da_ddt-ud-{split}.iob2" for split in SPLITS],
    "zh": [f"universal-ner/zh_gsdsimp-ud-{split}.iob2" for split in SPLITS],
}
# A set with no dev split has this many training sentences set aside as one.
DEV_SIZE = 1000
# WikiGold's documents and the German sentences come unsplit, and are dealt out in this order.
DEAL = ("train", "test", "dev", "train", "test")
# The labels whose names are shortened or run together. A description is never more than the name.
SPELT_OUT = {
    "academicjournal": "academic journal",
    "astronomicalobject": "astronomical object",
    "chemicalcompound": "chemical compound",
    "chemicalelement": "chemical element",
    "literarygenre": "literary genre",
    "musicalartist": "musical artist",
    "musicalinstrument": "musical instrument",
    "musicgenre": "music genre",
    "politicalparty": "political party",
    "programlang": "programming language",
    "misc": "miscellaneous",
    "per": "person",
    "loc": "location",
    "org": "organisation",
}


def in_plain_words(label: str) -> str:
    return SPELT_OUT.get(label.lower(), " ".join(plain_words(label)))


def read_text(path: Path) -> str:
    """Read a file as published, or its gzipped copy."""
    with open_file(path if path.exists() else Path(f"{path}.gz")) as file:
        return file.read().decode()


def read_corpus(path: Path) -> list[MarkedText]:
    return [x for document in _read_documents(path) for x in document]


def read_documents(root: Path, name: str, split: str) -> list[list[MarkedText]]:
    """A split's sentences by document. Only WikiGold has documents of more than one."""
    if name == "wikigold":
        return _deal(_read_documents(root / "wikigold/wikigold.conll.txt"), split)
    return [[sentence] for sentence in read_split(root, name, split)]


def read_sentences(root: Path, name: str, split: str) -> list[MarkedText]:
    return [x for document in read_documents(root, name, split) for x in document]


def read_split(root: Path, name: str, split: str) -> list[MarkedText]:
    """A split's sentences. WikiGold's dev and test splits are whole documents."""
    if name == "wikigold" and split == "train":
        return read_sentences(root, name, split)
    if name == "wikigold":
        return [*map(join_texts, read_documents(root, name, split))]
    if name == "de":
        return _deal(read_corpus(root / "universal-ner/de_pud-ud-test.iob2"), split)
    train, dev, _ = FILES[name]
    if dev or split == "test":
        return read_corpus(root / FILES[name][SPLITS.index(split)])
    sentences = read_corpus(root / train)
    random.Random(0).shuffle(sentences)
    return sentences[:DEV_SIZE] if split == "dev" else sentences[DEV_SIZE:]


def draw_supports(root: Path, name: str, split: str, shots: int, draws: int) -> list[list]:
    """Draws from the training split, or the published support sets that go with a test split."""
    if name in ("wnut", "gum") and split == "test" and shots in (1, 5):
        folder = root / f"support-sets/samples-{name}-{shots}shot"
        return [read_corpus(folder / f"{i}.txt") for i in range(10)]
    train = read_split(root, name, "train")
    return [draw_shots(train, shots, seed) for seed in range(draws)]


@cache
def _read_documents(path: Path) -> list[list[MarkedText]]:
    lines = (part.split("\n") for part in ("\n" + read_text(path)).split("\n-DOCSTART- O"))
    documents = [[x for _, x in read_columns(split_rows(part))] for part in lines]
    return [read_examples(spacy.blank("xx"), x) for x in documents if x]


def _deal(items: list, split: str) -> list:
    return [item for i, item in enumerate(items) if DEAL[i % len(DEAL)] == split]
