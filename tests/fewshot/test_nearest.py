from itertools import pairwise, product

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_container.decoding.segments import Constraints
from spacy_container.fewshot.heads.nearest import SCORE_SHARPNESS, NearestHead, nearest_segments
from spacy_container.fewshot.heads.transitions import count_transitions, expand_transitions, viterbi

COUNTS = numpy.array([[6, 4, 0], [8, 2, 0], [5, 4, 1]])


@given(st.integers(0, 10**6))
def test_a_class_scores_as_its_nearest_word(seed):
    rng = numpy.random.default_rng(seed)
    support, classes = rng.normal(size=(9, 2, 5)).astype("f"), numpy.arange(9) % 3
    # An exact match, at distance zero, must count.
    queries = numpy.concatenate([rng.normal(size=(4, 2, 5)).astype("f"), support[:1]])

    scores = NearestHead(support, classes, 3)(queries)[0] / SCORE_SHARPNESS

    def distance(one, other):
        one, other = (x[-1] / numpy.linalg.norm(x[-1]) for x in (one, other))
        return ((one - other) ** 2).sum()

    expected = [[-min(distance(q, s) for s in support[c::3]) for c in range(3)] for q in queries]
    assert scores == pytest.approx(numpy.array(expected), abs=1e-5)


def test_a_prototype_is_the_mean_of_its_class():
    support = numpy.array([[[1, 0]], [[0, 1]], [[1, 0.8]]], dtype="f")
    head, query = NearestHead(support, numpy.array([0, 0, 2]), 3), numpy.ones((1, 1, 2), dtype="f")
    assert (head(query)[0].argmax(), head.prototypes(query)[0].argmax()) == (2, 0)


@given(st.integers(1, 5), st.integers(1, 3), st.integers(0, 10**6))
def test_viterbi_matches_enumeration(n_words, n_labels, seed):
    emissions = numpy.random.default_rng(seed).normal(size=(n_words, 1 + n_labels))
    table = expand_transitions(COUNTS, n_labels, tau=0.8)

    def score(path):
        steps = sum(table[1 + a, b] for a, b in pairwise([-1, *path]))
        return steps + emissions[range(n_words), path].sum()

    best = max(product(range(1 + n_labels), repeat=n_words), key=score)
    assert viterbi(emissions, table).tolist() == list(best)


def test_abstract_transitions_are_counted_and_spread():
    counts = count_transitions(numpy.array(x) for x in ([0, 0, 1, 1, 2, 0], [2, -1, 0]))
    assert counts.tolist() == [[1, 1, 0], [1, 1, 0], [1, 1, 1]]
    expected = [[0.6, 0.2, 0.2], [0.8, 0.1, 0.1], [0.5, 0.4, 0.1], [0.5, 0.1, 0.4]]
    assert numpy.exp(expand_transitions(COUNTS, 2, tau=1)) == pytest.approx(numpy.array(expected))
    roots = numpy.sqrt([0.8, 0.2])
    assert numpy.exp(expand_transitions(COUNTS, 1, tau=0.5))[1] == pytest.approx(roots / sum(roots))


def test_runs_respect_constraints_and_transitions():
    scores = numpy.array([[-1, 0], [-0.1, -0.2], [-1, 0], [-1, 0], [-1, 0]]) * SCORE_SHARPNESS
    constraints = Constraints(numpy.arange(5) == 4, numpy.arange(5) == 3)
    sticky = expand_transitions(numpy.array([[1, 1, 0], [1, 1, 0], [1, 3, 0]]), 1, tau=1)
    assert [x[:2] for x in nearest_segments(scores, constraints)] == [(0, 1), (2, 3), (3, 4)]
    assert [x[:2] for x in nearest_segments(scores, constraints, sticky)] == [(0, 3), (3, 4)]
