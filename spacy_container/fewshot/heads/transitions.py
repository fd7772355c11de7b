"""The paper's Viterbi step, whose transitions know only outside, same label and other label."""

from collections.abc import Iterable

import numpy

from ...decoding.chains import best_paths
from ...decoding.tags import OUTSIDE, UNKNOWN, Floats, Ints

# Rows and columns of the abstract counts. Entering an entity from outside counts as SAME.
START, FROM_OUTSIDE, FROM_ENTITY = range(3)
TO_OUTSIDE, TO_SAME, TO_OTHER = range(3)
MIN_PROBABILITY = 1e-6


def count_transitions(sentences: Iterable[Ints]) -> Floats:
    """Count abstract transitions (3, 3) in sentences given as each word's class."""
    counts = numpy.zeros((3, 3))
    for classes in sentences:
        previous = numpy.roll(classes, 1)
        previous[:1] = OUTSIDE
        rows = numpy.where(previous == OUTSIDE, FROM_OUTSIDE, FROM_ENTITY)
        rows[:1] = START
        is_same = (previous == OUTSIDE) | (previous == classes)
        columns = numpy.select([classes == OUTSIDE, is_same], [TO_OUTSIDE, TO_SAME], TO_OTHER)
        known = (classes != UNKNOWN) & (previous != UNKNOWN)
        numpy.add.at(counts, (rows[known], columns[known]), 1)
    return counts


def expand_transitions(counts: Floats, n_labels: int, tau: float) -> Floats:
    """Spread abstract counts evenly over the labels, and flatten them by the power `tau`.

    Returns log probabilities (2 + labels, 1 + labels): from the start, then from each class.
    """
    shares = counts / numpy.maximum(counts.sum(1, keepdims=True), 1e-12)
    table = numpy.empty((2 + n_labels, 1 + n_labels))
    table[:2, 0], table[:2, 1:] = shares[:2, TO_OUTSIDE], shares[:2, [TO_SAME]] / n_labels
    table[2:, 0] = shares[FROM_ENTITY, TO_OUTSIDE]
    table[2:, 1:] = shares[FROM_ENTITY, TO_OTHER] / max(1, n_labels - 1)
    numpy.fill_diagonal(table[2:, 1:], shares[FROM_ENTITY, TO_SAME])
    table = numpy.maximum(table, MIN_PROBABILITY) ** tau
    return numpy.log(table / table.sum(1, keepdims=True))


def viterbi(emissions: Floats, transitions: Floats) -> Ints:
    """The best class for each word, from log scores (words, classes) and `expand_transitions`."""
    return best_paths(emissions, numpy.array([len(emissions)]), transitions[1:], transitions[START])
