"""Files as labelling tools and spreadsheets write them, and the limits on their size."""

import json
from itertools import repeat

import pytest

from spacy_container.examples import limits
from spacy_container.examples.marked import MarkedTerm
from spacy_container.examples.reader import read_examples
from spacy_container.fewshot import support

from ..util import EXAMPLES, FOUND, make_pipeline, pairs
from ..util import TEXT as PRESCRIBED
from .test_reader import NLP, SPANS, TEXT, read

VALUE = {"start": 5, "end": 15, "text": "folic acid", "labels": ["DRUG"]}
MARKED = {"result": [{"type": "Labels", "value": VALUE}, {"type": "relation", "from_id": "a"}]}
EMPTY = {"result": []}
TERMS = [("folic acid", [(0, 10, "DRUG")]), ("Paris, Texas", [(0, 12, "CITY")])]


def task(*annotations, text=TEXT):
    return {"id": 1, "data": {"note": text}, "annotations": [*annotations], "predictions": [MARKED]}


@pytest.mark.parametrize(
    "records",
    [
        [task(MARKED, MARKED), task(), task({"was_cancelled": True}), task(EMPTY, text="Rest")],
        [task(EMPTY, {**MARKED, "ground_truth": True}), task(EMPTY, text="Rest")],
        [{"text": TEXT, "ner": [VALUE], "annotator": 1}, {"text": "Rest", "annotator": 1}],
        [
            {"text": TEXT, "entities": [{"start_offset": 5, "end_offset": 15, "label": "DRUG"}]},
            {"text": "Rest", "entities": [], "relations": [], "Comments": ["Sure?"]},
        ],
    ],
)
@pytest.mark.parametrize("one_a_line", [False, True])
def test_label_studio_and_doccano(tmp_path, records, one_a_line):
    data = "\n".join(map(json.dumps, records)) if one_a_line else json.dumps(records)
    (tmp_path / "a.json").write_text(data)
    assert read(tmp_path / "a.json") == [(TEXT, SPANS), ("Rest", [])]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (task(MARKED, EMPTY), "annotations disagree"),
        (task(MARKED, text="Take other pills"), "hold 'other pill', not 'folic acid'"),
        (task({"result": [{"value": {"paragraphlabels": ["X"]}}]}), "needs a start"),
        (task({"result": None}), '"result" list'),
        ({**task(MARKED), "data": {"a": TEXT, "b": TEXT}}, 'needs a "text"'),
        ({"text": TEXT, "label": "positive"}, "found 'label'"),
        ({"text": TEXT, "label": ["positive"]}, "needs a start"),
    ],
)
def test_doubtful_records_are_refused(record, cause):
    with pytest.raises(ValueError, match=cause):
        read([record])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", 'term,label\nfolic acid,DRUG\n"Paris, Texas",CITY\n'),
        ("a.csv", 'folic acid, DRUG\n\n"Paris, Texas", CITY'),
        (
            "a.CSV",
            "\ufeffOurs\r\n;;\r\nLabel;Id;Term\r\nDRUG;1;folic acid\r\n;;\r\nCITY;2;Paris, Texas",
        ),
        ("a.tsv", "name\ttype\nfolic acid\tDRUG\nname\ttype\nParis, Texas\tCITY"),
    ],
)
def test_term_lists(tmp_path, name, data):
    (tmp_path / name).write_bytes(data.encode())
    assert read(tmp_path / name) == TERMS
    assert all(isinstance(x, MarkedTerm) for x in read_examples(NLP, tmp_path / name))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("DRUG,CITY\naspirin,Lyon", "needs a header row"),
        ("term,label\nParis, Texas,CITY", "line 2: expected 2 columns"),
        ("term,label\n\naspirin,", "line 3: .* needs both"),
        ('term,label\n"aspirin,DRUG\nLyon,CITY', "quotes on line 2"),
        ("term,label\na,DRUG\nb,Drug.", "line 3: the label 'Drug.' is spelt 'DRUG' above"),
        ("term,name,label\na,b,X", "several columns"),
    ],
)
def test_bad_term_lists(tmp_path, data, cause):
    (tmp_path / "a.csv").write_text(data)
    with pytest.raises(ValueError, match=cause):
        read(tmp_path / "a.csv")


def test_a_term_list_in_a_folder_teaches_as_add_terms_does(tiny, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(EXAMPLES))
    (tmp_path / "b.csv").write_text("term,label\nlast visit,EVENT")
    _, ner = make_pipeline(tiny, examples=tmp_path)
    _, other = make_pipeline(tiny)
    other.add_terms({"EVENT": ["last visit"]})
    assert ner.to_bytes(exclude=["model"]) == other.to_bytes(exclude=["model"])


def test_a_header_and_its_title_are_no_sentence(tmp_path):
    (tmp_path / "a.tsv").write_text(
        "Our data\n\nWord\tTag\nTake\tO\nfolic\tDRUG\nacid\tDRUG\nnow\tO"
    )
    assert read(tmp_path / "a.tsv") == [(TEXT, SPANS)]


def test_too_much_is_refused_and_changes_nothing(owned, tmp_path):
    ner = owned[1]
    (tmp_path / "a.conll").write_bytes(b"a O\n" * (limits.MAX_FILE_LINES + 1))
    labels = [f"[a](L{i})" for i in range(limits.MAX_LABELS - 1)]
    for given, what in [
        (repeat("[a](X)"), "50,000 examples"),
        ([ner.examples[0]] * (limits.MAX_EXAMPLES - 2), "50,000 examples"),
        ([read_examples(NLP, ["a " * 1000])[0]] * 1001, "1,000,000 words"),
        (labels, "1,000 labels"),
        (tmp_path / "a.conll", "3,000,000 lines"),
    ]:
        with pytest.raises(ValueError, match=f"The limit is {what}"):
            ner.add_examples(given)
    assert (len(ner.examples), ner.labels) == (3, ("CITY", "DRUG"))


def test_a_large_support_set_is_thinned_without_losing_its_rare_words(tiny, monkeypatch):
    monkeypatch.setattr(support, "MAX_ROWS", 300)
    nlp, ner = make_pipeline(tiny, examples=[*EXAMPLES, *[EXAMPLES[2]] * 30])
    learner = ner._learner
    table = learner.support.table(learner.cache.encode(ner.examples * 2), learner.labels)
    assert (len(table.vectors), (table.classes > 0).sum()) == (300, 12)
    assert table.counts.sum() == pytest.approx(2 * sum(len(x.words) for x in ner.examples))
    assert pairs(nlp(PRESCRIBED)) == FOUND
