from pathlib import Path

import spacy
from spacy.tokens import Span

from spacy_container.examples.reader import read_examples

GRAPH = Path(__file__).with_name("graph.ttl")
DBR = "http://dbpedia.org/resource/"
# Between them these use every kind of lookup.
TEXTS = [
    "[Barack Obama](ORG) met [Obama](PER)'s staff in [São Paulo](PER) and [Zürich](LOC).",
    "[the U.N.](ORG), [UN](ORG), [ABC](ORG) and [ABC](MISC) went to [paris](LOC).",
    "[Paris](PER) heard [Nirvana](ORG), [Mercury](PER) and the [Beatles](ORG).",
    'The University of [Leeds](LOC) thanked [Dwayne "The Rock" Johnson](LOC).',
    "[Nobody Known](PER) joined [AT&T](ORG) and [Apple](ORG) in [Springfield](LOC).",
]


def make_corrector(labels=None, **config):
    """A pipeline with the corrector, after a tagger that has these labels but finds nothing."""
    nlp = spacy.blank("en")
    if labels:
        patterns = [{"label": label, "pattern": "unmatched"} for label in labels]
        nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.add_pipe("dbpedia_corrector", config=config)
    return nlp


def tagged(nlp, markup, *scores):
    """A doc as a tagger would leave it, with scores for its first entities."""
    doc = read_examples(nlp, [markup])[0].to_doc(nlp.vocab)
    for ent, score in zip(doc.ents, scores, strict=False):
        ent._.ner_score = score
    return doc


def labels(doc):
    return [ent.label_ for ent in doc.ents]


def links(doc):
    return [ent.kb_id_.removeprefix(DBR) for ent in doc.ents]


def outcome(docs):
    """All that the corrector writes, with tuples as lists."""
    return [
        (
            [(x.start, x.end, x.label_, x.kb_id_, list(x._.dbpedia_types)) for x in doc.ents],
            list(doc._.dbpedia_corrections),
        )
        for doc in docs
    ]


def correct_all(nlp, texts=TEXTS, **options):
    return outcome(nlp.pipe([tagged(nlp, text) for text in texts], **options))


def one_entity(nlp, text, label):
    doc = nlp.make_doc(text)
    doc.ents = [Span(doc, 0, len(doc), label)]
    return doc
