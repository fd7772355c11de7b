"""Where the surface of a text shows that a paragraph or a sentence ends."""

from spacy.pipeline import Sentencizer
from spacy.tokens import Token

FULL_STOPS = frozenset(Sentencizer.default_punct_chars)


def is_paragraph_break(token: Token) -> bool:
    """Whether the token holds a blank line. A single newline may be only a wrapped line."""
    text = token.text
    return text.isspace() and (text.count("\n") > 1 or "\u2029" in text)


def ends_sentence(token: Token) -> bool:
    """Whether a sentence probably ends with this token."""
    return token.text in FULL_STOPS or is_paragraph_break(token)
