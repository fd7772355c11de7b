"""Put each label's description into a training batch, as a listener sees only the batch."""

import json
import random
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from ...decoding.tags import SUBTYPE
from ...examples.labels import plain_words

Batcher = Callable[[Iterable[Example]], Iterable[list[Example]]]

# The key in a reference doc's `user_data` that holds the label which its text describes.
DESCRIBES = "spacy_container.describes"


@registry.batchers("spacy_container.with_descriptions.v1")
def with_descriptions(batcher: Batcher, descriptions: str | None = None) -> Batcher:
    """Add to each batch one unannotated doc for each of its labels.

    descriptions: A JSON file that gives labels lists of wordings, to choose from at random. Any
        other label is described by its own name.
    """
    wordings = json.loads(Path(descriptions).read_bytes()) if descriptions else {}
    if not isinstance(wordings, dict) or not all(isinstance(x, list) for x in wordings.values()):
        raise ValueError(f'{descriptions} must give each label a list, as in {{"GPE": ["city"]}}.')
    return partial(_add_descriptions, batcher, wordings)


def _add_descriptions(
    batcher: Batcher, descriptions: dict[str, list[str]], examples: Iterable[Example]
) -> Iterator[list[Example]]:
    for batch in batcher(examples):
        vocab, added = batch[0].reference.vocab, []
        for label in dict.fromkeys(ent.label_ for x in batch for ent in x.reference.ents):
            wordings = descriptions.get(label)
            words = (
                random.choice(wordings).split()
                if wordings
                else plain_words(label.rpartition(SUBTYPE)[2])
            )
            reference = Doc(vocab, words=words, user_data={DESCRIBES: label})
            added.append(Example(Doc(vocab, words=words), reference))
        yield [*batch, *added]
