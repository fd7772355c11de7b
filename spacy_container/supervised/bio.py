"""BIO tags: O is 0, and class c has B at 2c - 1 and I at 2c, so a new label moves no other."""

from collections.abc import Iterator

import numpy

from ..decoding.segments import Constraints
from ..decoding.tags import OUTSIDE, UNKNOWN, Bools, Ints, Place, Tags

BEGINS = slice(1, None, 2)
INSIDES = slice(2, None, 2)


def count_tags(n_labels: int) -> int:
    return 1 + 2 * n_labels


def legal_steps(n_tags: int) -> Bools:
    """(tags, tags): an I follows only the B or the I of its own label."""
    classes = (numpy.arange(n_tags) + 1) // 2
    legal = numpy.ones((n_tags, n_tags), dtype=bool)
    legal[:, INSIDES] = classes[:, None] == classes[INSIDES]
    return legal


def allowed_by_gold(gold: Tags, n_tags: int) -> Bools:
    """(words, tags). An unannotated word may have any tag, but cannot prolong a marked span."""
    opens = numpy.isin(gold.places, (Place.FIRST, Place.ONLY))
    unknown = gold.classes == UNKNOWN
    allowed = (numpy.arange(n_tags) == (2 * gold.classes - opens)[:, None]) | unknown[:, None]
    allowed[1:, INSIDES] &= ~(unknown[1:] & ~unknown[:-1])[:, None]
    return allowed


def allowed_by_doc(constraints: Constraints, n_tags: int) -> Bools:
    """(words, tags)."""
    allowed = numpy.ones((len(constraints.taken), n_tags), dtype=bool)
    allowed[constraints.taken, 1:] = False
    allowed[constraints.detached, INSIDES] = False
    return allowed


def read_spans(tags: Ints) -> Iterator[tuple[int, int, int]]:
    """(start, end, class) for a legal sequence of tags."""
    opens = tags % 2 == 1
    edges = numpy.append(numpy.flatnonzero(opens | (tags == OUTSIDE)), len(tags))
    starts = numpy.flatnonzero(opens)
    ends = edges[edges.searchsorted(starts, side="right")]
    return zip(starts.tolist(), ends.tolist(), ((tags[starts] + 1) // 2).tolist(), strict=True)
