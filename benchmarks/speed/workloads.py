"""The texts that are timed, and the pipelines that tag them."""

from dataclasses import replace
from pathlib import Path

import spacy
from spacy.cli.init_config import init_config
from spacy.language import Language
from spacy.training import Example
from spacy.util import load_model_from_config
from thinc.api import Config

from spacy_container.examples.marked import MarkedText
from spacy_container.examples.sampling import count_labels

from ..corpora import SETS, read_split

BASELINE = "FacebookAI/roberta-base"
OUR_BASE = "distilbert/distilroberta-base"
DOCUMENT_WORDS = 1000
DOCUMENTS = 4


def read_texts(root: Path) -> dict[str, list[str]]:
    """The same words of Wikipedia articles, as sentences and as documents."""
    sentences, documents, words = [], [""], 0
    for example in read_split(root, "wikigold", "train"):
        if words >= DOCUMENT_WORDS * len(documents):
            if len(documents) == DOCUMENTS:
                break
            documents.append("")
        sentences.append(example.text)
        documents[-1] += f"{example.text} "
        words += len(example.words)
    return {"sentences": sentences, "documents": documents}


def few_examples(root: Path) -> list[MarkedText]:
    """20 sentences with WikiGold's four labels."""
    return read_split(root, "wikigold", "train")[::-30][:20]


def many_examples(root: Path, size: int) -> list[MarkedText]:
    """Sentences of nine sets in turn, each set's labels kept apart: about 100 of them."""
    pools = []
    for name in (*SETS, "wnut", "gum"):
        texts = [x for split in ("train", "dev") for x in read_split(root, name, split)]
        spans = (tuple((a, b, f"{name}-{label}") for a, b, label in x.token_spans) for x in texts)
        pools += [
            (i, replace(x, token_spans=y))
            for i, (x, y) in enumerate(zip(texts, spans, strict=True))
        ]
    return [example for _, example in sorted(pools, key=lambda pair: pair[0])[:size]]


def describe(examples: list[MarkedText]) -> str:
    return f"{len(count_labels(examples))} labels and {len(examples):,} examples"


def make_ours(examples: list[MarkedText]) -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe("container_ner").add_examples(examples)
    nlp("Fit the head.")
    return nlp


def stock_config(encoder: str) -> Config:
    """What `spacy init config --pipeline ner --gpu` writes."""
    config = init_config(lang="en", pipeline=["ner"], optimize="efficiency", gpu=True)
    config["components"]["transformer"]["model"]["name"] = encoder
    return config


def make_stock(encoder: str, examples: list[MarkedText]) -> Language:
    """A pretrained `transformer` and an untrained `ner`."""
    nlp = load_model_from_config(stock_config(encoder), auto_fill=True)
    docs = [example.to_doc(nlp.vocab) for example in examples]
    nlp.initialize(lambda: [Example(nlp.make_doc(doc.text), doc) for doc in docs])
    return nlp
