import gzip
import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin, Span

from spacy_container.bulk.inputs import Item, Reading
from spacy_container.bulk.outputs import write_output
from spacy_container.bulk.tagging import BATCH_RECORDS, tag_items

from ..util import FOUND, TEXT, invoke, pairs

OTHER = "Nothing was prescribed."
LINES = f"{TEXT}\n\n{OTHER}\n"
JSONL = f"{json.dumps({'text': TEXT})}\n \n{json.dumps({'text': OTHER})}"


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def mentions(record, field="text"):
    return [(record[field][x["start"] : x["end"]], x["label"]) for x in record["spans"]]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", LINES.encode()),
        ("a.TXT", LINES.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.txt", LINES.replace("\n", "\r").encode()),
        ("a.jsonl.gz", gzip.compress(JSONL.encode())),
        ("a.json", JSONL.encode()),
        ("a.json", json.dumps([{"text": TEXT}, OTHER], indent=1).encode()),
        ("-", LINES.encode()),
        ("-", JSONL.encode()),
    ],
)
def test_every_input_gives_the_same_lines(saved, name, data):
    if name != "-":
        Path(name).write_bytes(data)
    result = invoke("tag", name, "--model", saved, stdin=data)
    first, second = records(result)
    assert (result.exit_code, mentions(first), second) == (0, FOUND, {"text": OTHER, "spans": []})
    assert [list(span) for span in first["spans"]] == [["start", "end", "label", "score"]] * 3


def test_folders_keep_their_order_and_records_their_fields(saved):
    Path("in/b").mkdir(parents=True)
    Path("in/.hidden").write_text(TEXT)
    Path("in/a.jsonl").write_text(json.dumps({"id": 10**30, "body": TEXT, "x": ["\ud83d"]}))
    pyarrow.parquet.write_table(pyarrow.table({"id": [2], "body": [OTHER]}), "in/b/a.parquet")
    Path("in/c.txt").write_text(LINES)
    first, *rest = records(invoke("tag", "in", "--model", saved, "--field", "body", "--whole"))
    assert (first["id"], first["x"], mentions(first, "body")) == (10**30, ["\ud83d"], FOUND)
    assert rest[0] == {"id": 2, "body": OTHER, "spans": []}
    assert (len(rest), rest[1]["file"], rest[1]["body"]) == (2, str(Path("in/c.txt")), LINES)


def test_bad_records_are_named_and_the_rest_are_tagged(saved):
    bad = [b'{"text"', b'{"id": 1}', b"\xff", b'{"text": "\\ud83d"}', b"[" * 10**5]
    bad.append(json.dumps({"text": "a" * 1_000_001}).encode())
    Path("a.jsonl").write_bytes(b"\n".join([*bad, JSONL.encode()]))
    Path("b.txt.gz").write_text("not gzip")
    result = invoke("tag", "b.txt.gz", "a.jsonl", "--model", saved, "--output", "out.jsonl")
    assert result.exit_code == 1
    assert [x["text"] for x in map(json.loads, Path("out.jsonl").read_text().splitlines())] == [
        TEXT,
        OTHER,
    ]
    assert all(f"Skipped a.jsonl, line {i + 1}: " in result.stderr for i in range(len(bad)))
    assert "b.txt.gz: cannot read" in result.stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["missing.txt", "--output", "old.jsonl"], "does not exist"),
        (["old.jsonl", "--output", "old.jsonl"], "among the inputs"),
        ([".", "--output", "old.jsonl"], "among the inputs"),
        (["old.jsonl", "--output", "a.csv"], "ends in one of"),
        (["a.txt", "--output", "old.jsonl"], "not UTF-8"),
        (["-", "--ray", "local", "--output", "old.jsonl"], "cannot read standard input"),
    ],
)
def test_a_run_that_cannot_start_changes_nothing(saved, args, message):
    Path("old.jsonl").write_text(JSONL)
    Path("a.txt").write_text(LINES, "utf-16")
    result = invoke("tag", *args, "--model", saved)
    assert (result.exit_code, Path("old.jsonl").read_text()) == (1, JSONL)
    assert message in result.stderr
    assert sorted(x.name for x in Path().iterdir()) == ["a.txt", "old.jsonl"]


def test_a_stock_pipeline_has_no_scores():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "CITY", "pattern": "Leeds"}])
    nlp.to_disk("ruler")
    if Span.has_extension("ner_score"):
        Span.remove_extension("ner_score")
    [record] = records(invoke("tag", "-", "--model", "ruler", stdin=TEXT))
    assert record["spans"] == [{"start": 11, "end": 16, "label": "CITY", "score": None}]


def test_a_tagger_must_be_named_once(saved):
    assert invoke("tag", "-").exit_code == 2
    assert invoke("tag", "-", "--model", saved, "--examples", "a.txt").exit_code == 2


def test_a_spacy_corpus_keeps_scores_and_fields(saved):
    stdin = json.dumps({"text": TEXT, "id": 7, "big": [10**30]})
    [record] = records(invoke("tag", "-", "--model", saved, stdin=stdin))
    invoke("tag", "-", "--model", saved, "--output", "a.spacy", stdin=stdin)
    [doc] = DocBin().from_disk("a.spacy").get_docs(spacy.Vocab())
    assert (pairs(doc), doc.user_data["id"], doc[0].ent_iob_) == (FOUND, 7, "O")
    assert [ent._.ner_score for ent in doc.ents] == [x["score"] for x in record["spans"]]


def test_an_interrupted_run_keeps_the_old_file_and_its_own_lines():
    def chunks():
        yield b"new"
        raise KeyboardInterrupt

    Path("a.jsonl").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_output(chunks(), Path("a.jsonl"))
    assert (Path("a.jsonl").read_text(), Path("a.jsonl.part").read_text()) == ("old", "new")


def test_a_stream_is_read_a_batch_at_a_time_and_leaves_no_words_behind(owned):
    nlp, source = owned[0], (Item("", {"text": f"w{i}"}) for i in range(10**9))
    assert next(tag_items(nlp, source, "text")).record["text"] == "w0"
    assert next(source).record["text"] == f"w{BATCH_RECORDS}"
    assert "w5" not in nlp.vocab.strings


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@given(
    st.lists(st.sampled_from([*'{}[]":,\n\r\0 a', "text", "\xff"])),
    st.sampled_from(["txt", "json"]),
)
def test_any_bytes_become_good_or_bad_items(scratch, parts, suffix):
    (path := scratch / f"a.{suffix}").write_bytes("".join(parts).encode("latin-1"))
    for item in Reading().items(path):
        assert item.problem or isinstance(item.record["text"], str)
