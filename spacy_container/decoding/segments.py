"""The search for the best spans, given scores for each word's class and place."""

from math import exp
from typing import NamedTuple

import numpy

from .tags import OUTSIDE, Bools, Floats, Place

CHUNK_WORDS = 4096


class Segment(NamedTuple):
    """Words `start:end` as an entity of a class, with the probability that this is right."""

    start: int
    end: int
    class_: int
    score: float


class Constraints(NamedTuple):
    """What the doc rules out, each (words,)."""

    taken: Bools  # The word cannot be part of a new span.
    detached: Bools  # The word cannot be in one span with the word before it.


def best_segments(classes: Floats, places: Floats, constraints: Constraints) -> list[Segment]:
    """Find the best segmentation into labelled spans of any length (a semi-Markov search).

    classes: (words, 1 + labels) and places: (words, len(Place)) are log scores. A segmentation
    scores the sum, over words, of the class and the place that it gives them. Places keep two
    touching entities of one label apart. A span's score is its marginal probability.
    """
    # The score of each place, where that of the outside place includes its class.
    steps = places.astype("d")
    steps[:, Place.OUTSIDE] += classes[:, OUTSIDE]
    steps[constraints.taken] = [0, *[-numpy.inf] * (len(Place) - 1)]
    steps[constraints.detached, Place.INSIDE] = steps[constraints.detached, Place.LAST] = -numpy.inf
    labels = classes[:, 1:]
    if not (spans := _search(labels, steps)):
        return []

    before = _sum_prefixes(labels, steps)
    # Read backwards, a span opens at its last word.
    mirrored = [Place.OUTSIDE, Place.LAST, Place.INSIDE, Place.FIRST, Place.ONLY]
    after = _sum_prefixes(labels[::-1], steps[::-1, mirrored])[::-1]
    return [
        Segment(start, end, 1 + label, min(1.0, exp(before[start] + own + after[end] - before[-1])))
        for start, end, label, own in spans
    ]


def _search(labels: Floats, steps: Floats) -> list[tuple[int, int, int, float]]:
    """The best spans as (start, end, label, the span's own log score)."""
    # For each prefix, its best score and the span that then ends it, if any.
    closed = [0.0]
    endings: list[tuple[int, int] | None] = [None]
    # For each label, the best score with a span still open, and where that span starts.
    opened = numpy.full(labels.shape[1], -numpy.inf)
    starts = numpy.zeros(labels.shape[1], dtype=int)
    singles = zip(labels.argmax(1).tolist(), labels.max(1).tolist(), strict=True)
    for i, (row, step, single) in enumerate(zip(labels, steps.tolist(), singles, strict=True)):
        outside, first, inside, last, only = step
        best, ending = closed[i] + outside, None
        if (alone := closed[i] + only + single[1]) > best:
            best, ending = alone, (i, single[0])
        through = opened + row
        if (longer := float(through[label := through.argmax()]) + last) > best:
            best, ending = longer, (int(starts[label]), int(label))
        opened += inside
        starts[opened <= closed[i] + first] = i
        opened = numpy.maximum(opened, closed[i] + first) + row
        closed.append(best)
        endings.append(ending)
    spans, end = [], len(labels)
    while end > 0:
        if ending := endings[end]:
            spans.append((ending[0], end, ending[1], closed[end] - closed[ending[0]]))
        end = ending[0] if ending else end - 1
    return spans[::-1]


def _sum_prefixes(labels: Floats, steps: Floats) -> Floats:
    """The log of the summed scores of all segmentations of each prefix: (words + 1,)."""
    opened, ratios = numpy.zeros(labels.shape[1]), [1.0]
    for start in range(0, len(labels), CHUNK_WORDS):
        rows, chunk = (
            numpy.exp(x[start : start + CHUNK_WORDS], dtype="d") for x in (labels, steps)
        )
        chunk[:, Place.OUTSIDE] += chunk[:, Place.ONLY] * rows.sum(1)
        for row, (single, first, inside, last, _) in zip(rows, chunk.tolist(), strict=True):
            # Everything is kept relative to the last prefix's sum, so that nothing underflows.
            ratios.append(ratio := single + last * float(opened.dot(row)))
            opened = (opened * (inside / ratio) + first / ratio) * row
    return numpy.log(ratios).cumsum()
