"""Write examples as a `.spacy` corpus."""

import random
from pathlib import Path

import spacy
from spacy.tokens import DocBin

from .reader import read_examples


def write_corpus(source: Path, output: Path, lang: str, skip: int = 0, limit: int = 0) -> int:
    """Convert a file of examples, and return the number of docs written.

    skip, limit: Take a slice of a fixed shuffle, so that slices of one file do not overlap.
    """
    if output.suffix != ".spacy":
        raise ValueError(f"The output must end in .spacy for spaCy to read it, but is {output}.")
    nlp = spacy.blank(lang)
    examples = read_examples(nlp, source)
    if skip or limit:
        random.Random(0).shuffle(examples)
        examples = examples[skip : skip + limit if limit else None]
    if not examples:
        raise ValueError(f"There are no examples to convert in {source}.")
    docs = DocBin(["ENT_IOB", "ENT_TYPE"], docs=(x.to_doc(nlp.vocab) for x in examples))
    output.parent.mkdir(parents=True, exist_ok=True)
    docs.to_disk(output)
    return len(examples)
