"""Split a training corpus's labels by DBpedia's classes, so that the encoder keeps them apart."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import spacy

from ..decoding.tags import SUBTYPE
from ..examples.marked import MarkedText
from ..examples.sampling import count_labels
from .label_maps import closest_scheme

# Pages get these classes when nothing closer is known, so they are no kind of their own.
_BROAD = frozenset({"Person", "Organisation", "Place", "Settlement", "Building", "Species"})


def add_subtypes(examples: Sequence[MarkedText], index: Path) -> Iterator[MarkedText]:
    """Turn "location-GPE" into "location-GPE@Country" where the corrector links to a country."""
    nlp = spacy.blank("xx")
    config = {"index": str(index), "scheme": closest_scheme(count_labels(examples))}
    nlp.add_pipe("dbpedia_corrector", config=config)
    docs = [example.to_doc(nlp.vocab) for example in examples]
    for doc in docs:
        for ent in doc.ents:
            ent._.ner_score = 1.0
    for example, doc in zip(examples, nlp.pipe(docs), strict=True):
        subtypes = {
            (ent.start, ent.end, ent.label_): f"{ent.label_}{SUBTYPE}{classes[0]}"
            for ent in doc.ents
            if (classes := ent._.dbpedia_types) and classes[0] not in _BROAD
        }
        spans = tuple((*span[:2], subtypes.get(span, span[2])) for span in example.token_spans)
        yield replace(example, token_spans=spans)
