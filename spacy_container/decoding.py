"""The search for the best spans, given scores for each word's class and place."""

from typing import NamedTuple

import numpy

from .tags import OUTSIDE, Bools, Floats, Place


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
    outside = numpy.where(constraints.taken, 0, classes[:, OUTSIDE] + places[:, Place.OUTSIDE])
    labels = numpy.where(constraints.taken[:, None], -numpy.inf, classes[:, 1:].astype("d"))
    first, inside, last, only = (labels + places[:, [place]] for place in list(Place)[1:])
    inside[constraints.detached] = last[constraints.detached] = -numpy.inf

    closed, opened = _sweep(numpy.maximum, outside, first, inside, last, only)
    spans = []
    end = len(outside)
    while end > 0:
        start = end - 1
        alone, longer = closed[start] + only[start], opened[start] + last[start]
        if closed[start] + outside[start] < closed[end]:
            label = int(numpy.maximum(alone, longer).argmax())
            total = only[start, label]
            if longer[label] > alone[label]:
                start -= 1
                while opened[start + 1, label] > closed[start] + first[start, label]:
                    start -= 1
                middle = inside[start + 1 : end - 1, label].sum()
                total = first[start, label] + middle + last[end - 1, label]
            spans.append((start, end, label + 1, total))
        end = start
    if not spans:
        return []

    before, _ = _sweep(numpy.logaddexp, outside, first, inside, last, only)
    # Read backwards, a span opens at its last word.
    after, _ = _sweep(numpy.logaddexp, *(x[::-1] for x in (outside, last, inside, first, only)))
    segments = []
    for start, end, class_, total in reversed(spans):
        log_probability = before[start] + total + after[len(outside) - end] - before[-1]
        segments.append(Segment(start, end, class_, min(1.0, float(numpy.exp(log_probability)))))
    return segments


def _sweep(
    combine: numpy.ufunc, outside: Floats, first: Floats, inside: Floats, last: Floats, only: Floats
) -> tuple[Floats, Floats]:
    """Combine the scores of all segmentations of each prefix, by their maximum or their sum.

    Returns those that end between spans (words + 1,) and inside one (words + 1, labels).
    """
    closed = numpy.zeros(len(outside) + 1)
    opened = numpy.full((len(outside) + 1, first.shape[1]), -numpy.inf)
    single = combine(outside, combine.reduce(only, axis=1))
    for i in range(len(outside)):
        closed[i + 1] = combine(closed[i] + single[i], combine.reduce(opened[i] + last[i]))
        combine(closed[i] + first[i], opened[i] + inside[i], out=opened[i + 1])
    return closed, opened
