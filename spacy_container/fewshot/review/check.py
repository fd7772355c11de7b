"""How good a tagger is, on a test set or by cross-validation, and which examples look wrong."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab
from tqdm import tqdm

from ...encoder.states import WordStates
from ...examples.marked import MarkedText
from ...examples.sampling import count_labels
from ..finder import Finder
from ..learner import Learner
from .explain import Mentions
from .grading import Error, Grades

# More folds leave out less of a small set, whose every example counts. A large one needs few.
FOLDS = 10
FOLDS_IF_MANY = 4
MANY = 500
# An example is suspect if the tagger that learned from the others is this sure of something else.
SUSPECT_SCORE = 0.5
NEAREST = 2


def check_on_test(
    learner: Learner, finder: Finder, test: Sequence[MarkedText], progress: bool
) -> dict[str, Any]:
    if not count_labels(test):
        raise ValueError("No entity is marked in the test set, so there is nothing to score.")
    grades, vocab = Grades(), Vocab()
    encoded = zip(test, learner.link.encode(x.to_doc(vocab) for x in test), strict=True)
    shown = tqdm(encoded, "Checking", len(test), unit=" texts", disable=not progress)
    errors = list(_grade(grades, learner, finder, shown))
    seen = {example.text for example in learner.support.examples}
    about = {"folds": 0, "texts": len(test), "seen": sum(x.text in seen for x in test)}
    return {**about, **grades.summary(), "errors": _surest_first(errors), "suspects": []}


def cross_validate(
    learner: Learner, make_finder: Callable[[Learner], Finder], progress: bool
) -> dict[str, Any]:
    learner.require_examples("to be checked without a test set")
    folds = _deal(learner.support.ordered)
    if sum(bool(count_labels(fold)) for fold in folds) < 2:
        raise ValueError("Checking needs two examples with an entity, or a test set.")
    grades = Grades()
    errors: list[dict[str, Any]] = []
    for fold in tqdm(folds, "Checking", unit=" folds", disable=not progress):
        rest = learner.on_examples(x for other in folds if other is not fold for x in other)
        errors += _grade(grades, rest, make_finder(rest), learner.cache.encode(fold))
    errors = _surest_first(errors)
    # A label with no example in the other folds could not have been given.
    spread = Counter(label for fold in folds for label in count_labels(fold))
    suspects = [
        error
        for error in errors
        if error["found"]
        and error["found"]["score"] >= SUSPECT_SCORE
        and (not error["marked"] or spread[error["marked"]["label"]] > 1)
    ]
    about = {"folds": len(folds), "texts": len(learner.support.examples), "seen": 0}
    return {**about, **grades.summary(), "errors": errors, "suspects": suspects}


def _deal(ordered: Sequence[MarkedText]) -> list[list[MarkedText]]:
    """Spread each label over the folds, the rarest first, and keep copies of a text together."""
    totals = count_labels(ordered)
    rank = {label: (count, i) for i, (label, count) in enumerate(totals.items())}
    groups = [list(copies) for _, copies in groupby(ordered, key=lambda x: x.words)]
    groups.sort(key=lambda x: min(map(rank.__getitem__, count_labels(x)), default=(0, 0)))
    n = min(len(groups), FOLDS if len(groups) < MANY else FOLDS_IF_MANY)
    return [[example for group in groups[i::n] for example in group] for i in range(n)]


def _grade(
    grades: Grades,
    learner: Learner,
    finder: Finder,
    encoded: Iterable[tuple[MarkedText, WordStates]],
) -> Iterator[dict[str, Any]]:
    mentions, vocab = Mentions(learner), Vocab()
    for example, (tokens, vectors) in encoded:
        states = WordStates(tokens, vectors.astype("f", copy=False))
        doc, text = example.to_doc(vocab), example.text
        for error in grades.add(example, finder.find(doc, [states])):
            rows = states.between(*(error.found or error.marked or ())[:2])
            nearest = mentions.nearest(rows, NEAREST) if len(rows) else []
            yield {"text": text, **_describe(error, doc), "nearest": nearest}


def _describe(error: Error, doc: Doc) -> dict[str, Any]:
    def in_characters(start: int, end: int, label: str) -> dict[str, Any]:
        return {"start": doc[start].idx, "end": doc[start:end].end_char, "label": label}

    kind, marked, found = error
    return {
        "kind": kind,
        "marked": marked and in_characters(*marked),
        "found": found and {**in_characters(*found[:3]), "score": found.score},
    }


def _surest_first(errors: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(errors, key=lambda error: -error["found"]["score"] if error["found"] else 0)
