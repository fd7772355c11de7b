import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.scorer import get_ner_prf
from spacy.training import Example

from spacy_container.examples.marked import MarkedText
from spacy_container.fewshot.review.grading import Grades
from spacy_container.spans import ScoredSpan

from ..util import EXAMPLES, FOUND, TEXT, invoke, make_pipeline, pairs

VOCAB = spacy.Vocab()
FRAMES = ["She took {} in {}.", "Doctors prescribed {} in {}.", "{} was prescribed in {}."]
CLEAN = [
    frame.format(f"[{drug}](DRUG)", f"[{city}](CITY)")
    for frame in FRAMES
    for drug in ("warfarin", "ibuprofen")
    for city in ("Lyon", "Leeds")
]


def text_with(spans, **kwargs):
    return MarkedText(("w",) * 12, (True,) * 12, tuple(spans), **kwargs)


def grade(example, found):
    grades = Grades()
    errors = grades.add(example, [ScoredSpan(*span, 1.0, {}) for span in found])
    return grades.summary(), [error.kind for error in errors]


@st.composite
def spans(draw):
    edges = sorted(draw(st.sets(st.integers(0, 12))))
    labelled = ((*edges[i : i + 2], draw(st.sampled_from("AB-"))) for i in range(len(edges) - 1))
    return [span for span in labelled if span[2] != "-"]


@given(spans(), spans())
def test_scores_match_spacys_and_a_count_of_overlaps(marked, found):
    summary, _ = grade(text_with(marked), found)
    stock = get_ner_prf([Example(*(text_with(x).to_doc(VOCAB) for x in (found, marked)))])
    assert [*summary["exact"].values()] == pytest.approx([stock[f"ents_{x}"] or 0 for x in "prf"])
    for rate, ones, others in (("precision", found, marked), ("recall", marked, found)):
        hits = [any(a < f and e < b and x == y for e, f, y in others) for a, b, x in ones]
        assert summary["loose"][rate] == sum(hits) / max(1, len(hits))


def test_errors_have_kinds_and_unannotated_words_cause_none():
    marked = [(0, 1, "A"), (2, 4, "A"), (5, 6, "A"), (7, 8, "A")]
    found = [(0, 1, "A"), (2, 3, "A"), (5, 6, "B"), (9, 10, "B"), (11, 12, "A")]
    summary, kinds = grade(text_with(marked, unknown=(11,)), found)
    assert kinds == ["boundary", "label", "unmarked", "missed"]
    assert summary["confusions"] == [{"marked": "A", "found": "B", "count": 1}]
    assert grade(text_with([], labels=("A",)), found[3:])[1] == ["unmarked"]


def test_cross_validation_finds_wrong_and_incomplete_examples(tiny):
    assert make_pipeline(tiny, examples=CLEAN)[1].check()["exact"]["f1"] == 1
    bad = ["She took [warfarin](CITY).", "Doctors in Leeds prescribed."]
    _, ner = make_pipeline(tiny, examples=[*CLEAN, *bad])
    before = ner.to_bytes()
    result = ner.check()
    assert {(x["text"], x["kind"], x["found"]["label"]) for x in result["suspects"]} == {
        ("She took warfarin.", "label", "DRUG"),
        ("Doctors in Leeds prescribed.", "unmarked", "CITY"),
    }
    assert {x["nearest"][0]["mention"] for x in result["suspects"]} == {"warfarin", "Leeds"}
    assert result["labels"]["CITY"]["exact"]["recall"] == pytest.approx(12 / 13)
    assert ner.to_bytes() == before


def test_an_example_is_never_scored_by_a_tagger_that_saw_it_or_its_copy(tiny):
    _, ner = make_pipeline(tiny, examples=[*CLEAN, *["The last [visit](EVENT)."] * 5])
    result = ner.check()
    assert (result["labels"]["EVENT"]["exact"]["f1"], result["suspects"]) == (0, [])


def test_a_test_set_needs_no_examples(owned, tmp_path):
    owned[0].to_disk(tmp_path, exclude=["examples"])
    nlp = spacy.load(tmp_path)
    ner = nlp.get_pipe("container_ner")
    result = ner.check([EXAMPLES[1].replace("[Leeds](CITY)", "Leeds"), " "])
    assert pairs(nlp(TEXT)) == FOUND
    assert result["exact"] == pytest.approx({"precision": 2 / 3, "recall": 1, "f1": 0.8})
    with pytest.raises(ValueError, match="saved without its examples"):
        ner.check()


def test_too_little_to_check(tiny, owned):
    with pytest.raises(ValueError, match="two examples with an entity"):
        make_pipeline(tiny, examples=EXAMPLES[1:])[1].check()
    with pytest.raises(ValueError, match="No entity is marked in the test set"):
        owned[1].check([TEXT])


def test_the_command_prints_a_table_and_owns_up_to_seen_texts(saved, tmp_path):
    (tmp_path / "a.txt").write_text(EXAMPLES[1])
    lines = invoke("check", "--model", saved, "--test", tmp_path / "a.txt").stdout.splitlines()
    assert "of which 1 are among the examples" in lines[0]
    assert lines[-1].split() == ["All", "3", *["100.0"] * 6]
