"""How starting, learning, loading and tagging grow with the examples and the text."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import spacy
from spacy.language import Language

from ..corpora import read_split
from ..tables import print_header, print_row
from ..timing import REPEATS, seconds, watching_memory
from .tagging import pipe_seconds
from .workloads import (
    BASELINE,
    describe,
    few_examples,
    make_ours,
    make_stock,
    many_examples,
    read_texts,
)

# spacy.blank() imports the module behind each factory entry point.
IMPORT_COST = """
import time, spacy, spacy_transformers
start = time.perf_counter()
import spacy_container.fewshot.component, spacy_container.dbpedia.component
print(time.perf_counter() - start)
"""


def time_long_texts(root: Path, nlp: Language) -> None:
    text = " ".join(x.text for split in ("train", "test") for x in read_split(root, "gum", split))
    for size in (100_000, 1_000_000):
        long = (text * (1 + size // len(text)))[:size]
        with watching_memory() as samples:
            taken = seconds(lambda: nlp(long), 1)  # noqa: B023
        result = f"{taken:.1f} s, {max(samples) - samples[0]:,.0f} MB above the loaded model"
        print_row(f"One text of {size:,} characters", result)


def time_learning(root: Path, nlp: Language, sentence: str) -> None:
    ner = nlp.get_pipe("container_ner")
    pool = [x for split in ("train", "dev") for x in read_split(root, "politics", split)]

    def learn(examples: list, *, anew: bool) -> None:
        if anew:
            ner.clear_examples()
        ner.add_examples(examples)
        nlp(sentence)

    for size in (50, 200):
        words = sum(len(example.words) for example in pool[:size])
        taken = seconds(lambda: learn(pool[:size], anew=True))  # noqa: B023
        print_row(f"Learn from {size} sentences ({words:,} words) and tag", f"{taken:.2f} s")
    more = iter(pool[200:])
    taken = seconds(lambda: learn([next(more)], anew=False))
    print_row("Add one example to those 200 and tag", f"{taken:.2f} s")


def time_loading(nlp: Language, sentence: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        nlp.to_disk(folder)
        return seconds(lambda: spacy.load(folder)(sentence))


def measure_scaling(root: Path) -> None:
    print_header("Work", "Result")
    command = [sys.executable, "-c", IMPORT_COST]
    cost = median(float(subprocess.check_output(command)) for _ in range(REPEATS))
    print_row("Added to `spacy.blank()`, beyond spacy-transformers", f"{cost:.3f} s")

    texts, few, many = read_texts(root)["sentences"], few_examples(root), many_examples(root, 2000)
    small = make_ours(few)
    time_long_texts(root, small)
    large = make_ours(many)
    # In turns, so that a change in the machine's load falls on both.
    pairs = [[pipe_seconds(nlp, texts, None, 1) for nlp in (large, small)] for _ in range(7)]
    ratio = median(one / other for one, other in pairs)
    print_row(f"Time to tag with {describe(many)}, against {describe(few)}", f"{ratio - 1:+.0%}")
    ours, stock = (time_loading(x, texts[0]) for x in (large, make_stock(BASELINE, few)))
    print_row("Load that pipeline and tag a sentence", f"{ours:.2f} s (baseline {stock:.2f} s)")
    time_learning(root, small, texts[0])
