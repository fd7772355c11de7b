"""How long it takes to start, learn, tag, save and load, and whether memory stays flat."""

import argparse
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter

import spacy

from .corpora import read_split

REPEATS = 3
# spacy.blank() imports the module behind each factory entry point.
IMPORT_COST = """
import time, spacy, spacy_transformers
start = time.perf_counter()
import spacy_container.fewshot.component, spacy_container.dbpedia.component
print(time.perf_counter() - start)
"""


def seconds(work: Callable[[], object], repeats: int = REPEATS) -> float:
    times = []
    for _ in range(repeats):
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return median(times)


def peak_megabytes(who: int = resource.RUSAGE_SELF) -> float:
    scale = 1e6 if sys.platform == "darwin" else 1e3
    return resource.getrusage(who).ru_maxrss / scale


def report(work: str, result: str) -> None:
    print(f"| {work} | {result} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder laid out in docs/benchmarks.md")
    root = parser.parse_args().corpora
    train, test = (read_split(root, "politics", split) for split in ("train", "test"))
    texts = [example.text for example in test]
    print("| Work | Result |\n|---|---|")
    command = [sys.executable, "-c", IMPORT_COST]
    cost = median(float(subprocess.check_output(command)) for _ in range(REPEATS))
    report("Added to `spacy.blank()`, beyond spacy-transformers", f"{cost:.3f} s")

    nlp = spacy.blank("en")
    ner = nlp.add_pipe("container_ner")
    ner.add_examples(train[:1])

    def learn(examples: list) -> None:
        ner.clear_examples()
        ner.add_examples(examples)
        nlp(texts[0])

    def report_learning(examples: list, repeats: int) -> None:
        words = sum(len(example.words) for example in examples)
        taken = seconds(lambda: learn(examples), repeats)
        report(f"Learn from {len(examples)} sentences ({words:,} words)", f"{taken:.1f} s")

    report_learning(train[:50], REPEATS)
    words = sum(len(nlp.make_doc(text)) for text in texts[:100])
    taken = seconds(lambda: list(nlp.pipe(texts[:100])))
    report("`nlp.pipe` over sentences", f"{words / taken:,.0f} words/s")
    taken = seconds(lambda: [nlp(text) for text in texts[:100]])
    report("`nlp(text)`, a sentence at a time", f"{words / taken:,.0f} words/s")

    peaks = []
    for _ in range(3):
        with nlp.memory_zone():
            for _ in nlp.pipe(texts):
                pass
        peaks.append(f"{peak_megabytes():,.0f}")
    report(
        f"Peak memory after each of 3 passes over {len(texts)} sentences", f"{', '.join(peaks)} MB"
    )

    doc = nlp.make_doc(" ".join(texts * 2))
    taken = seconds(lambda: nlp(doc), 1)
    result = f"{len(doc) / taken:,.0f} words/s, peak {peak_megabytes():,.0f} MB"
    report(f"One text of {len(doc):,} words", result)

    with tempfile.TemporaryDirectory() as folder:
        report("`nlp.to_disk`", f"{seconds(lambda: nlp.to_disk(folder)):.1f} s")
        taken = seconds(lambda: spacy.load(folder)(texts[0]))
        report("`spacy.load` and tag a sentence", f"{taken:.1f} s")
    report_learning([*train, *test][:500], 1)


if __name__ == "__main__":
    main()
