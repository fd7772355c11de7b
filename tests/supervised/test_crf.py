"""The CRF against a sum over every sequence of tags."""

from collections import Counter
from itertools import pairwise, product

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_container.decoding.tags import tag_words
from spacy_container.supervised.bio import allowed_by_gold
from spacy_container.supervised.crf import Lattice, Potentials, negative_log_likelihood

NAMES = ["O", "B-1", "I-1", "B-2", "I-2"]


@st.composite
def batches(draw):
    """Potentials, lengths, and the tags that each word may have, among them always O."""
    lengths = numpy.array(draw(st.lists(st.integers(1, 4), min_size=1, max_size=3)))
    tags, scale = draw(st.sampled_from([1, 3, 5])), draw(st.sampled_from([0.5, 3, 40]))
    random = numpy.random.default_rng(draw(st.integers(0, 2**32)))
    emissions = scale * random.normal(size=(lengths.sum(), tags))
    allowed = random.random(emissions.shape) < 0.7
    allowed[:, 0] = True
    return Potentials(emissions, random.normal(size=(tags, tags))), lengths, allowed


def is_legal(path):
    steps = pairwise(["O", *(NAMES[tag] for tag in path)])
    return all(b[0] != "I" or a[1:] == b[1:] for a, b in steps)


def spans_of(path):
    spans = []
    for i, name in enumerate(NAMES[tag] for tag in path):
        if name != "O":
            spans.append((i if name[0] == "B" else spans.pop()[0], i + 1, int(name[2])))
    return spans


def every_path(potentials, lengths, allowed):
    """For each sequence, the log score of each path that is legal and allowed."""
    emissions, transitions = potentials
    for rows in numpy.split(numpy.arange(len(emissions)), lengths.cumsum()[:-1]):
        paths = filter(is_legal, product(*(numpy.flatnonzero(allowed[row]) for row in rows)))
        yield {
            path: emissions[rows, path].sum() + sum(transitions[x] for x in pairwise((0, *path, 0)))
            for path in paths
        }


def log_total(scores):
    return numpy.logaddexp.reduce(list(scores.values()))


def expected_counts(potentials, lengths, allowed):
    tags, steps = (numpy.zeros_like(x) for x in potentials)
    firsts = lengths.cumsum() - lengths
    for first, scores in zip(firsts, every_path(potentials, lengths, allowed), strict=True):
        total = log_total(scores)
        for path, score in scores.items():
            tags[first + numpy.arange(len(path)), path] += numpy.exp(score - total)
            numpy.add.at(steps, ((0, *path), (*path, 0)), numpy.exp(score - total))
    return tags, steps


@given(batches())
def test_totals_and_marginals(batch):
    potentials, lengths, allowed = batch
    lattice = Lattice(potentials.legal().within(allowed), lengths)
    assert lattice.log_totals == pytest.approx([log_total(x) for x in every_path(*batch)])
    for found, wanted in zip(lattice.marginals(), expected_counts(*batch), strict=True):
        assert found == pytest.approx(wanted, abs=1e-9)


@given(batches())
def test_the_best_path_and_its_spans_probabilities(batch):
    potentials, lengths, allowed = batch
    lattice = Lattice(potentials.legal().within(allowed), lengths)
    for found, scores in zip(lattice.best_spans(), every_path(*batch), strict=True):
        assert [span[:3] for span in found] == spans_of(max(scores, key=scores.get))
        chances, total = Counter(), log_total(scores)
        for path, score in scores.items():
            chances.update(dict.fromkeys(spans_of(path), numpy.exp(score - total)))
        for start, end, _, by_label in found:
            wanted = [chances[start, end, 1 + i] for i in range(len(by_label))]
            assert by_label == pytest.approx(wanted, abs=1e-9)


@given(batches())
def test_the_likelihood_and_its_gradient(batch):
    potentials, lengths, allowed = batch
    free = potentials, lengths, numpy.ones_like(allowed)
    loss, gradient = negative_log_likelihood(potentials.legal(), lengths, allowed)
    totals = [sum(map(log_total, every_path(*x))) for x in (free, batch)]
    assert loss == pytest.approx(totals[0] - totals[1], abs=1e-9)
    counts = zip(gradient, expected_counts(*free), expected_counts(*batch), strict=True)
    for found, every, gold in counts:
        assert found == pytest.approx(every - gold, abs=1e-9)


def test_unannotated_words_allow_just_the_paths_that_keep_the_marked_spans():
    gold = tag_words(numpy.arange(6), [(1, 3, 2)], unknown=[0, 3, 4])
    zeros = Potentials(numpy.zeros((6, 5)), numpy.zeros((5, 5)))
    [paths] = every_path(zeros, numpy.array([6]), allowed_by_gold(gold, 5))
    legal = filter(is_legal, product(range(5), repeat=6))
    assert set(paths) == {x for x in legal if (1, 3, 2) in spans_of(x) and x[5] == 0}


def test_a_long_sequence_neither_overflows_nor_drifts():
    emissions = numpy.tile([[0, 60, 0], [0, 0, 60], [60, 0, 0]], (4000, 1))
    lattice = Lattice(Potentials(emissions, numpy.zeros((3, 3))).legal(), numpy.array([12_000]))
    [spans] = lattice.best_spans()
    assert [span[:2] for span in spans] == [(i, i + 2) for i in range(0, 12_000, 3)]
    assert [span[3][0] for span in spans] == pytest.approx([1] * 4000)
