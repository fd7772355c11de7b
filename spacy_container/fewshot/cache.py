"""The examples' word vectors, kept so that an edit encodes only what is new."""

from collections.abc import Sequence

import torch
from spacy.vocab import Vocab

from ..encoder.link import EncoderLink
from ..encoder.states import WordStates
from ..examples.marked import MarkedText


class StateCache:
    """Holds vectors, in half precision, for as long as the encoder stays the same."""

    def __init__(self, link: EncoderLink) -> None:
        self.link = link
        self._fingerprint = ""
        self._states: dict[tuple, WordStates] = {}

    def encode(self, examples: Sequence[MarkedText]) -> list[tuple[MarkedText, WordStates]]:
        """Pair each example with its vectors."""
        if (fingerprint := self.link.fingerprint()) != self._fingerprint:
            self._fingerprint, self._states = fingerprint, {}
        # Sorted, because rounding depends on the batch and must not follow the user's order.
        new = {_key(x): x for x in sorted(examples, key=_key) if _key(x) not in self._states}
        vocab = Vocab()
        states = self.link.encode(example.to_doc(vocab) for example in new.values())
        halves = (WordStates(x, torch.from_numpy(y).half().numpy()) for x, y in states)
        self._states.update(zip(new, halves, strict=True))
        return [(example, self._states[_key(example)]) for example in examples]

    def retain(self, examples: Sequence[MarkedText]) -> None:
        """Forget the vectors of all other examples."""
        keys = set(map(_key, examples))
        self._states = {key: states for key, states in self._states.items() if key in keys}


def _key(example: MarkedText) -> tuple:
    return example.words, example.spaces
