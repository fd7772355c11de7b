"""What a user says about labels without marking sentences: descriptions and lists of terms."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy
from spacy.language import Language

from ..decoding.tags import Floats, tag_words
from ..examples.labels import check_label
from ..examples.limits import MAX_TERMS, check_limit
from ..examples.marked import MarkedTerm, MarkedText
from ..examples.reader import read_examples

Words = tuple[str, ...]

MAX_DESCRIPTION_WORDS = 100
# More terms than this add nothing to what a label is like. The rest are still matched as written.
MAX_ENCODED_TERMS = 50
# A term alone is often ambiguous. In a list, the others show what kind of thing it is.
TERMS_PER_LIST = 5
# What each word of a listed term gains, for its label and for its place, in log odds.
TERM_BONUS = 3.0


@dataclass(frozen=True)
class Hints:
    """An unchanging set of hints. A label that was only declared has an empty description."""

    descriptions: Mapping[str, Words] = field(default_factory=dict)
    terms: Mapping[str, tuple[Words, ...]] = field(default_factory=dict)

    @cached_property
    def labels(self) -> list[str]:
        """The labels that have a hint, in an order that owes nothing to their spelling."""
        hinted = [x for x in {**self.descriptions, **self.terms} if any(self._of(x))]
        return sorted(hinted, key=self._of)

    def with_description(self, nlp: Language, label: str, description: str | None) -> "Hints":
        check_label(label)
        if description is None:
            return replace(self, descriptions={label: (), **self.descriptions})
        [words] = _split(nlp, [description], f"The description of {label!r}")
        if len(words) > MAX_DESCRIPTION_WORDS:
            raise ValueError(
                f"The description of {label!r} has {len(words)} words, and the limit is "
                f'{MAX_DESCRIPTION_WORDS}. A short phrase, such as "legal form", works best.'
            )
        return replace(self, descriptions={**self.descriptions, label: words})

    def with_terms(self, nlp: Language, terms: Mapping[str, Iterable[str]]) -> "Hints":
        form = 'Terms are a list for each label, as in {"DRUG": ["aspirin", "folic acid"]}'
        if not isinstance(terms, Mapping):
            raise ValueError(f"{form}, not a {type(terms).__name__}.")
        added = {}
        for label, listed in terms.items():
            check_label(label)
            if isinstance(listed, str) or not isinstance(listed, Iterable):
                raise ValueError(f"{form}, but {label!r} has {listed!r}.")
            listed = list(islice(listed, MAX_TERMS + 1))
            check_limit(len(listed), MAX_TERMS, "terms")
            added[label] = _split(nlp, listed, f"A term of {label!r}")
        return self._merge(added)

    def with_marked_terms(self, terms: Iterable[MarkedTerm]) -> "Hints":
        added: dict[str, list[Words]] = {}
        for term in terms:
            added.setdefault(term.token_spans[0][2], []).append(term.words)
        return self._merge(added) if added else self

    def without(self, label: str) -> "Hints":
        descriptions, terms = dict(self.descriptions), dict(self.terms)
        descriptions.pop(label, None)
        terms.pop(label, None)
        return Hints(descriptions, terms)

    def description_texts(self, label: str) -> list[MarkedText]:
        """The label's description, if it has one, as a text that is one span."""
        words = self.descriptions.get(label, ())
        return [_marked(words, [(0, len(words), label)])] if words else []

    def term_texts(self, label: str) -> list[MarkedText]:
        """Sentences that list the label's terms."""
        terms, texts = self.terms.get(label, ())[:MAX_ENCODED_TERMS], []
        for i in range(0, len(terms), TERMS_PER_LIST):
            words, spans = ["They", "include"], []
            group = terms[i : i + TERMS_PER_LIST]
            joiners = [*[","] * len(group), "and", "."][-len(group) :]
            for term, joiner in zip(group, joiners, strict=True):
                spans.append((len(words), len(words) + len(term), label))
                words += [*term, joiner]
            texts.append(_marked(words, spans))
        return texts

    def favour_terms(
        self, words: Iterable[str], labels: Sequence[str], classes: Floats, places: Floats
    ) -> None:
        """Raise the log scores of the listed terms among the words, in place."""
        for start, end, found in self.find_terms(list(words)) if self.terms else ():
            classes[start:end, [1 + labels.index(label) for label in found]] += TERM_BONUS
            shape = tag_words(numpy.arange(end - start), [(0, end - start, 1)], ()).places
            places[numpy.arange(start, end), shape] += TERM_BONUS

    def find_terms(self, words: Sequence[str]) -> Iterator[tuple[int, int, list[str]]]:
        """The longest listed terms among the words, in any letter case, with their labels."""
        labels, sizes = self._term_index
        folded, start = tuple(word.casefold() for word in words), 0
        while start < len(folded):
            ends = (start + size for size in sizes.get(folded[start], ()))
            end = next((x for x in ends if x <= len(folded) and folded[start:x] in labels), None)
            if end:
                yield start, end, labels[folded[start:end]]
            start = end or start + 1

    @cached_property
    def _term_index(self) -> tuple[dict[Words, list[str]], dict[str, list[int]]]:
        """Each term's labels, and the sizes of the terms that each word starts, longest first."""
        labels: dict[Words, list[str]] = {}
        sizes: dict[str, set[int]] = {}
        for label, terms in self.terms.items():
            for term in {tuple(word.casefold() for word in words) for words in terms}:
                labels.setdefault(term, []).append(label)
                sizes.setdefault(term[0], set()).add(len(term))
        return labels, {word: sorted(found, reverse=True) for word, found in sizes.items()}

    def _merge(self, added: Mapping[str, Iterable[Words]]) -> "Hints":
        merged = dict(self.terms)
        for label, terms in added.items():
            # Scattered, so that the first few stand for all of an alphabetical list.
            merged[label] = tuple(sorted({*merged.get(label, ()), *terms}, key=_scatter))
        return replace(self, terms=merged)

    def _of(self, label: str) -> tuple[Words, tuple[Words, ...]]:
        return self.descriptions.get(label, ()), self.terms.get(label, ())


def _split(nlp: Language, texts: Sequence[object], what: str) -> list[Words]:
    for text in texts:
        if not isinstance(text, str) or not any(map(str.isalnum, text)):
            raise ValueError(f"{what} must be a string with a letter or a digit, not {text!r}.")
    tokenised = read_examples(nlp, [(text, []) for text in texts])
    return [tuple(word for word in text.words if not word.isspace()) for text in tokenised]


def _scatter(words: Words) -> tuple[int, Words]:
    return zlib.crc32(" ".join(words).encode()), words


def _marked(words: Sequence[str], spans: Sequence[tuple[int, int, str]]) -> MarkedText:
    return MarkedText(tuple(words), (True,) * len(words), tuple(spans))
