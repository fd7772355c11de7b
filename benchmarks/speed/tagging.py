"""Words a second: ours, spaCy's stock transformer pipelines and GLiNER-small's architecture."""

import json
import subprocess
from collections import deque
from pathlib import Path

import spacy
from spacy.language import Language

from ..tables import print_header, print_row
from ..timing import seconds
from ..trials import Trials
from .workloads import BASELINE, OUR_BASE, few_examples, make_ours, make_stock, read_texts

BATCH_SIZES = {"sentences": (4, 16, 64), "documents": (1, 4)}
ONE_AT_A_TIME = 60


def pipe_seconds(nlp: Language, texts: list[str], size: int | None, repeats: int) -> float:
    return seconds(lambda: deque(nlp.pipe(texts, batch_size=size), 0), repeats)


def time_pipeline(nlp: Language, work: dict[str, list[str]], *, stock: bool) -> dict[str, float]:
    """A stock pipeline gets its best batch size. Ours keeps its default."""
    nlp("Warm up.")
    times = {
        name: min(pipe_seconds(nlp, work[name], size, 1) for size in sizes)
        if stock
        else pipe_seconds(nlp, work[name], None, 5)
        for name, sizes in BATCH_SIZES.items()
    }
    return times | {"calls": seconds(lambda: deque(map(nlp, work["calls"]), 0), 2 if stock else 5)}


def compare_tagging(root: Path, gliner_python: Path | None) -> float:
    """Print the table, and return the baseline's words a second on sentences."""
    work, examples, blank = read_texts(root), few_examples(root), spacy.blank("en")
    work["calls"] = work["sentences"][:ONE_AT_A_TIME]
    words = {name: sum(map(len, blank.pipe(texts))) for name, texts in work.items()}
    listener = Trials.on_encoder("en")
    listener.learn(examples)
    times = {
        "`container_ner`": time_pipeline(make_ours(examples), work, stock=False),
        "The same as a listener": time_pipeline(listener.nlp, work, stock=False),
        "Baseline": time_pipeline(make_stock(BASELINE, examples), work, stock=True),
        "Stock on our encoder": time_pipeline(make_stock(OUR_BASE, examples), work, stock=True),
    }
    if gliner_python:
        command = [gliner_python, Path(__file__).with_name("gliner_peer.py")]
        batched = json.dumps({name: work[name] for name in BATCH_SIZES})
        printed = subprocess.check_output(command, input=batched, text=True)
        times["GLiNER-small, random weights"] = json.loads(printed.splitlines()[-1])
    print_header("Words/s (our lead)", "Sentences", "1,000-word documents", "`nlp(sentence)`")
    ours = times["`container_ner`"]
    for name, row in times.items():
        leads = {x: "" if row is ours else f" ({row[x] / ours[x]:.1f}x)" for x in row}
        print_row(name, *(f"{words[x] / row[x]:,.0f}{leads[x]}" if x in row else "" for x in work))
    return words["sentences"] / times["Baseline"]["sentences"]
