"""Installs outside the checkout, and the whole workflow on the default encoder."""

import json
import sys
from statistics import mean

import pytest

from spacy_container.pretraining.pairs import read_pairs

from .util import ROOT, code_blocks, run

QUICK_START = code_blocks("README.md", "python")[0]
PIP_INSTALL = ("-m", "pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt")


def test_a_blank_pipeline_finds_the_factory_and_loads_no_model_code(tmp_path):
    script = """
import sys, spacy
ner = spacy.blank("en").add_pipe("container_ner")
print(type(ner).__name__, "transformers.modeling_utils" in sys.modules)
"""
    assert run("-c", script, cwd=tmp_path) == "ContainerNER False\n"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The last commit, fetched as a user would."""
    folder = tmp_path_factory.mktemp("clone") / "project"
    run("-m", "spacy", "project", "clone", ".", folder, "--repo", ROOT.as_uri())
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run("-m", "build", clone, "--outdir", folder)
    return next(folder.glob("*.whl"))


def install(folder, *requirements):
    run("-m", "venv", folder / "venv")
    python = folder / "venv" / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    run(*PIP_INSTALL, *requirements, python=python)
    return python


@pytest.mark.full
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_quick_start_runs_from_an_install(source, wheel, tmp_path):
    python = install(tmp_path, wheel if source == "wheel" else f"git+{ROOT.as_uri()}")
    lines = run("-c", QUICK_START, python=python, cwd=tmp_path).splitlines()
    assert [line.split()[:2] for line in lines] == [["Madrid", "CITY"], ["naproxen", "DRUG"]]


@pytest.mark.full
def test_the_workflow_makes_a_wheel_that_tags_offline(clone, wheel, tmp_path):
    run("-m", "spacy", "project", "run", "all", clone)
    assert json.loads((clone / "metrics/test.json").read_text())["ents_f"] > 0.6
    python = install(tmp_path, wheel, *clone.glob("packages/*/dist/*.whl"))
    script = "import spacy; print(spacy.load('en_garden')('Snails ate the tulips.').ents)"
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    assert run("-c", script, python=python, cwd=tmp_path, **offline) == "(Snails, tulips)\n"


@pytest.mark.full
def test_the_supervised_workflow(clone):
    run("-m", "spacy", "project", "run", "bbcd", clone)
    assert json.loads((clone / "metrics/bbcd.json").read_text())["ents_f"] > 0.8
    pairs = read_pairs([clone / "corpus/pairs.jsonl"])
    shared = [len({*x.text.split()} & {*x.paraphrase.split()}) / len(x.text.split()) for x in pairs]
    assert len(pairs) == 40 and 0.5 < mean(shared) < 1
