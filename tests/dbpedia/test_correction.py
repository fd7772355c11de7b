import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, Span

from spacy_container.dbpedia.names import spellings, tidy

from ..util import pairs
from .util import DBR, TEXTS, correct_all, labels, links, one_entity, outcome, tagged


@pytest.mark.parametrize(
    ("text", "label", "page"),
    [
        ("Berlin", "LOC", "Berlin"),
        ("BERLIN", "LOC", "Berlin"),
        ("bank of america", "ORG", "Bank_of_America"),
        ("Bank Of America", "ORG", "Bank_of_America"),
        ("PAUL MCCARTNEY", "PER", "Paul_McCartney"),
        ("the United Nations", "ORG", "United_Nations"),
        ("The United Nations'", "ORG", "United_Nations"),
        ("Barack\nObama’s", "PER", "Barack_Obama"),
        ("McDonald 's", "ORG", "McDonald's"),
        ("Beatles", "ORG", "The_Beatles"),
        ("UN", "ORG", "United_Nations"),
        ("u.n.", "ORG", "United_Nations"),
        ("U.S.", "LOC", "United_States"),
        ("St . Louis", "LOC", "St._Louis"),
        ("St Louis", "LOC", "St._Louis"),
        ("Zu\u0308rich", "LOC", "Zürich"),
        ("Nirvana", "ORG", "Nirvana_(band)"),
        ("Paris", "LOC", "Paris"),
        ("Paris", "PER", "Paris_(rapper)"),
        ("Mercury", "PER", "Freddie_Mercury"),
        ("ABC", "ORG", "American_Broadcasting_Company"),
        ("Leeds", "ORG", ""),
        ("Springfield", "LOC", ""),
        ("Apple", "ORG", ""),
        ("Lidso", "LOC", ""),
        ("Loop", "LOC", ""),
        ("Berlin", "DATE", ""),
    ],
)
def test_a_name_links_to_the_one_page_that_fits(nlp, text, label, page):
    doc = nlp(one_entity(nlp, text, label))
    assert (labels(doc), links(doc), doc._.dbpedia_corrections) == ([label], [page], [])


@pytest.mark.parametrize(
    ("markup", "score", "label"),
    [
        ("[Barack Obama](ORG)", None, "PER"),
        ("[Barack Obama](ORG)", 0.8, "PER"),
        ("[Barack Obama](ORG)", 0.99, "ORG"),
        ("[Microsoft](PER)", None, "ORG"),
        ("[Microsoft](PER)", 0.6, "ORG"),
        ("[Microsoft](PER)", 0.9, "PER"),
        ("[Paris](PER)", 0.6, "PER"),
        ("[Lincoln](PER)", None, "PER"),
        ("[American](MISC)", 0.7, "MISC"),
        ("[Apple](PER)", 0.4, "PER"),
        ("[berlin](PER)", None, "PER"),
        ("[Barack Obama](SKU)", 0.1, "SKU"),
    ],
)
def test_a_label_changes_only_when_the_graph_outweighs_the_tagger(nlp, markup, score, label):
    assert labels(nlp(tagged(nlp, markup, score))) == [label]


def test_a_change_is_recorded_and_clears_the_score(nlp):
    doc = tagged(nlp, "We met [Charles Darwin](LOC) in [Berlin](LOC).", 0.5, 0.7)
    doc[2].ent_id_ = doc[3].ent_id_ = "mine"
    first, second = nlp(doc).ents
    assert (first._.ner_score, second._.ner_score, first.id_) == (None, 0.7, "mine")
    assert first._.dbpedia_types == ["Person"]
    assert second._.dbpedia_types == ["City", "Settlement", "PopulatedPlace", "Place"]
    span = {"text": "Charles Darwin", "start": 7, "end": 21}
    assert doc._.dbpedia_corrections == [
        {
            **span,
            **{f"old_{key}": value for key, value in span.items()},
            "label": "PER",
            "kb_id": f"{DBR}Charles_Darwin",
            "old_label": "LOC",
            "old_score": 0.5,
            "reason": "DBpedia's Charles_Darwin has the class Person",
        }
    ]


def test_other_mentions_tip_the_balance(nlp):
    assert labels(nlp(tagged(nlp, "[Berlin](PER) won.", 0.88))) == ["PER"]
    doc = nlp(tagged(nlp, "[Berlin](PER) won. I like [Berlin](LOC).", 0.88, 0.99))
    assert labels(doc) == ["LOC", "LOC"]
    assert "other mentions are LOC" in doc._.dbpedia_corrections[0]["reason"]


def test_a_surname_means_the_person_in_the_doc(nlp):
    doc = nlp(tagged(nlp, "[Michael Jordan](PER) left. [Jordan](PER) wept."))
    assert (labels(doc), links(doc)) == (["PER"] * 2, ["Michael_Jordan"] * 2)
    assert links(nlp(tagged(nlp, "[Jane Obama](PER) left. [Obama](PER) wept."))) == ["", ""]


@pytest.mark.parametrize("kb_id", ["Q76", f"{DBR}Berlin"])
def test_an_earlier_kb_id_is_kept(nlp, kb_id):
    doc = nlp.make_doc("Barack Obama")
    doc.ents = [Span(doc, 0, 2, "ORG", kb_id=kb_id)]
    [ent] = nlp(doc).ents
    assert (ent.label_, ent.kb_id_, ent._.dbpedia_types) == ("PER", kb_id, [])


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("The [Zorb Quality League](ORG) ([ZQL](PER)) met. [ZQL](LOC) left.", ["ORG"] * 3),
        ("[ZQL](PER) ([Zorb Quality League](ORG)) met.", ["ORG"] * 2),
        ("[Z.Q.L.](PER) met. The [Zorb Quality League](ORG) left.", ["ORG"] * 2),
        ("[Zorb Guild of Quilters](ORG) met. [ZGQ](PER) and [ZGoQ](PER) left.", ["ORG"] * 3),
        ("[Zorb Intercontinental](ORG) ([ZIC](LOC)) met.", ["ORG"] * 2),
        ("[Zorb Quality League](ORG) ([XYZ](LOC)) met.", ["ORG", "LOC"]),
        ("[Zorb Quality League](ORG) sells [ZQL](SKU).", ["ORG", "SKU"]),
        ("[Zed Quinn Lee](PER), [Zorb Quality League](ORG), [ZQL](LOC)", ["PER", "ORG", "LOC"]),
        ("[Union Steel](ORG) left the [US](LOC).", ["ORG", "LOC"]),
        ("[Ann Potter](PER) told [AP](ORG).", ["PER", "ORG"]),
        ("[Union Steel](ORG) ([US](LOC)) left.", ["ORG", "ORG"]),
    ],
)
def test_an_abbreviation_follows_its_long_form(nlp, markup, expected):
    assert labels(nlp(tagged(nlp, markup))) == expected


@pytest.mark.parametrize(
    ("markup", "pages"),
    [
        ("[Bank of America](PER) said that [BoA](LOC) would.", ["Bank_of_America"] * 2),
        ("The Bank of America ([BOA](ORG)) said so.", ["Bank_of_America"]),
        ("We asked Bank of America and heard from [BOA](ORG).", ["Bank_of_America"]),
        ("[Urban Nomads](ORG) ([UN](ORG)) met.", ["", ""]),
        ("The urban nomads ([UN](ORG)) met.", [""]),
    ],
)
def test_an_abbreviation_links_as_its_long_form_does(nlp, markup, pages):
    doc = nlp(tagged(nlp, markup))
    assert (links(doc), set(labels(doc))) == (pages, {"ORG"})


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("At the University of [Leeds](LOC) today", [("University of Leeds", "ORG")]),
        ("President Barack [Obama](PER) spoke", [("Barack Obama", "PER")]),
        ("[New](LOC) [York](LOC) City is big", [("New York City", "LOC")]),
        ("[Bank](ORG) of [America](LOC) said", [("Bank of America", "ORG")]),
        ("[New York](LOC) City Ballet danced", None),
        ("[Bank](ORG) of [America Online](ORG) said", None),
        ("[Bank](SKU) of [America](LOC) said", None),
        ("A [Leeds](LOC) Story began", None),
        ("the university of [Leeds](LOC) today", None),
    ],
)
def test_a_longer_known_name_mends_a_boundary(nlp, markup, expected):
    doc = tagged(nlp, markup)
    before = pairs(doc)
    assert pairs(nlp(doc)) == (expected or before)
    recorded = [(x["old_text"], x["old_label"]) for x in doc._.dbpedia_corrections]
    assert recorded == (before if expected else [])


def test_blocked_and_missing_tokens_stay_so(nlp):
    doc = nlp.make_doc("Barack Obama left Berlin today")
    doc.set_ents(
        [Span(doc, 1, 2, "PER"), Span(doc, 3, 4, "PER")], blocked=[doc[:1]], default="missing"
    )
    assert pairs(nlp(doc)) == [("Obama", "PER"), ("Berlin", "LOC")]
    assert [token.ent_iob for token in doc] == [3, 3, 0, 3, 0]


def test_a_doc_is_corrected_alike_alone_and_in_a_batch(nlp):
    assert correct_all(nlp) == outcome(nlp(tagged(nlp, text)) for text in TEXTS)
    assert outcome([nlp("")]) == [([], [])]


@pytest.mark.parametrize("config", [{}, {"index": "a", "endpoint": "http://127.0.0.1"}])
def test_one_source_must_be_named(config):
    with pytest.raises(ValueError, match=r'(?s)"index": .*"endpoint": '):
        spacy.blank("en").add_pipe("dbpedia_corrector", config=config)


WORDS = "Bank of America University Leeds New York City ( ) UN BoA the 's . - Obama Barack ß İ a"
TOKENS = st.tuples(
    st.sampled_from([*WORDS.split(), "\n", "'", "."]),
    st.sampled_from(["O", "O", "B-PER", "I-PER", "B-LOC", "B-ORG", "I-ORG", "B-SKU"]),
)


@given(st.lists(TOKENS, min_size=1, max_size=14))
def test_every_change_to_any_doc_is_recorded(nlp, tokens):
    words, tags = map(list, zip(*tokens, strict=True))
    doc = Doc(nlp.vocab, words, ents=[tags[0].replace("I-", "B-"), *tags[1:]])
    before = {(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents}
    after = {(ent.start_char, ent.end_char, ent.label_) for ent in nlp(doc).ents}
    changes = doc._.dbpedia_corrections
    assert {(x["old_start"], x["old_end"], x["old_label"]) for x in changes} == before - after
    assert {(x["start"], x["end"], x["label"]) for x in changes} == after - before
    assert all(x["reason"] and x["old_label"] != "SKU" for x in changes)


@given(st.text("aAtThe's. -ß", max_size=8))
def test_every_spelling_is_a_possible_label(text):
    assert all(label.strip() for label in spellings(tidy(text)))
