import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_container.examples.markup import parse_markup, to_markup
from spacy_container.examples.reader import read_examples
from spacy_container.fewshot.review.suggest import Candidate, _choose

from ..util import FOUND, TEXT, invoke

KNOWN = "Nothing was prescribed at the visit."


def texts_of(suggestions):
    return [x["text"] for x in suggestions]


def test_doubted_sentences_come_first(owned):
    sure, doubted = "Nothing was prescribed.", "JQX VWY 7890"
    assert texts_of(owned[1].suggest(iter([sure, doubted]), 2)) == [doubted, sure]


def test_a_sentence_like_a_chosen_one_gives_way():
    words = [("a", 0.9, [1, 0]), ("like a", 0.8, [1, 0.1]), ("b", 0.3, [0, 1])]
    shortlist = [Candidate(x, torch.tensor([y]), torch.tensor([z]).float()) for x, y, z in words]
    assert [candidate.sentence for candidate in _choose(shortlist, 3)] == ["a", "b", "like a"]


def test_examples_repeats_and_blanks_are_left_out_and_the_rest_reads_back(owned):
    nlp, ner = owned
    wrapped = "Doctors in Leeds\nprescribed  warfarin."
    [one] = ner.suggest([TEXT, "", " \n", wrapped, nlp.make_doc(wrapped)], 5)
    assert one["text"] == "Doctors in Leeds prescribed warfarin."
    ner.add_examples([one])
    assert [(one["text"][a:b], label) for a, b, label in ner.examples[-1].spans] == FOUND[:2]
    assert ner.suggest([wrapped]) == []


def test_long_texts_are_cut_into_sentences(owned):
    sentences = [f"Doctors prescribed nothing at visit number {i} in Lyon." for i in range(30)]
    assert sorted(texts_of(owned[1].suggest([" ".join(sentences)], 99))) == sorted(sentences)


@pytest.mark.parametrize(("texts", "n"), [(TEXT, 1), ([TEXT], 0), ([None], 1), ([TEXT], 1001)])
def test_bad_arguments(owned, texts, n):
    with pytest.raises(ValueError, match=r"list of texts|a string or a Doc|limit is 1,000"):
        owned[1].suggest(texts, n)


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
def test_the_command_writes_examples_and_spares_corrections(owned, saved, tmp_path, name):
    text, path = "She took warfarin [see](NOTE) in Leeds.", tmp_path / name
    assert invoke("suggest", "-", "--model", saved, "--output", path, stdin=text).exit_code == 0
    [example] = read_examples(owned[0], path)
    assert example.text == text
    assert example.spans == [(x.start_char, x.end_char, x.label_) for x in owned[0](text).ents]
    assert invoke("suggest", "-", "--model", saved, "--output", path, stdin=KNOWN).exit_code == 1
    assert read_examples(owned[0], path) == [example]


@given(st.lists(st.tuples(st.text("a[]()\\ X", min_size=1, max_size=6), st.booleans())))
def test_markup_round_trips_or_refuses(parts):
    text, spans = "", []
    for part, is_span in parts:
        spans += [(len(text), len(text + part), "X")] * is_span
        text += part
    try:
        assert parse_markup(to_markup(text, spans)) == (text, spans)
    except ValueError:
        assert set(text) & set("\\[]")
