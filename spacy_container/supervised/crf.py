"""A linear-chain CRF over BIO tags. Each sequence is read as if an O stood before and after it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy

from ..decoding.chains import best_paths, sum_prefixes
from ..decoding.tags import OUTSIDE, Bools, Floats, Ints
from .bio import BEGINS, INSIDES, legal_steps, read_spans


class Potentials(NamedTuple):
    """Log scores: emissions (words, tags) and transitions (tags, tags)."""

    emissions: Floats
    transitions: Floats

    def legal(self) -> "Potentials":
        """With no way to an I but from its own B or I."""
        steps = legal_steps(len(self.transitions))
        return Potentials(self.emissions, numpy.where(steps, self.transitions, -numpy.inf))

    def within(self, allowed: Bools) -> "Potentials":
        """With only the tags that are allowed at each word."""
        return Potentials(numpy.where(allowed, self.emissions, -numpy.inf), self.transitions)


class Lattice:
    """All paths through a batch of sequences, whose words are laid end to end.

    lengths: (sequences,), none of them 0.
    """

    def __init__(self, potentials: Potentials, lengths: Ints) -> None:
        self.emissions, self.transitions = emissions, steps = [x.astype("d") for x in potentials]
        self.lengths = lengths
        self.lasts = lengths.cumsum() - 1
        self.before = sum_prefixes(emissions, lengths, steps, steps[OUTSIDE])
        self.after = sum_prefixes(emissions[::-1], lengths[::-1], steps.T, steps[:, OUTSIDE])[::-1]
        closed = (self.before[self.lasts] + emissions[self.lasts]) + steps[:, OUTSIDE]
        self.log_totals = numpy.logaddexp.reduce(closed, axis=1)
        # From here on, before + emission + after is a log probability.
        self.before -= self.log_totals.repeat(lengths)[:, None]

    def marginals(self) -> Potentials:
        """Each word's probability of each tag, and how often each transition is expected."""
        reached = self.before + self.emissions
        tags = numpy.exp(reached + self.after)
        inner = numpy.delete(numpy.arange(len(tags)), self.lasts)
        top = reached[inner].max(1, keepdims=True)
        onward = numpy.exp(self.emissions[inner + 1] + self.after[inner + 1] + top)
        steps = numpy.exp(reached[inner] - top).T @ onward * numpy.exp(self.transitions)
        steps[OUTSIDE] += tags[self.lasts + 1 - self.lengths].sum(0)
        steps[:, OUTSIDE] += tags[self.lasts].sum(0)
        return Potentials(tags, steps)

    def best_spans(self) -> Iterator[list[tuple[int, int, int, Floats]]]:
        """Each sequence's best path, as (start, end, class, each label's probability there)."""
        steps = self.transitions
        tags = best_paths(self.emissions, self.lengths, steps, steps[OUTSIDE], steps[:, OUTSIDE])
        for stop, length in zip((self.lasts + 1).tolist(), self.lengths.tolist(), strict=True):
            first = stop - length
            yield [
                (start, end, class_, self._weigh_span(first + start, first + end, stop))
                for start, end, class_ in read_spans(tags[first:stop])
            ]

    def _weigh_span(self, start: int, end: int, stop: int) -> Floats:
        """The probability of a span that covers `start:end`, less that of one that goes on."""
        covers = self._weigh_run(start, end)
        return (covers - self._weigh_run(start, end + 1) if end < stop else covers).clip(0, 1)

    def _weigh_run(self, start: int, end: int) -> Floats:
        """Each label's probability of a B at `start` and an I at each later word before `end`."""
        score = self.before[start, BEGINS] + self.emissions[start, BEGINS]
        if end - start == 1:
            return numpy.exp(score + self.after[start, BEGINS])
        score += self.emissions[start + 1 : end, INSIDES].sum(0) + self.after[end - 1, INSIDES]
        score += self.transitions[BEGINS, INSIDES].diagonal()
        return numpy.exp(score + (end - start - 2) * self.transitions.diagonal()[INSIDES])


def negative_log_likelihood(
    potentials: Potentials, lengths: Ints, allowed: Bools
) -> tuple[float, Potentials]:
    """Of all paths that keep to the allowed tags, summed over the sequences, and its gradient."""
    every, gold = Lattice(potentials, lengths), Lattice(potentials.within(allowed), lengths)
    gradient = Potentials(*map(numpy.subtract, every.marginals(), gold.marginals()))
    return float((every.log_totals - gold.log_totals).sum()), gradient
