"""Draw a K-shot support set from a corpus."""

import random
from collections import Counter
from collections.abc import Sequence

from .marked import MarkedText


def count_labels(examples: Sequence[MarkedText]) -> Counter[str]:
    """The number of mentions of each label."""
    return Counter(label for example in examples for *_, label in example.token_spans)


def draw_shots(corpus: Sequence[MarkedText], shots: int, seed: int) -> list[MarkedText]:
    """Shuffle, then, rarest label first, add texts until every label has `shots` mentions."""
    pool = list(corpus)
    random.Random(seed).shuffle(pool)
    totals = count_labels(pool)
    drawn: dict[int, MarkedText] = {}
    counts: Counter[str] = Counter()
    for label in sorted(totals, key=totals.__getitem__):
        for i, example in enumerate(pool):
            if counts[label] >= shots:
                break
            if i not in drawn and any(span[2] == label for span in example.token_spans):
                drawn[i] = example
                counts += count_labels([example])
    return list(drawn.values())
