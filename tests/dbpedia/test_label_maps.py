import pytest
import spacy

from spacy_container.dbpedia.ontology import Ontology

from ..util import EXAMPLES, make_pipeline
from .util import labels, links, make_corrector, tagged

NAMES = "[Barack Obama]({0}), [New York City]({0}), [Bank of America]({1}), [Berlin](DATE)"


@pytest.mark.parametrize(
    "scheme",
    [
        ["PER", "LOC", "ORG", "MISC"],
        ["PERSON", "GPE", "ORG", "PRODUCT", "LOC", "DATE"],
        ["person", "location", "corporation", "product", "group"],
        ["person-politician", "location-GPE", "organization-company", "art-film", "person-other"],
        ["person", "location", "organization", "art"],
    ],
)
def test_the_scheme_is_chosen_from_the_taggers_labels(index, scheme):
    nlp = make_corrector(scheme, index=index)
    doc = nlp(tagged(nlp, NAMES.format(scheme[3], scheme[0])))
    assert labels(doc) == [*scheme[:3], "DATE"]
    assert links(doc) == ["Barack_Obama", "New_York_City", "Bank_of_America", ""]


def test_no_label_is_given_that_the_tagger_lacks(index):
    nlp = make_corrector(["LOC", "ORG"], index=index)
    assert labels(nlp(tagged(nlp, "[Barack Obama](ORG)"))) == ["ORG"]
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "PER", "pattern": "unmatched"}])
    assert labels(nlp(tagged(nlp, "[Barack Obama](ORG)"))) == ["PER"]


def test_a_scheme_can_be_named(index):
    nlp = make_corrector(index=index, scheme="ontonotes")
    doc = nlp(tagged(nlp, "[Barack Obama](GPE), [Haskell](LANGUAGE), [Charité](FAC)"))
    assert (labels(doc)[0], links(doc)) == ("PERSON", ["Barack_Obama", "", "Charité"])


def test_a_users_map_prefers_its_most_specific_class(index):
    mapping = {
        "Person": "HUMAN",
        "dbo:Athlete": "PLAYER",
        "http://dbpedia.org/ontology/Place": "AT",
    }
    nlp = make_corrector(index=index, mapping=mapping)
    markup = "[Michael Jordan](HUMAN), [Barack Obama](AT), [Lyon](ORG), [Berlin](SKU), [AT&T](AT)"
    assert labels(nlp(tagged(nlp, markup))) == ["PLAYER", "HUMAN", "AT", "SKU", "AT"]


@pytest.mark.parametrize(
    "config", [{"mapping": {"city": "LOC"}}, {"scheme": "other"}, {"on_outage": "other"}]
)
def test_bad_settings_are_refused(index, config):
    with pytest.raises(ValueError, match=next(iter(config))):
        make_corrector(index=index, **config)


def test_lineages_survive_cycles_and_stated_superclasses():
    ontology = Ontology([("A", "B"), ("B", "C"), ("C", "B")])
    assert ontology.lineages(["A"]) == ontology.lineages(["A", "B", "C"]) == (("A", "B", "C"),)


@pytest.fixture
def learned(tiny, index):
    nlp, ner = make_pipeline(tiny, examples=[*EXAMPLES, "Order [XJ9](SKU) now."])
    return nlp, ner, nlp.add_pipe("dbpedia_corrector", config={"index": index})


MISTAKES = "[Berlin](DRUG), [aspirin](DRUG), [Zürich](SKU), [Microsoft](CITY)"


def correct(nlp):
    doc = nlp.get_pipe("dbpedia_corrector")(tagged(nlp, MISTAKES, *[0.3] * 4))
    return list(zip(labels(doc), links(doc), strict=True))


def test_a_map_is_learned_from_the_examples_and_follows_them(learned):
    nlp, ner, _ = learned
    assert correct(nlp) == [("CITY", "Berlin"), ("DRUG", "Aspirin"), ("SKU", ""), ("CITY", "")]
    ner.add_examples(["Ask [AT&T](FIRM) or [Bank of America](FIRM)."])
    assert correct(nlp)[3] == ("FIRM", "Microsoft")


def test_the_learned_map_outlives_examples_that_were_not_saved(learned, tmp_path):
    learned[0].to_disk(tmp_path / "a", exclude=["examples"])
    spacy.load(tmp_path / "a").to_disk(tmp_path / "b")
    assert correct(spacy.load(tmp_path / "b")) == correct(learned[0])
    assert "Lyon" not in (tmp_path / "a/dbpedia_corrector/cfg").read_text()


@pytest.mark.parametrize(("rival", "label"), [(0.4, "CITY"), (0.01, "DRUG")])
def test_the_taggers_runner_up_counts(learned, rival, label):
    nlp, _, corrector = learned
    doc = tagged(nlp, "[Berlin](DRUG)", 0.3)
    doc.ents[0]._.ner_label_scores = {"DRUG": 0.55, "CITY": rival, "SKU": 0.45 - rival}
    assert labels(corrector(doc)) == [label]


def test_an_abbreviation_follows_a_label_that_dbpedia_lacks(learned):
    nlp, _, corrector = learned
    assert labels(corrector(tagged(nlp, "[zorb quill](SKU) ([ZQ](DRUG))"))) == ["SKU", "SKU"]
