"""Words a second of the ablation's trained pipelines, which differ only above the encoder."""

from collections import deque
from functools import partial
from pathlib import Path
from statistics import median

import spacy
from spacy.language import Language

from ..speed.tagging import ONE_AT_A_TIME
from ..speed.workloads import read_texts
from ..tables import print_header, print_row
from ..timing import seconds
from .ablation import SYSTEMS, load_task, train_systems

ROUNDS = 9


def tag(nlp: Language, name: str, texts: list[str]) -> None:
    deque(map(nlp, texts) if name == "calls" else nlp.pipe(texts), 0)


def report_speed(root: Path, output: Path) -> None:
    work = read_texts(root)
    work["calls"] = work["sentences"][:ONE_AT_A_TIME]
    pipelines = dict(
        zip(SYSTEMS, train_systems(load_task(root, "wikigold", output), 0), strict=True)
    )
    rates: dict[str, list[str]] = {system: [] for system in (*SYSTEMS[:2], SYSTEMS[-1])}
    for name, texts in work.items():
        words = sum(map(len, spacy.blank("en").pipe(texts)))
        # In turns, so that a slow spell of the machine falls on all.
        runs = [partial(tag, pipelines[system], name, texts) for system in rates]
        rounds = [[seconds(run, 1) for run in runs] for _ in range(ROUNDS)]
        for cells, times in zip(rates.values(), zip(*rounds, strict=True), strict=True):
            cells.append(f"{words / median(times):,.0f}")
    print_header("Words/s", "Sentences", "1,000-word documents", "`nlp(sentence)`")
    for system, cells in rates.items():
        print_row(system, *cells)
