"""Split words into the transformer's word pieces."""

import unicodedata

from tokenizers import Tokenizer

# The start of a very long token stands for all of it, so it cannot crowd out its neighbours.
MAX_WORD_CHARS = 96
MAX_WORD_PIECES = 24


class PieceSplitter:
    """Splits each word on its own, as if a space came before it.

    No piece then straddles two words, and "Lyon." reads like the "Lyon ." of a tokenised corpus.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer = tokenizer
        probe = tokenizer.encode("a")
        inner = [i for i, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self.prefix: list[int] = probe.ids[: inner[0]]
        self.suffix: list[int] = probe.ids[inner[-1] + 1 :]

    def split(self, words: set[str]) -> dict[str, list[int]]:
        """Each word's piece ids. Whitespace has none."""
        # A "[SEP]" or "<pad>" in a text is text. Pickling loses this flag.
        self.tokenizer.encode_special_tokens = True
        return {word: [] if word.isspace() else self._split_word(word) for word in words}

    def _split_word(self, word: str) -> list[int]:
        text = " " + unicodedata.normalize("NFC", word[:MAX_WORD_CHARS])
        return self.tokenizer.encode(text, add_special_tokens=False).ids[:MAX_WORD_PIECES]
