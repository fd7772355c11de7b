"""Word vectors from a transformer's word-piece states."""

from typing import Any, NamedTuple, cast

import numpy
from numpy.typing import NDArray
from spacy_transformers.data_classes import TransformerData
from thinc.api import NumpyOps, to_numpy


class WordStates(NamedTuple):
    """The vectors of one doc's words. Tokens with no word piece, such as whitespace, have none."""

    tokens: NDArray[numpy.intp]  # (words,) each word's index in the doc
    vectors: NDArray[numpy.float32]  # (words, layers, width), the top layer last

    def between(self, start: int, end: int) -> NDArray[numpy.float32]:
        """The vectors of tokens `start:end`."""
        return self.vectors[(self.tokens >= start) & (self.tokens < end)]


def word_states(data: TransformerData) -> WordStates:
    """Average each word's pieces, in every layer that the encoder gave."""
    lengths = to_numpy(data.align.lengths)
    tokens = numpy.flatnonzero(lengths)
    if not len(tokens):
        return WordStates(tokens, numpy.zeros((0, 0, 0), dtype="f"))
    layers = [*data.model_output.get("inner_states", ()), data.model_output["last_hidden_state"]]
    pieces = to_numpy(data.align.dataXd).ravel()
    vectors = numpy.empty((len(tokens), len(layers), data.width), dtype="f")
    for i, layer in enumerate(layers):
        rows = to_numpy(layer).reshape(-1, data.width)[pieces].astype("f", copy=False)
        vectors[:, i] = NumpyOps().reduce_mean(rows, cast(Any, lengths[tokens].astype("i")))
    return WordStates(tokens, vectors)
