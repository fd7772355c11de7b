import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
from typer.testing import CliRunner

from spacy_container.cli import cli

ROOT = Path(__file__).parent.parent
EXAMPLES = [
    "She took [ibuprofen](DRUG) for the pain in [Lyon](CITY).",
    "Doctors in [Leeds](CITY) prescribed [warfarin](DRUG) and [folic acid](DRUG).",
    "Nothing was prescribed at the last visit.",
]
TEXT = "Doctors in Leeds prescribed warfarin and folic acid."
FOUND = [("Leeds", "CITY"), ("warfarin", "DRUG"), ("folic acid", "DRUG")]
TEXTS = [TEXT, "", "She took warfarin in Lyon.", " \n", "Nothing was prescribed. " * 40 + TEXT]
LISTENER = {
    "@architectures": "spacy-transformers.TransformerListener.v1",
    "pooling": {"@layers": "reduce_mean.v1"},
}
WIRINGS = ["owned", "listener", "stock"]


def make_pipeline(encoder, wiring="owned", examples=EXAMPLES, **config):
    """A tagger that owns the encoder, or listens to ours or to spacy-transformers' own."""
    nlp = spacy.blank("en")
    tok2vec = {"name": encoder}
    if wiring != "owned":
        ours = {"@architectures": "spacy_container.Encoder.v1"} if wiring == "listener" else {}
        nlp.add_pipe("transformer", config={"model": {**ours, **tok2vec}})
        tok2vec = LISTENER
    ner = nlp.add_pipe("container_ner", config={"model": {"tok2vec": tok2vec}, **config})
    ner.add_examples(examples)
    return nlp, ner


def pairs(doc):
    return [(ent.text, ent.label_) for ent in doc.ents]


def assert_same_entities(docs, others, tolerance=2e-3):
    docs, others = list(docs), list(others)
    assert any(doc.ents for doc in docs)
    for doc, other in zip(docs, others, strict=True):
        spans = [[(e.start_char, e.end_char, e.label_) for e in d.ents] for d in (doc, other)]
        assert spans[0] == spans[1]
        scores = [[ent._.ner_score for ent in d.ents] for d in (doc, other)]
        assert scores[0] == pytest.approx(scores[1], abs=tolerance)


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def invoke(*args, stdin=None):
    """Run a `spacy container` command in this process."""
    return CliRunner().invoke(cli, [str(arg) for arg in args], stdin, catch_exceptions=False)


def run(*args, python=sys.executable, cwd=None, timeout=1200, **env):
    """Run Python in a new process, and return what it printed."""
    command = [str(arg) for arg in (python, *args)]
    result = subprocess.run(
        command, cwd=cwd, env={**os.environ, **env}, capture_output=True, text=True, timeout=timeout
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
