"""Word vectors from a transformer's word-piece states."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy
from numpy.typing import NDArray
from spacy.tokens import Doc
from spacy_transformers.data_classes import TransformerData
from thinc.api import NumpyOps, to_numpy

from ..decoding.tags import Ints
from .layout import Layout, lay_out
from .shim import EncoderShim

# Word vectors take about 30 kB a word on their way through, so they go this many at a time.
PART_WORDS = 2048


class WordStates(NamedTuple):
    """The vectors of one doc's words. Tokens with no word piece, such as whitespace, have none."""

    tokens: NDArray[numpy.intp]  # (words,) each word's index in the doc
    vectors: NDArray[numpy.float32]  # (words, layers, width), the top layer last

    def between(self, start: int, end: int) -> NDArray[numpy.float32]:
        """The vectors of tokens `start:end`."""
        return self.vectors[slice(*self.tokens.searchsorted((start, end)))]


def join_parts(parts: Iterable[WordStates]) -> WordStates:
    """One doc's states, from its parts."""
    if filled := [part for part in parts if len(part.tokens)]:
        return WordStates(*map(numpy.concatenate, zip(*filled, strict=True)))
    return WordStates(numpy.zeros(0, dtype=numpy.intp), numpy.zeros((0, 0, 0), dtype="f"))


def read_parts(data: TransformerData) -> Iterator[WordStates]:
    """The states in a `transformer` component's output, in every layer that it gave."""
    lengths, pieces = to_numpy(data.align.lengths), to_numpy(data.align.dataXd).ravel()
    if not len(pieces):
        return
    layers = [*data.model_output.get("inner_states", ()), data.model_output["last_hidden_state"]]
    rows = [to_numpy(layer).reshape(-1, data.width) for layer in layers]
    offsets = numpy.append(0, lengths.cumsum())
    for start in range(0, len(lengths), PART_WORDS):
        part = offsets[start : start + PART_WORDS + 1]
        yield _pool([x[pieces[part[0] : part[-1]]] for x in rows], part, start)


def encode_parts(shim: EncoderShim, docs: Sequence[Doc]) -> Iterator[Iterable[WordStates]]:
    """Run the encoder, on a long doc a part at a time. Several docs must fit in one part."""
    layout = lay_out(docs, shim.splitter, shim.window_size)
    size = layout.edges[-1]
    if len(docs) == 1:
        cuts = pairwise([*range(0, size, PART_WORDS), size])
        yield (_encode(shim, layout, start, end) for start, end in cuts)
        return
    states = _encode(shim, layout, 0, size)
    for start, end in pairwise(layout.edges):
        words = slice(*states.tokens.searchsorted((start, end)))
        yield [WordStates(states.tokens[words] - start, states.vectors[words])]


def _encode(shim: EncoderShim, layout: Layout, start: int, end: int) -> WordStates:
    windows, offsets = layout.windows_over(start, end), layout.offsets[start : end + 1]
    skipped = windows[0].keep_start if windows else 0
    layers = shim.encode(layout.ids, windows, is_train=False)
    rows = [x[offsets[0] - skipped : offsets[-1] - skipped].cpu().numpy() for x in layers]
    return _pool(rows, offsets, start)


def _pool(layers: Sequence[Any], offsets: Ints, first_token: int) -> WordStates:
    """Average each token's pieces. offsets: (tokens + 1,), where they start."""
    lengths = numpy.diff(offsets)
    tokens = numpy.flatnonzero(lengths)
    vectors = numpy.empty((len(tokens), len(layers), layers[0].shape[1]), dtype="f")
    for i, rows in enumerate(layers if len(tokens) else ()):
        sizes = cast(Any, lengths[tokens].astype("i"))
        vectors[:, i] = NumpyOps().reduce_mean(rows.astype("f", copy=False), sizes)
    return WordStates(first_token + tokens, vectors)
