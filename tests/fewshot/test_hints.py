"""Teaching by descriptions and by lists of terms."""

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_container.fewshot.hints import Hints

from ..util import FOUND, TEXT, TEXTS, assert_same_entities, make_pipeline, pairs
from .test_saving import reload, saved_bytes

TERMS = {"CITY": ["Lyon", "Leeds"], "DRUG": ["warfarin", "Folic Acid", "ibuprofen"]}


def test_terms_alone_teach_labels(tiny):
    nlp, ner = make_pipeline(tiny, examples=[])
    ner.add_terms(TERMS)
    assert (ner.labels, ner.examples) == (("CITY", "DRUG"), ())
    assert set(FOUND) <= set(pairs(nlp(TEXT)))


def test_the_order_of_terms_and_the_spelling_of_labels_change_nothing(tiny):
    scores = []
    for terms in (TERMS, {"A": TERMS["DRUG"][::-1], "B": TERMS["CITY"] * 2}):
        nlp, ner = make_pipeline(tiny, examples=[])
        ner.add_terms(terms)
        scores.append([(ent.text, ent._.ner_score) for ent in nlp(TEXT).ents])
    assert scores[0] == scores[1]


def test_a_declared_label_is_listed_but_never_given(owned):
    nlp, ner = owned
    before = list(nlp.pipe(TEXTS))
    assert [ner.add_label(label) for label in ("JOB", "JOB", "CITY")] == [1, 0, 0]
    assert ner.labels == ("CITY", "DRUG", "JOB")
    assert_same_entities(before, nlp.pipe(TEXTS))


def test_hints_go_with_their_label(owned):
    nlp, ner = owned
    ner.add_label("JOB", "Doctors")
    ner.add_terms({"JOB": ["Doctors"]})
    assert pairs(nlp(TEXT)) == [("Doctors", "JOB"), *FOUND]
    ner.remove_label("JOB")
    assert (ner.labels, pairs(nlp(TEXT))) == (("CITY", "DRUG"), FOUND)
    ner.add_label("JOB", "Doctors")
    ner.clear_examples()
    assert ner.labels == ()


@pytest.mark.parametrize("how", ["disk", "bytes", "pickle"])
def test_hints_are_saved(owned, how, tmp_path):
    nlp, ner = owned
    ner.add_label("DRUG", "medicine")
    ner.add_terms({"JOB": ["Doctors"]})
    loaded = reload(nlp, how, tmp_path)
    for pipeline in (nlp, loaded):
        pipeline.get_pipe("container_ner").add_examples("He took [warfarin](DRUG).")
    assert_same_entities(nlp.pipe(TEXTS), loaded.pipe(TEXTS))


def test_excluding_examples_leaves_hints_out_too(owned, tmp_path):
    nlp, ner = owned
    ner.add_label("DRUG", "Zebulonite")
    ner.add_terms({"WHO": ["Zebulon"]})
    nlp.to_disk(tmp_path, exclude=["examples"])
    assert b"Zebulon" not in saved_bytes(tmp_path)
    assert_same_entities(nlp.pipe(TEXTS), spacy.load(tmp_path).pipe(TEXTS))


@pytest.mark.parametrize(
    ("method", "args"),
    [
        ("add_label", [""]),
        ("add_label", ["A", " "]),
        ("add_label", ["A", "word " * 101]),
        ("add_terms", [["aspirin"]]),
        ("add_terms", [{"A": "aspirin"}]),
        ("add_terms", [{"A": ["aspirin"], "B": ["ok", None]}]),
    ],
)
def test_bad_hints_change_nothing(owned, method, args):
    with pytest.raises(ValueError, match=r"must be|limit|a list for each"):
        getattr(owned[1], method)(*args)
    assert owned[1].labels == ("CITY", "DRUG")


def test_the_papers_methods_need_marked_examples(tiny):
    nlp, ner = make_pipeline(tiny, method="nearest")
    ner.add_label("JOB", "profession")
    with pytest.raises(ValueError, match=r"\['JOB'\] need marked examples"):
        nlp(TEXT)


WORDS = st.lists(st.sampled_from("abA"), min_size=1, max_size=3).map(tuple)


@given(st.lists(WORDS, max_size=4), st.lists(st.sampled_from("abc"), max_size=10))
def test_terms_are_found_leftmost_and_longest(terms, words):
    listed, expected, start = {"".join(term).lower() for term in terms}, [], 0
    while start < len(words):
        ends = [x for x in range(start, len(words) + 1) if "".join(words[start:x]) in listed]
        expected += [(start, end, ["X"]) for end in ends[-1:]]
        start = max([*ends, start + 1])
    assert list(Hints(terms={"X": tuple(terms)}).find_terms(words)) == expected
