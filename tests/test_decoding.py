import math

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_container.decoding.segments import Constraints, best_segments
from spacy_container.decoding.tags import tag_words


def segmentations(start, n_words, n_labels):
    """Every way to lay labelled spans over words `start:n_words`."""
    if start == n_words:
        yield []
        return
    yield from segmentations(start + 1, n_words, n_labels)
    for end in range(start + 1, n_words + 1):
        for rest in segmentations(end, n_words, n_labels):
            for class_ in range(1, n_labels + 1):
                yield [(start, end, class_), *rest]


@given(st.integers(1, 6), st.integers(1, 3), st.integers(0, 10**6), st.sampled_from([0, 0.3]))
def test_search_and_scores_match_enumeration(n_words, n_labels, seed, constrained):
    rng = numpy.random.default_rng(seed)
    classes, places = rng.normal(size=(n_words, 1 + n_labels)), rng.normal(size=(n_words, 5))
    taken, detached = rng.random((2, n_words)) < constrained
    words = numpy.arange(n_words)
    weighted = []
    for spans in segmentations(0, n_words, n_labels):
        if not any(taken[s:e].any() or detached[s + 1 : e].any() for s, e, _ in spans):
            tags = tag_words(words, spans, ())
            score = classes[words, tags.classes].sum() + places[words, tags.places].sum()
            weighted.append((math.exp(score), spans))

    found = best_segments(classes, places, Constraints(taken, detached))

    assert [segment[:3] for segment in found] == max(weighted)[1]
    total = sum(weight for weight, _ in weighted)
    for segment in found:
        share = sum(weight for weight, spans in weighted if segment[:3] in spans) / total
        assert segment.score == pytest.approx(share)


def test_touching_spans_of_one_label_stay_apart():
    spans = [(0, 2, 1), (2, 3, 1), (3, 4, 1), (4, 7, 1)]
    tags = tag_words(numpy.arange(7), spans, ())
    free = Constraints(*numpy.zeros((2, 7), dtype=bool))
    found = best_segments(9 * numpy.eye(2)[tags.classes], 9 * numpy.eye(5)[tags.places], free)
    assert [segment[:3] for segment in found] == spans
