"""Sums and searches over chains of tags, for many sequences at once.

emissions: (words, tags), the log scores of all sequences' words, laid end to end.
lengths: (sequences,), none of them 0.
transitions: (tags, tags), the log score of going from the row's tag to the column's.
"""

from collections.abc import Callable, Iterator

import numpy

from .tags import Floats, Ints


def best_paths(
    emissions: Floats, lengths: Ints, transitions: Floats, start: Floats, end: Floats | float = 0.0
) -> Ints:
    """Each word's tag in its sequence's best path (Viterbi).

    start, end: (tags,), the log scores of opening and of closing a sequence with each tag.
    """
    best = emissions + _sweep(
        emissions, lengths, start, lambda scores: (scores[:, :, None] + transitions).max(1)
    )
    steps = list(_steps(lengths))
    last = lengths.cumsum() - 1
    tags = numpy.empty(len(emissions), dtype=numpy.intp)
    tags[last] = (best[last] + end).argmax(1)
    for rows in steps[:0:-1]:
        tags[rows - 1] = (best[rows - 1] + transitions.T[tags[rows]]).argmax(1)
    return tags


def sum_prefixes(emissions: Floats, lengths: Ints, transitions: Floats, start: Floats) -> Floats:
    """For each word and tag, the log of the summed scores of all ways to arrive there.

    The word's own emission is left out.
    """
    factors = numpy.exp(transitions)

    def advance(scores: Floats) -> Floats:
        top = scores.max(1, keepdims=True)
        return numpy.log(numpy.exp(scores - top) @ factors) + top

    with numpy.errstate(divide="ignore"):
        return _sweep(emissions, lengths, start, advance)


def _sweep(
    emissions: Floats, lengths: Ints, start: Floats, advance: Callable[[Floats], Floats]
) -> Floats:
    arrived = numpy.empty_like(emissions)
    scores = numpy.tile(start, (len(lengths), 1))
    for rows in _steps(lengths):
        arrived[rows] = scores = scores[: len(rows)]
        scores = advance(scores + emissions[rows])
    return arrived


def _steps(lengths: Ints) -> Iterator[Ints]:
    """The rows of all first words, then of all second words, and so on, longer sequences first."""
    order = numpy.argsort(-lengths, kind="stable")
    firsts = (lengths.cumsum() - lengths)[order]
    counts = len(lengths) - numpy.bincount(lengths).cumsum()[:-1]
    return (firsts[:count] + i for i, count in enumerate(counts.tolist()))
