"""Write examples as a `.spacy` corpus."""

import random
from collections.abc import Sequence
from pathlib import Path

import spacy
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from .marked import AlignmentMode, MarkedText, join_texts
from .reader import read_examples


def read_slice(
    sources: Sequence[Path], lang: str, skip: int, limit: int, alignment_mode: AlignmentMode
) -> list[MarkedText]:
    """Read files of examples, and the files in folders.

    skip, limit: Take a slice of a fixed shuffle, so that slices of one file do not overlap.
    """
    examples = read_examples(spacy.blank(lang), sources, alignment_mode=alignment_mode)
    if skip or limit:
        random.Random(0).shuffle(examples)
        examples = examples[skip : skip + limit if limit else None]
    if not examples:
        raise ValueError(f"There are no examples to convert in {', '.join(map(str, sources))}.")
    return examples


def write_corpus(examples: Sequence[MarkedText], output: Path, join: int) -> int:
    """Write each `join` consecutive examples as one doc, and return the number of docs."""
    if join > 1:
        examples = [join_texts(examples[i : i + join]) for i in range(0, len(examples), join)]
    vocab = Vocab()
    docs = DocBin(["ENT_IOB", "ENT_TYPE"], docs=(x.to_doc(vocab) for x in examples))
    output.parent.mkdir(parents=True, exist_ok=True)
    docs.to_disk(output)
    return len(examples)
