"""F1 against the number of training sentences, for both taggers with their default encoder."""

import random
from collections.abc import Sequence
from pathlib import Path

from spacy_container.examples.marked import MarkedText

from ..corpora import read_sentences
from ..speed.workloads import make_ours
from ..tables import print_header, print_row
from ..trials import blank_docs, score
from .runs import Task

SIZES = (25, 100, 400, 1600)
TEST_SENTENCES = 1600
# The rule of thumb in docs/supervised.md, up to the budget of the config.
WORDS_A_STEP, MIN_STEPS, MAX_STEPS = 40, 60, 500


def compare(folder: Path, train: Sequence[MarkedText], test: Sequence[MarkedText]) -> str:
    """Neither tagger sees a dev set, so the last step of training is the one that is scored."""
    words = sum(len(x.words) for x in train)
    steps = min(MAX_STEPS, max(MIN_STEPS, words // WORDS_A_STEP))
    task = Task.of(folder, train, train[:10])
    config = task.config("bbc", {"training.max_steps": steps})
    pipelines = make_ours(list(train)), task.trained("bbc", config, "model-last")
    scores = [
        score(list(x.pipe(blank_docs(x.vocab, test), batch_size=64)), test) for x in pipelines
    ]
    return " / ".join(f"{x.f1:.1f}" for x in scores)


def report_curve(root: Path, names: Sequence[str], split: str, output: Path) -> None:
    print_header("`container_ner` / `bilstm_crf_ner`", *(f"{size:,} sentences" for size in SIZES))
    for name in names:
        pool, test = read_sentences(root, name, "train"), read_sentences(root, name, split)
        random.Random(0).shuffle(pool)
        cells = (
            compare(output / f"{name}-{size}", pool[:size], test[:TEST_SENTENCES])
            if size <= len(pool)
            else ""
            for size in SIZES
        )
        print_row(name, *cells)
