"""The `distill` workflow on MIT Restaurant: the student's speed and F1 beside its teacher's."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import spacy

from spacy_container.examples.corpus import write_corpus

from ..corpora import draw_supports, read_split
from ..tables import print_header, print_row
from .tagging import pipe_seconds
from .workloads import make_ours, read_texts

SET = "restaurant"


def compare_distilled(root: Path, baseline: float | None) -> None:
    """baseline: Its words a second on the sentences that are timed here too."""
    [support] = draw_supports(root, SET, "test", 5, 1)
    unlabelled = [example.text for example in read_split(root, SET, "train")]
    texts = read_texts(root)["sentences"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy("project.yml", folder)
        make_ours(support).to_disk(folder / "teacher")
        write_corpus(support, folder / "support.spacy", 1)
        write_corpus(read_split(root, SET, "test"), folder / "test.spacy", 1)
        (folder / "texts.txt").write_text("\n".join(unlabelled))
        variables = {"support": "support.spacy", "test": "test.spacy"}
        variables |= {"distill.teacher": "teacher", "distill.texts": "texts.txt"}
        options = [x for key, value in variables.items() for x in (f"--vars.{key}", value)]
        command = [sys.executable, "-m", "spacy", "project", "run", "distill", name, *options]
        subprocess.run(command, check=True, stdout=sys.stderr)

        print_header(f"Distilled on {len(unlabelled):,} sentences", "F1", "Words/s")
        for role, path in {"teacher": "teacher", "student": "training/student/model-last"}.items():
            nlp = spacy.load(folder / path)
            f1 = 100 * json.loads((folder / f"metrics/{role}.json").read_text())["ents_f"]
            speed = sum(map(len, nlp.pipe(texts))) / pipe_seconds(nlp, texts, None, 5)
            lead = f" ({speed / baseline:.0f}x the baseline)" if baseline else ""
            print_row(role.title(), f"{f1:.1f}", f"{speed:,.0f}{lead}")
