from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

from .util import EXAMPLES, FOUND, TEXT, invoke, pairs


@pytest.fixture
def source(owned, tmp_path):
    """A saved pipeline with other labels than those in examples.txt."""
    nlp, ner = owned
    ner.clear_examples()
    ner.add_examples(["[Doctors](JOB) left."])
    nlp.to_disk(tmp_path / "source")
    (tmp_path / "examples.txt").write_text("\n".join(EXAMPLES))
    return [tmp_path / "examples.txt", "--model", tmp_path / "source"]


def test_slices_of_a_converted_file_do_not_overlap(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(f"[n{i}](X) here" for i in range(10)))
    texts = []
    for options in (["--limit", 3], ["--skip", 3]):
        invoke("convert", tmp_path / "a.txt", "--output", tmp_path / "a.spacy", *options)
        docs = DocBin().from_disk(tmp_path / "a.spacy").get_docs(spacy.Vocab())
        texts.append([pair for doc in docs for pair in pairs(doc)])
    assert len(texts[0]) == 3
    assert sorted(texts[0] + texts[1]) == [(f"n{i}", "X") for i in range(10)]


def test_learn_replaces_labels_and_an_earlier_pipeline(source, tmp_path):
    assert invoke("learn", *source, "--output", tmp_path / "source").exit_code == 0
    assert pairs(spacy.load(tmp_path / "source")(TEXT)) == FOUND
    assert sorted(path.name for path in tmp_path.iterdir()) == ["examples.txt", "source"]


def test_learn_spares_other_files(source, tmp_path):
    (tmp_path / "source" / "notes.txt").write_text("Mine")
    result = invoke("learn", *source, "--output", tmp_path / "source")
    assert (result.exit_code, (tmp_path / "source" / "notes.txt").read_text()) == (1, "Mine")
    assert "notes.txt, which is not part of a pipeline" in result.stderr


@pytest.mark.parametrize(("text", "message"), [("[a](X", "line 1"), ("a b", "No entity")])
def test_learn_reports_bad_examples_and_writes_nothing(source, tmp_path, text, message):
    source[0].write_text(text)
    result = invoke("learn", *source, "--output", tmp_path / "new")
    assert (result.exit_code, (tmp_path / "new").exists()) == (1, False)
    assert message in result.stderr


def test_an_untrained_pipeline_has_no_adapter(source, tmp_path):
    result = invoke("export-adapter", source[2], "--output", tmp_path / "a.safetensors")
    assert result.exit_code == 1
    assert "only from a trained" in result.stderr


def test_convert_joins_examples_and_splits_labels_by_dbpedia(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text("[Berlin](LOC) won.\n[Charles Darwin](PER) left.")
    (tmp_path / "in/b.txt").write_text("[Microsoft](PER) and [Erewhon](LOC)")
    invoke("index", Path(__file__).parent / "dbpedia/graph.ttl", "--output", tmp_path / "db")
    options = ["--join", 2, "--subtypes", tmp_path / "db", "--output", tmp_path / "a.spacy"]
    invoke("convert", tmp_path / "in", *options)
    assert list(map(pairs, DocBin().from_disk(tmp_path / "a.spacy").get_docs(spacy.Vocab()))) == [
        [("Berlin", "LOC@City"), ("Charles Darwin", "PER")],
        [("Microsoft", "PER"), ("Erewhon", "LOC")],
    ]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("learn missing.txt --index no.db --output new", "no.db"),
        ("add-corrector missing --index no.db --output new", "no.db"),
        ("export-adapter missing --output a.bin", "must end in .safetensors"),
        ("convert missing.txt --output a.bin", "must end in .spacy"),
        ("backtranslate missing.txt --output a.bin", "must end in .jsonl"),
        ("check --model missing --report a.bin", "must end in .html"),
        ("pretrain missing.jsonl --output new --temperature 0", "must be above 0"),
    ],
)
def test_bad_options_are_found_before_any_work(command, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = invoke(*command.split())
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert message in result.stderr
