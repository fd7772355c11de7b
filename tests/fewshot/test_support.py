"""Reading and editing the support set."""

import pytest

from spacy_container.encoder import shim
from spacy_container.examples.reader import read_examples
from spacy_container.fewshot.support import SupportSet

from ..util import EXAMPLES, FOUND, TEXT, TEXTS, assert_same_entities, make_pipeline, pairs


def test_labels_and_examples(owned, tiny):
    nlp, ner = owned
    assert ner.labels == ("CITY", "DRUG")
    assert nlp.pipe_labels["container_ner"] == ["CITY", "DRUG"]
    assert ner.examples[1].text == TEXT
    assert ner.examples[1].spans == [(11, 16, "CITY"), (28, 36, "DRUG"), (41, 51, "DRUG")]
    assert_same_entities(nlp.pipe(TEXTS), make_pipeline(tiny, examples=ner.examples)[0].pipe(TEXTS))


@pytest.mark.parametrize("method", ["fitted", "nearest", "viterbi"])
def test_order_and_spelling_change_nothing(tiny, method):
    nlp, _ = make_pipeline(tiny, method=method)
    other, ner = make_pipeline(tiny, method=method, examples=[])
    for example in reversed(EXAMPLES):
        ner.add_examples([example.replace("(DRUG)", "(A)").replace("(CITY)", "(O)")])
    names = {"A": "DRUG", "O": "CITY"}
    for doc, renamed in zip(nlp.pipe(TEXTS), other.pipe(TEXTS), strict=True):
        assert pairs(doc) == [(text, names[label]) for text, label in pairs(renamed)]
        scores = [ent._.ner_score for ent in doc.ents]
        assert [ent._.ner_score for ent in renamed.ents] == pytest.approx(scores, abs=2e-3)


def test_adding_is_all_or_nothing(owned):
    nlp, ner = owned
    before = ner.examples
    with pytest.raises(ValueError, match="inside a token"):
        ner.add_examples(["[Doctors](JOB) left.", "[Doc](JOB)tors left."])
    assert (ner.examples, pairs(nlp(TEXT))) == (before, FOUND)
    ner.add_examples(["[Doc](JOB)tors prescribed."], alignment_mode="expand")
    assert ner.examples[-1].spans == [(0, 7, "JOB")]


@pytest.mark.parametrize("which", [1, [-2], TEXT, [EXAMPLES[1]], "object"])
def test_remove_examples(owned, tiny, which):
    nlp, ner = owned
    nlp(TEXT)
    ner.remove_examples(ner.examples[1] if which == "object" else which)
    rest, _ = make_pipeline(tiny, examples=EXAMPLES[::2])
    assert_same_entities(nlp.pipe(TEXTS), rest.pipe(TEXTS))
    assert len(ner.examples) == 2


@pytest.mark.parametrize(
    "missing", [3, "Not there.", "[Nothing](X) was prescribed at the last visit."]
)
def test_removing_is_all_or_nothing(owned, missing):
    with pytest.raises(ValueError, match="among"):
        owned[1].remove_examples([0, missing])
    assert len(owned[1].examples) == 3


def test_remove_label_and_bring_it_back(owned):
    nlp, ner = owned
    nlp(TEXT)
    ner.remove_label("CITY")
    assert (ner.labels, pairs(nlp(TEXT))) == (("DRUG",), FOUND[1:])
    with pytest.raises(ValueError, match="no label 'CITY'"):
        ner.remove_label("CITY")
    ner.add_examples(["in [Leeds](CITY)"])
    assert pairs(nlp(TEXT)) == FOUND


def test_clear_examples(owned):
    nlp, ner = owned
    nlp(TEXT)
    ner.clear_examples()
    assert ner.labels == ner.examples == ()
    ner.add_examples(["[Doctors](JOB) in Leeds prescribed warfarin and folic acid."])
    assert pairs(nlp(TEXT)) == [("Doctors", "JOB")]


@pytest.mark.parametrize("method", ["fitted", "nearest"])
def test_examples_marked_for_some_labels_are_no_evidence_against_others(tiny, method):
    nlp, ner = make_pipeline(tiny, method=method, examples=[])
    drugs = "Doctors in Leeds prescribed [warfarin](DRUG) and [folic acid](DRUG)."
    ner.add_examples([drugs] * 20, labels=["DRUG"])
    ner.add_examples([TEXT.replace("Leeds", "[Leeds](CITY)")], labels=["CITY"])
    assert pairs(nlp(TEXT)) == FOUND


def test_an_edit_encodes_only_what_is_new(owned, monkeypatch):
    nlp, ner = owned
    nlp(TEXT)
    rows = []
    run_rows = shim.run_rows
    monkeypatch.setattr(shim, "run_rows", lambda x, y: rows.append(len(y)) or run_rows(x, y))
    ner.add_examples(["She took [warfarin](DRUG)."])
    ner.remove_label("CITY")
    nlp(TEXT)
    assert rows == [1, 1]


def test_classes_do_not_follow_the_order_of_twin_examples(owned):
    twins = read_examples(owned[0], ["[a](X) b", "a [b](Y)"])
    assert SupportSet(twins).classes == SupportSet(twins[::-1]).classes
