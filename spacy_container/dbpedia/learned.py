"""A map from classes to a user's own labels, learned from a few-shot tagger and its examples."""

from collections.abc import Iterable, Sequence

import numpy
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ..decoding.tags import Floats
from ..examples.labels import plain_words
from ..examples.marked import MarkedText
from ..fewshot.component import ContainerNER
from .label_maps import BORROWED, Fits, LabelMap
from .names import tidy
from .ontology import Lineage
from .retrieval import Retriever

# Each class's votes for each label, which a saved corrector keeps.
Votes = dict[str, dict[str, float]]

# In votes: what a class inherits from its parent, and the tagger's reading of the class's name.
PARENT_VOTES = 1.0
NAME_VOTES = 2.0
NAMESAKE_VOTES = 0.3
# A made-up name, so that only the class's name before it says what it is.
STRANGER = "Marlen"
# That "nice" is also a city, and "breakfast" a band, says nothing of their labels.
_PROPER = frozenset(
    {"Person", "Organisation", "Place", "Work", "FictionalCharacter", "MeanOfTransportation"}
)


def count_votes(examples: Sequence[MarkedText], retriever: Retriever) -> Votes:
    """Let each distinct marked name vote for its label under its classes and their ancestors."""
    marked: set[tuple[str, str]] = set()
    for example in examples:
        text = example.text
        marked.update((tidy(text[start:end]), label) for start, end, label in example.spans)
    found = retriever.look_up({name for name, _ in marked})
    votes: Votes = {}
    for name, label in sorted(marked):
        is_word = name.islower() and " " not in name
        voters = [x for x in found[name] if not is_word or _PROPER.isdisjoint(x.classes)]
        weights = [1.0 if candidate.primary else NAMESAKE_VOTES for candidate in voters]
        for candidate, weight in zip(voters, weights, strict=True):
            for class_ in candidate.classes:
                tally = votes.setdefault(class_, {})
                tally[label] = tally.get(label, 0.0) + weight / max(1.0, sum(weights))
    return votes


class LearnedMap(LabelMap):
    """Speaks only to labels with an example that DBpedia knows, in the same branch of classes.

    A class's labels are those of its parent, updated by its own votes and by how the tagger reads
    its name. The spelling of labels plays no part.
    """

    def __init__(self, tagger: ContainerNER, votes: Votes) -> None:
        super().__init__({}, {label for tally in votes.values() for label in tally})
        self.kin = frozenset(tagger.labels)
        self.votes = votes
        self._tagger = tagger
        self._order = tagger.labels
        self._readings: dict[str, Floats] = {}

    def prepare(self, lineages: Iterable[Lineage]) -> None:
        wanted = {
            name for lineage in set(lineages) if lineage[-1] in self.votes for name in lineage
        }
        if new := sorted(wanted.difference(self._readings)):
            vocab = Vocab()
            read = self._tagger.weigh_labels([_introduce(name, vocab) for name in new])
            for name, shares in zip(new, read, strict=True):
                self._readings[name] = self._as_array(shares)

    def _fit(self, lineage: Lineage) -> Fits:
        if lineage[-1] not in self.votes:
            return {}
        self.prepare([lineage])
        shares = numpy.full(len(self._order), 1 / len(self._order))
        for name in reversed(lineage):
            votes = self._as_array(self.votes.get(name, {}))
            shares = votes + NAME_VOTES * self._readings[name] + PARENT_VOTES * shares
            shares /= shares.sum()
        fits = dict(zip(self._order, (shares / shares.max()).tolist(), strict=True))
        # A label with no example in this branch may still be right, but is never given or linked.
        attested = self.votes[lineage[-1]]
        return {x: fit if x in attested else min(fit, BORROWED) for x, fit in fits.items()}

    def _as_array(self, values: dict[str, float]) -> Floats:
        return numpy.array([values.get(label, 0.0) for label in self._order])


def _introduce(class_: str, vocab: Vocab) -> Span:
    """The name in "The musical artist Marlen ."."""
    words = ["The", *plain_words(class_), STRANGER, "."]
    return Doc(vocab, words=words)[-2:-1]
