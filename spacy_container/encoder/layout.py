"""Docs as one run of word pieces, cut into the windows that the transformer reads."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy
from spacy.tokens import Doc

from ..boundaries import ends_sentence
from ..decoding.tags import Ints
from .pieces import PieceSplitter
from .windows import Window, cut_windows


class Layout(NamedTuple):
    """offsets: (tokens + 1,), where each token's pieces start. edges: The same for docs' tokens."""

    ids: list[int]
    offsets: Ints
    edges: list[int]
    windows: list[Window]

    def windows_over(self, start: int, end: int) -> list[Window]:
        """The windows that keep the pieces of tokens `start:end`."""
        first = bisect_right(self.windows, self.offsets[start], key=lambda x: x.keep_end)
        stop = bisect_left(self.windows, self.offsets[end], key=lambda x: x.keep_start)
        return self.windows[first:stop]


def lay_out(docs: Sequence[Doc], splitter: PieceSplitter, window: int) -> Layout:
    words = [[token.text for token in doc] for doc in docs]
    pieces = splitter.split(set().union(*words))
    ids: list[int] = []
    offsets, windows = [0], []
    for doc_words in words:
        start, sentence_ends = len(ids), []
        for word in doc_words:
            ids += pieces[word]
            offsets.append(len(ids))
            if ends_sentence(word):
                sentence_ends.append(len(ids))
        windows += list(cut_windows(start, len(ids), sentence_ends, window))
    return Layout(ids, numpy.array(offsets), [0, *accumulate(map(len, docs))], windows)
