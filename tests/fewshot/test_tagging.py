"""Tagging docs, on an encoder that can only memorise."""

import pytest
import spacy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Span
from spacy.training import Example

from ..util import FOUND, LISTENER, TEXT, TEXTS, assert_same_entities, make_pipeline, pairs

METHODS = ["fitted", "nearest", "viterbi"]


@pytest.fixture(scope="module", params=METHODS)
def shared(tiny, request):
    return make_pipeline(tiny, method=request.param)[0]


def test_tags_and_scores(wired):
    doc = wired[0](TEXT)
    assert pairs(doc) == FOUND
    assert all(0.5 < ent._.ner_score <= 1 for ent in doc.ents)
    assert doc.has_annotation("ENT_IOB", require_complete=True)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_learning_works_where_the_caller_has_turned_gradients_off(owned, mode):
    with mode():
        assert pairs(owned[0](TEXT)) == FOUND


def test_call_and_pipe_agree_whatever_is_in_the_batch(wired):
    nlp, _ = wired
    alone = [nlp(text) for text in TEXTS]
    assert_same_entities(alone, nlp.pipe(TEXTS))
    assert_same_entities(alone[::-1], nlp.pipe(TEXTS[::-1], batch_size=2))


@pytest.mark.parametrize(
    "filler",
    ["Nothing was prescribed at the last visit. " * 7200, "the pain " * 25_000, "x" * 5000 + " "],
    ids=["sentences", "no stops", "long token"],
)
def test_nothing_is_cut_off(owned, filler):
    last = owned[0](filler + "in Leeds").ents[-1]
    assert (last.start_char, last.text, last.label_) == (len(filler) + 3, "Leeds", "CITY")


@pytest.mark.parametrize("texts", [[""], ["", ""], [" ", "\n\n\t", "\u200b", "\0"]])
def test_texts_with_no_words(wired, texts):
    assert [doc.ents for doc in wired[0].pipe(texts)] == [()] * len(texts)


@settings(max_examples=30)
@given(st.lists(st.sampled_from([" ", "   ", "\n", "\t", "\r\n", "\xa0"]), min_size=9, max_size=9))
def test_whitespace_changes_nothing(shared, gaps):
    text = "".join(gap + word for gap, word in zip(gaps, [*TEXT.split(), ""], strict=True))
    found = [(" ".join(text.split()), label) for text, label in pairs(shared(text))]
    assert found == FOUND
    assert all(ent.text == ent.text.strip() for ent in shared(text).ents)


def test_no_entity_crosses_a_blank_line(shared):
    assert not any("\n" in ent.text for ent in shared(TEXT.replace("c a", "c\n\na")).ents)


def test_touching_entities_of_one_label_stay_two(owned):
    assert pairs(owned[0]("She took ibuprofen warfarin folic acid.")) == [
        ("ibuprofen", "DRUG"),
        ("warfarin", "DRUG"),
        ("folic acid", "DRUG"),
    ]


def preset(nlp):
    doc = nlp.make_doc(TEXT)
    earlier = [Span(doc, 0, 1, "JOB", kb_id="Q1"), Span(doc, 1, 3, "PLACE", kb_id="Q2")]
    doc.set_ents(earlier, blocked=[doc[4:5]])
    return doc


def test_earlier_entities_and_blocks_stay_but_outside_does_not_block(shared):
    doc = shared(preset(shared))
    assert pairs(doc) == [("Doctors", "JOB"), ("in Leeds", "PLACE"), ("folic acid", "DRUG")]
    assert [ent.kb_id_ for ent in doc.ents] == ["Q1", "Q2", ""]
    assert doc.ents[0]._.ner_score is None


def test_overwrite_replaces_only_what_it_overlaps(tiny):
    nlp, _ = make_pipeline(tiny, overwrite=True)
    doc = nlp(preset(nlp))
    assert pairs(doc) == [("Doctors", "JOB"), ("Leeds", "CITY"), ("folic acid", "DRUG")]
    assert [token.ent_kb_id_ for token in doc[:3]] == ["Q1", "", ""]


def test_spans_key_leaves_entities_alone(tiny):
    nlp, _ = make_pipeline(tiny, spans_key="mine")
    doc = nlp(nlp(preset(nlp)))
    assert pairs(doc) == [("Doctors", "JOB"), ("in Leeds", "PLACE")]
    group = doc.spans["mine"]
    assert [(span.text, span.label_) for span in group] == [FOUND[0], FOUND[2]]
    assert group.attrs["scores"] == [span._.ner_score for span in group]
    example = Example.from_dict(nlp.make_doc(TEXT), {"entities": [(11, 16, "CITY")]})
    scores = nlp.evaluate([example])
    assert (scores["ents_p"], scores["ents_r"]) == pytest.approx((1 / 3, 1))


def test_threshold(tiny, owned):
    ents = sorted(owned[0](TEXT).ents, key=lambda ent: ent._.ner_score)
    nlp, _ = make_pipeline(tiny, threshold=(ents[0]._.ner_score + ents[1]._.ner_score) / 2)
    assert {ent.text for ent in nlp(TEXT).ents} == {ent.text for ent in ents[1:]}


@pytest.mark.parametrize("method", ["fitted", "nearest"])
def test_explain(tiny, method):
    nlp, ner = make_pipeline(tiny, method=method)
    ent = nlp("the pain " * 300 + TEXT).ents[-1]
    why = ner.explain(ent, n=2)
    assert (why["text"], why["label"], why["score"]) == ("folic acid", "DRUG", ent._.ner_score)
    first, second = why["nearest"]
    assert (first["text"], first["mention"], first["label"]) == (TEXT, "folic acid", "DRUG")
    assert first["similarity"] > 0.95 > second["similarity"]
    [runner_up] = why["runners_up"]
    assert runner_up["label"] == "CITY"
    assert 0 < runner_up["score"] < 0.5


@pytest.mark.parametrize("examples", [[], ["No entity."]])
def test_tagging_with_no_examples_is_an_error(tiny, examples):
    with pytest.raises(ValueError, match=r"no examples.*add_examples"):
        make_pipeline(tiny, examples=examples)[0](TEXT)


@pytest.mark.parametrize("wiring", ["listener", "stock"])
def test_a_listener_whose_transformer_did_not_run_is_an_error(tiny, wiring):
    with pytest.raises(ValueError, match="'transformer', which has not run"):
        make_pipeline(tiny, wiring)[0](TEXT, disable=["transformer"])


def test_a_listener_with_no_transformer_is_an_error():
    ner = spacy.blank("en").add_pipe("container_ner", config={"model": {"tok2vec": LISTENER}})
    with pytest.raises(ValueError, match="the pipeline has none"):
        ner.add_examples(["[a](X)"])
    assert ner.examples == ()


def test_a_tagger_sourced_without_its_transformer_is_an_error(tiny):
    source, _ = make_pipeline(tiny, "listener")
    nlp = spacy.blank("en", vocab=source.vocab)
    nlp.add_pipe("transformer", config={"model": {"name": tiny}})
    nlp.initialize()
    nlp.add_pipe("container_ner", source=source)
    with pytest.raises(ValueError, match="another transformer"):
        nlp(TEXT)


@pytest.mark.parametrize("config", [{"method": "best"}, {"threshold": 50}])
def test_bad_settings(config):
    with pytest.raises(ValueError, match=f"{next(iter(config))} must be"):
        spacy.blank("en").add_pipe("container_ner", config=config)
