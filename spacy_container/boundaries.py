"""Where the surface of a text shows that a paragraph or a sentence ends."""

from spacy.pipeline import Sentencizer

FULL_STOPS = frozenset(Sentencizer.default_punct_chars)


def is_paragraph_break(word: str) -> bool:
    """Whether a token's text holds a blank line. A single newline may be only a wrapped line."""
    return word.isspace() and (word.count("\n") > 1 or "\u2029" in word)


def ends_sentence(word: str) -> bool:
    """Whether a sentence probably ends with this token's text."""
    return word in FULL_STOPS or is_paragraph_break(word)
