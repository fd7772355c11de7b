"""Where the surface of a text shows that a paragraph or a sentence ends."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from spacy.pipeline import Sentencizer

FULL_STOPS = frozenset(Sentencizer.default_punct_chars)
# A shorter stretch is joined to its neighbour: it is often an abbreviation, not a sentence.
MIN_WORDS = 5
MAX_WORDS = 100


def is_paragraph_break(word: str) -> bool:
    """Whether a token's text holds a blank line. A single newline may be only a wrapped line."""
    return word.isspace() and (word.count("\n") > 1 or "\u2029" in word)


def ends_sentence(word: str) -> bool:
    """Whether a sentence probably ends with this token's text."""
    return word in FULL_STOPS or is_paragraph_break(word)


def split_sentences(words: Sequence[str], *, at_stops: bool = True) -> Iterator[slice]:
    """Cover the tokens with their probable sentences, cutting those over MAX_WORDS evenly.

    at_stops: False ends a sentence at a blank line only.
    """
    cuts = [0]
    for end, word in enumerate(words, 1):
        may_stop = at_stops and min(end - cuts[-1], len(words) - end) >= MIN_WORDS
        if end == len(words) or is_paragraph_break(word) or (may_stop and ends_sentence(word)):
            cuts.append(end)
    for start, end in pairwise(cuts):
        parts = -((start - end) // MAX_WORDS)
        edges = (start + (end - start) * i // parts for i in range(parts + 1))
        yield from (slice(*pair) for pair in pairwise(edges))
