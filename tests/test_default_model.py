"""What the shipped models do on unseen text. These download their base encoders."""

import re

import pytest
import spacy

from .util import EXAMPLES, ROOT, assert_same_entities, pairs, run

UNSEEN = "A pharmacy in Madrid sold him naproxen."
FOUND = [("Madrid", "CITY"), ("naproxen", "DRUG")]
NOTHING = [
    "We talked for a while and then went home.",
    "The meeting has been moved to a later date.",
    "Why is the window open?",
    "... !!! ???",
]


@pytest.fixture(scope="module")
def english():
    nlp = spacy.blank("en")
    nlp.add_pipe("container_ner")
    return nlp


def teach(nlp, examples):
    ner = nlp.get_pipe("container_ner")
    ner.clear_examples()
    ner.add_examples(examples)
    return nlp


def test_unseen_names_in_either_case(english):
    nlp = teach(english, EXAMPLES)
    assert pairs(nlp(UNSEEN)) == FOUND
    assert pairs(nlp(UNSEEN.lower())) == [(text.lower(), label) for text, label in FOUND]


@pytest.mark.parametrize("method", ["nearest", "viterbi"])
def test_the_papers_methods(method):
    nlp = spacy.blank("en")
    nlp.add_pipe("container_ner", config={"method": method}).add_examples(EXAMPLES)
    assert pairs(nlp("She was given naproxen in Madrid.")) == FOUND[::-1]


def test_composed_and_decomposed_accents_read_alike(english):
    texts = ["He moved to Z\u00fcrich.", "He moved to Zu\u0308rich."]
    [one], [other] = (doc.ents for doc in teach(english, EXAMPLES).pipe(texts))
    assert one._.ner_score == pytest.approx(other._.ner_score, abs=1e-4)


@pytest.mark.parametrize("examples", [EXAMPLES, EXAMPLES[:2], ["[aspirin](DRUG)"]])
def test_text_with_nothing_to_find(english, examples):
    assert [doc.ents for doc in teach(english, examples).pipe(NOTHING)] == [()] * len(NOTHING)


def test_a_name_may_be_longer_than_any_example_of_its_label(english):
    found = pairs(teach(english, EXAMPLES)("He flew to New York for more valproic acid."))
    assert found == [("New York", "CITY"), ("valproic acid", "DRUG")]
    assert pairs(english("She moved to San Francisco.")) == [("San Francisco", "CITY")]


def test_descriptions_alone_tag(english):
    ner = teach(english, []).get_pipe("container_ner")
    ner.add_label("CITY", "city")
    ner.add_label("DRUG", "medicine")
    assert pairs(english(UNSEEN)) == FOUND
    assert [doc.ents for doc in english.pipe(NOTHING)] == [()] * len(NOTHING)


def test_terms_generalise_past_their_list(english):
    ner = teach(english, []).get_pipe("container_ner")
    ner.add_terms({"DRUG": ["aspirin", "folic acid", "warfarin"], "CITY": ["Lyon", "Leeds"]})
    assert pairs(english(UNSEEN)) == FOUND


def test_a_described_label_works_beside_marked_ones(english):
    teach(english, EXAMPLES).get_pipe("container_ner").add_label("LAND", "country")
    assert pairs(english(f"{UNSEEN} He went on to Portugal.")) == [*FOUND, ("Portugal", "LAND")]


def test_one_label_with_one_example(english):
    nlp = teach(english, ["She took [ibuprofen](DRUG) for the pain."])
    assert pairs(nlp("He was given naproxen after the fall.")) == [("naproxen", "DRUG")]


def test_examples_with_no_entity_cut_false_positives(english):
    text = "Siemens and Samsung wrote to say that MongoDB was down."
    support = ROOT / "assets/incidents/support.txt"
    negatives = ["Bosch and Sony asked about the invoice.", "We have a call with Toyota."]
    assert len(teach(english, support)(text).ents) > 1
    assert pairs(teach(english, [support, *negatives])(text)) == [("MongoDB", "SYSTEM")]


def test_touching_entities_of_one_label(english):
    examples = [*EXAMPLES, "Stock: [aspirin](DRUG) [codeine](DRUG) [insulin](DRUG)"]
    found = pairs(teach(english, examples)("Stock: morphine naproxen"))
    assert found == [("morphine", "DRUG"), ("naproxen", "DRUG")]


def test_the_batch_and_the_order_of_examples_change_nothing(english):
    texts = [UNSEEN, *(ROOT / "assets/garden/unseen.txt").read_text().splitlines(), UNSEEN * 9]
    examples = (ROOT / "assets/garden/support.txt").read_text().splitlines()
    alone = [*map(teach(english, examples), texts)]
    assert_same_entities(alone, teach(english, examples[::-1]).pipe(texts), tolerance=1e-4)


@pytest.mark.parametrize("size", [100, pytest.param(50_000, marks=pytest.mark.full)])
@pytest.mark.parametrize("token", ["", "x" * 5000 + " "], ids=["words", "long token"])
def test_an_entity_at_the_end_of_a_long_text(english, size, token):
    text = "We talked for a while and then we went home. " * (size // 10) + token + UNSEEN
    last = teach(english, EXAMPLES)(text).ents[-1]
    assert (last.start_char, last.text) == (text.index("naproxen"), "naproxen")


def test_another_language_gets_the_multilingual_model():
    nlp = spacy.blank("de")
    nlp.add_pipe("container_ner").add_examples(
        [
            "[Anna Weber](PERSON) wohnt seit Jahren in [Köln](ORT).",
            "In [Graz](ORT) traf er [Jonas Huber](PERSON) zum ersten Mal.",
            "Das Wetter war die ganze Woche schlecht.",
        ]
    )
    found = pairs(nlp("Heute besucht Maria Schulz ihre Tante in Hamburg."))
    assert found == [("Maria Schulz", "PERSON"), ("Hamburg", "ORT")]
    assert nlp("Wir haben lange darüber gesprochen.").ents == ()


def test_demo():
    printed = run(ROOT / "assets/demo.py")
    assert re.search(r"TOOL .* trowel\n", printed) and re.search(r"HOST .* worker-15\n", printed)
    assert re.search(r"PEST .* greenfly +http://dbpedia.org/resource/Aphid\n", printed)
