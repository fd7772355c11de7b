"""Cut a text of any length into the windows that the transformer reads, and batch them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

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


def batch_windows(windows: Sequence[Window], max_pieces: int) -> Iterator[list[Window]]:
    """Group windows of like size, longest first, so that little of a batch is padding."""
    batch: list[Window] = []
    for window in sorted(windows, key=lambda window: -window.size):
        if batch:
            longest = batch[0].size
            wasteful = window.size < longest * (1 - MAX_PADDING)
            filled = longest * len(batch)
            if filled + longest > max_pieces or (wasteful and filled >= MIN_BATCH_PIECES):
                yield batch
                batch = []
        batch.append(window)
    if batch:
        yield batch
