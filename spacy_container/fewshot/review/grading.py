"""Compare a tagger's spans with the marked ones: scores, and each error by its kind."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from ...examples.marked import LabelledSpan, MarkedText
from ...spans import ScoredSpan


class Error(NamedTuple):
    """A span found where another is marked, found where none is, or marked and missed."""

    kind: Literal["label", "boundary", "unmarked", "missed"]
    marked: LabelledSpan | None
    found: ScoredSpan | None


class Grades:
    """Counts for each label. A loose match has the right label and any overlap."""

    def __init__(self) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.confusions: Counter[tuple[str, str]] = Counter()

    def add(self, example: MarkedText, found: Sequence[ScoredSpan]) -> list[Error]:
        """Count one text's spans, leaving out those that its annotation says nothing about."""
        marked, unknown = example.token_spans, set(example.unknown)
        touched: set[LabelledSpan] = set()
        matched, errors = set(), []
        for span in found:
            others = _overlapping(marked, span)
            out_of_scope = example.labels is not None and span.label not in example.labels
            if not others and (out_of_scope or unknown.intersection(range(span.start, span.end))):
                continue
            alike = [other for other in others if other[2] == span.label]
            is_exact = span[:3] in alike
            self.counts[span.label].update(found=1, exact=is_exact, loose_found=bool(alike))
            touched.update(others)
            matched.update(alike)
            if alike and not is_exact:
                errors.append(Error("boundary", alike[0], span))
            elif others and not alike:
                errors.append(Error("label", others[0], span))
                self.confusions[others[0][2], span.label] += 1
            elif not others:
                errors.append(Error("unmarked", None, span))
        for other in marked:
            self.counts[other[2]].update(marked=1, loose_marked=other in matched)
        return errors + [Error("missed", other, None) for other in marked if other not in touched]

    def summary(self) -> dict[str, Any]:
        confusions = sorted(self.confusions.items(), key=lambda item: (-item[1], item[0]))
        return {
            **_scores(sum(self.counts.values(), Counter())),
            "labels": {label: _scores(self.counts[label]) for label in sorted(self.counts)},
            "confusions": [{"marked": x, "found": y, "count": n} for (x, y), n in confusions],
        }


def _overlapping(marked: Sequence[LabelledSpan], span: ScoredSpan) -> Sequence[LabelledSpan]:
    first = bisect_right(marked, span.start, key=lambda other: other[1])
    return marked[first : bisect_left(marked, span.end, key=lambda other: other[0])]


def _scores(counts: Counter[str]) -> dict[str, Any]:
    def rates(right_found: int, right_marked: int) -> dict[str, float]:
        p, r = right_found / max(1, counts["found"]), right_marked / max(1, counts["marked"])
        return {"precision": p, "recall": r, "f1": 2 * p * r / (p + r) if p + r else 0.0}

    return {
        "marked": counts["marked"],
        "exact": rates(counts["exact"], counts["exact"]),
        "loose": rates(counts["loose_found"], counts["loose_marked"]),
    }
