"""Cut a text of any length into the windows that the transformer reads, and batch them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy

from ..decoding.tags import Ints

# A shorter stretch is joined to its neighbour: it is often an abbreviation, not a sentence.
MIN_WINDOW = 8
# Below this size a batch wastes more on the call than it could on padding.
MIN_BATCH_PIECES = 256
MAX_PADDING = 0.15


class Window(NamedTuple):
    """Pieces `start:end` are read, and the states of `keep_start:keep_end` are used."""

    start: int
    end: int
    keep_start: int
    keep_end: int

    @property
    def size(self) -> int:
        return self.end - self.start


def cut_windows(start: int, end: int, sentence_ends: Sequence[int], size: int) -> Iterator[Window]:
    """Cover pieces `start:end` so that each is kept exactly once.

    A sentence gets a window to itself, because examples are sentences and a word's vector should
    not depend on the length of its document. A sentence longer than `size` is read in overlapping
    windows, each of which drops an eighth of its states at an inner edge.
    """
    cuts = [start]
    for cut in sentence_ends:
        if cut - cuts[-1] >= MIN_WINDOW and end - cut >= MIN_WINDOW:
            cuts.append(cut)
    margin = size // 8
    for first, last in pairwise([*cuts, end]):
        kept = first
        while kept < last:
            left = max(first, min(kept - margin, last - size))
            right = min(last, left + size)
            keep_end = right if right == last else right - margin
            yield Window(left, right, kept, keep_end)
            kept = keep_end


def batch_windows(
    windows: Sequence[Window], max_pieces: int, *, padded: bool
) -> Iterator[list[Window]]:
    """Group windows of like size, longest first.

    padded: Whether each window will cost as much as the longest in its batch.
    """
    batch: list[Window] = []
    filled = 0
    for window in sorted(windows, key=lambda window: -window.size):
        cost = batch[0].size if padded and batch else window.size
        wasteful = window.size < cost * (1 - MAX_PADDING) and filled >= MIN_BATCH_PIECES
        if batch and (filled + cost > max_pieces or wasteful):
            yield batch
            batch, filled, cost = [], 0, window.size
        batch.append(window)
        filled += cost
    if batch:
        yield batch


def kept_pieces(batch: Sequence[Window], prefix: int, suffix: int) -> tuple[Ints, Ints]:
    """Where the kept pieces are among a batch's states, and in the text.

    prefix, suffix: The number of special pieces before and after each window.
    """
    sources, targets, offset = [], [], prefix
    for window in batch:
        targets.append(numpy.arange(window.keep_start, window.keep_end))
        sources.append(targets[-1] + (offset - window.start))
        offset += window.size + suffix + prefix
    return numpy.concatenate(sources), numpy.concatenate(targets)
