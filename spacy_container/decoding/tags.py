"""Spans as per-word arrays, the form in which losses, heads and decoders see them."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

Ints = NDArray[numpy.intp]
Floats = NDArray[numpy.floating]
Bools = NDArray[numpy.bool_]

# A word's class is OUTSIDE, or a label's number counted from 1.
OUTSIDE = 0
UNKNOWN = -1
# In a training corpus, "PLACE@City" is a kind of PLACE, and no evidence against a plain PLACE.
SUBTYPE = "@"


class Place(IntEnum):
    """A word's place in a span."""

    OUTSIDE = 0
    FIRST = 1
    INSIDE = 2
    LAST = 3
    ONLY = 4


class Tags(NamedTuple):
    """Each word's class and place, both (words,), and UNKNOWN where it is not annotated."""

    classes: Ints
    places: Ints


def tag_words(tokens: Ints, spans: Iterable[tuple[int, int, int]], unknown: Iterable[int]) -> Tags:
    """Tag the words at the sorted token indices `tokens`.

    spans: (start, end, class) in token indices.
    unknown: The token indices that have no annotation.
    """
    classes = numpy.where(numpy.isin(tokens, list(unknown)), UNKNOWN, OUTSIDE)
    places = classes.copy()
    for start, end, class_ in spans:
        first, stop = numpy.searchsorted(tokens, (start, end))
        classes[first:stop] = class_
        places[first:stop] = Place.INSIDE if stop - first > 1 else Place.ONLY
        if stop - first > 1:
            places[first], places[stop - 1] = Place.FIRST, Place.LAST
    return Tags(classes, places)


def join_tags(parts: Iterable[Tags]) -> Tags:
    classes, places = zip(*parts, strict=True)
    return Tags(numpy.concatenate(classes), numpy.concatenate(places))
