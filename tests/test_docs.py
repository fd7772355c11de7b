"""The code in the README and the docs, on the default model."""

import shutil

import pytest
import spacy

from spacy_container.dbpedia.building import build_index

from .test_default_model import FOUND, UNSEEN
from .util import EXAMPLES, ROOT, code_blocks, invoke, pairs, run


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_python(page, capsys):
    exec("\n".join(code_blocks(page, "python")), {})
    return capsys.readouterr().out


def run_commands(page):
    prefix, lines = "python -m spacy container ", "".join(code_blocks(page, "sh")).splitlines()
    results = [invoke(*x.removeprefix(prefix).split()) for x in lines if x.startswith(prefix)]
    assert {result.exit_code for result in results} == {0}
    return "".join(result.stdout for result in results)


def test_the_readme(tmp_path, capsys):
    assert "naproxen DRUG" in run_python("README.md", capsys)
    (tmp_path / "tagger.cfg").write_text(code_blocks("README.md", "ini")[0])
    (tmp_path / "examples.txt").write_text("\n".join(EXAMPLES))
    (tmp_path / "texts.txt").write_text(UNSEEN)
    shutil.rmtree("my_tagger")
    run("-m", "spacy", "assemble", "tagger.cfg", "my_tagger")
    assert pairs(spacy.load("my_tagger")(UNSEEN)) == FOUND
    assert "[naproxen](DRUG)" in run_commands("README.md")


def test_the_component_page(capsys):
    assert run_python("docs/component.md", capsys).endswith("\n1.0 1.0\n")


def test_the_corrector_page(tmp_path, capsys):
    build_index([ROOT / "assets/dbpedia/sample.ttl"], tmp_path / "sample.db", progress=False)
    printed = run_python("docs/corrector.md", capsys)
    assert "tulips PLANT http://dbpedia.org/resource/Tulip" in printed


def test_the_supervised_page(capsys):
    assert "('Oslo', 'PORT', " in run_python("docs/supervised.md", capsys)


def test_the_tutorial(tmp_path, capsys):
    shutil.copytree(ROOT / "assets/workshop", tmp_path, dirs_exist_ok=True)
    printed = run_commands("docs/tutorial.md")
    assert "the surest first):\n  Found “chain” as PART" in printed
    assert "Learned BRAND, FAULT, PART from 22 examples" in printed
    assert len((tmp_path / "next.txt").read_text().splitlines()) == 10
    assert "1001 [('Headset', 'PART'), ('play', 'FAULT')" in run_python("docs/tutorial.md", capsys)
