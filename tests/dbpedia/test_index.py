import bz2
import gzip
import pickle
import shutil
import sqlite3
from pathlib import Path

import pytest
import spacy
from pyoxigraph import RdfFormat, parse, serialize
from spacy.tokens import DocBin

from spacy_container.dbpedia import building

from ..test_cli import invoke
from .util import GRAPH, TEXTS, correct_all, labels, make_corrector, outcome, tagged

TRIPLES = serialize(parse(path=GRAPH), format=RdfFormat.N_TRIPLES)
LINES = TRIPLES.splitlines(keepends=True)
SHAPES = {
    "a.nt": TRIPLES,
    "a.ttl.bz2": bz2.compress(b"# started\n" + TRIPLES[:999]) + bz2.compress(TRIPLES[999:]),
    "A.NT.GZ": gzip.compress(TRIPLES),
    "windows.nt": b"\xef\xbb\xbf" + TRIPLES.replace(b"\n", b"\r\n\r\n"),
    "escaped.nt": TRIPLES.replace("ü".encode(), rb"\u00FC"),
    "twice.nt": b"".join(LINES[::-1] * 2),
    "odd.nt": TRIPLES + b"<http://dbpedia.org/resource/a%z^b> <http://x> _:b .\n_:b <http://x> 1 .",
}
BROKEN = {
    "cut.nt.gz": (gzip.compress(TRIPLES)[:-99], "Cannot read"),
    "plain.nt.bz2": (TRIPLES, "Cannot read"),
    "page.nt": (b"".join(LINES[:2]) + b"Not Found\n", "line 3"),
    "latin.nt": (TRIPLES.decode().encode("latin-1"), "not UTF-8"),
    "empty.nt": (b"", "no English rdfs:label"),
    "labels.nt": (b"".join(x for x in LINES if b"#label" in x), "no rdf:type"),
}


@pytest.fixture
def copy(index, tmp_path):
    return Path(shutil.copy(index, tmp_path / "copy.db"))


@pytest.mark.parametrize("name", SHAPES)
def test_dumps_read_alike_in_every_shape(nlp, tmp_path, name):
    (tmp_path / name).write_bytes(SHAPES[name])
    result = invoke("index", tmp_path / name, "--output", tmp_path / "a?b#.db")
    assert "100%" in result.stderr
    assert correct_all(make_corrector(index=str(tmp_path / "a?b#.db"))) == correct_all(nlp)


@pytest.mark.parametrize("name", BROKEN)
def test_a_bad_dump_leaves_the_old_index(index, copy, name):
    data, message = BROKEN[name]
    copy.with_name(name).write_bytes(data)
    result = invoke("index", copy.with_name(name), "--output", copy)
    assert (result.exit_code, message in result.stderr) == (1, True)
    assert copy.read_bytes() == Path(index).read_bytes()
    assert {path.name for path in copy.parent.iterdir()} == {name, copy.name}


def test_an_interrupted_build_leaves_the_old_index(index, copy, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(building, "_count_facts", interrupt)
    with pytest.raises(KeyboardInterrupt):
        building.build_index([GRAPH], copy, progress=False)
    assert [path.read_bytes() for path in copy.parent.iterdir()] == [Path(index).read_bytes()]


def test_only_an_index_is_replaced(copy):
    assert invoke("index", GRAPH, "--output", copy).exit_code == 0
    copy.write_text("Mine")
    assert (invoke("index", GRAPH, "--output", copy).exit_code, copy.read_text()) == (1, "Mine")


def test_dumps_without_the_ontology_get_a_warning(tmp_path):
    (tmp_path / "a.nt").write_bytes(b"".join(x for x in LINES if b"subClassOf" not in x))
    assert (
        "no class hierarchy"
        in invoke("index", tmp_path / "a.nt", "--output", tmp_path / "a").stderr
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (Path.unlink, "does not exist"),
        (lambda path: path.write_bytes(TRIPLES), "is not a DBpedia index"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: sqlite3.connect(path).execute("PRAGMA user_version = 9"), "format 9"),
    ],
)
def test_a_bad_index_is_named(copy, spoil, message):
    spoil(copy)
    with pytest.raises(ValueError, match=message):
        correct_all(make_corrector(index=str(copy)))


def test_a_saved_pipeline_brings_its_index(nlp, copy, tmp_path):
    saved = make_corrector(index=str(copy))
    saved.to_disk(tmp_path / "saved")
    data = saved.to_bytes()
    copy.unlink()
    moved = (tmp_path / "saved").rename(tmp_path / "moved")
    spacy.load(moved).to_disk(moved)
    from_bytes = make_corrector(index=str(copy)).from_bytes(data)
    for loaded in (spacy.load(moved), from_bytes):
        assert correct_all(loaded) == correct_all(nlp)
        assert correct_all(pickle.loads(pickle.dumps(loaded))) == correct_all(nlp)


def test_an_index_named_on_load_beats_the_saved_one(nlp, tmp_path):
    nlp.to_disk(tmp_path / "saved")
    (tmp_path / "a.nt").write_bytes(b"".join(x for x in LINES if b"Obama" not in x))
    building.build_index([tmp_path / "a.nt"], tmp_path / "a.db", progress=False)
    override = {"components.dbpedia_corrector.index": str(tmp_path / "a.db")}
    loaded = spacy.load(tmp_path / "saved", config=override)
    assert labels(loaded(tagged(loaded, "[Barack Obama](ORG) [Berlin](PER)"))) == ["ORG", "LOC"]


def test_results_cross_processes_and_docbins(nlp):
    expected = correct_all(nlp)
    assert correct_all(nlp, n_process=2, batch_size=2) == expected
    data = DocBin(docs=nlp.pipe(tagged(nlp, x) for x in TEXTS), store_user_data=True).to_bytes()
    assert outcome(DocBin().from_bytes(data).get_docs(spacy.Vocab())) == expected
    for _ in range(2):
        with nlp.memory_zone():
            assert correct_all(nlp) == expected
