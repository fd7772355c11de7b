"""The few-shot benchmark: exact-span micro F1 from K examples a label, by the public interface."""

import argparse
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy
from spacy.tokens import Doc

from spacy_container.examples.marked import MarkedText
from spacy_container.examples.sampling import count_labels

from .corpora import FURTHER, MULTILINGUAL, SETS, draw_supports, in_plain_words, read_split
from .tables import print_header, print_row, with_spread
from .trials import Scores, Trials, score

SETTINGS = ("0", "terms", "1", "5", "20", "5-bare")
TERMS = 10
OFF_TOPIC_SENTENCES = 200
BINS = 10


class Run(NamedTuple):
    """One draw on one set.

    off_topic: The percentage of entity-free tweets in which something was tagged.
    spans: Each tagged span's score, and whether it is right.
    """

    scores: Scores
    off_topic: float
    spans: list[tuple[float, bool]]


def teach(trials: Trials, args: argparse.Namespace, name: str, setting: str) -> Iterator[None]:
    """Teach the tagger once for each draw of a setting."""
    amount, _, variant = setting.partition("-")
    train = read_split(args.corpora, name, "train")
    trials.ner.method = variant if variant in ("nearest", "viterbi") else "fitted"
    if amount == "terms":
        for seed in range(args.draws):
            trials.learn([])
            trials.ner.add_terms(draw_terms(train, seed))
            yield
        return
    shots = int(amount)
    supports = draw_supports(args.corpora, name, args.split, shots, args.draws) if shots else [[]]
    for support in supports:
        trials.learn(support)
        for label in () if variant else count_labels(train):
            trials.ner.add_label(label, in_plain_words(label))
        yield


def draw_terms(train: Sequence[MarkedText], seed: int) -> dict[str, list[str]]:
    """Each label's first distinct mentions in a shuffle."""
    terms: dict[str, dict[str, None]] = {}
    for text in random.Random(seed).sample(list(train), len(train)):
        for start, end, label in text.token_spans:
            if any(map(str.isalnum, term := " ".join(text.words[start:end]))):
                terms.setdefault(label, {})[term] = None
    return {label: list(found)[:TERMS] for label, found in terms.items()}


def measure(trials: Trials, docs: list[Doc], gold: list[MarkedText], off_topic: list[Doc]) -> Run:
    spans = [
        (ent._.ner_score, (ent.start, ent.end, ent.label_) in text.token_spans)
        for doc, text in zip(trials.tag(docs), gold, strict=True)
        for ent in doc.ents
    ]
    return Run(score(docs, gold), 100 * mean(bool(x.ents) for x in trials.tag(off_topic)), spans)


def calibration_error(runs: Sequence[Run]) -> float:
    """The expected gap between score and accuracy, over bins of equal width."""
    scores, right = numpy.array([span for run in runs for span in run.spans]).reshape(-1, 2).T
    bins = numpy.minimum((scores * BINS).astype(int), BINS - 1)
    return abs(numpy.bincount(bins, scores - right)).sum() / max(1, len(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder laid out in docs/benchmarks.md")
    parser.add_argument("--sets", nargs="+", choices=[*SETS, *FURTHER, *MULTILINGUAL], default=SETS)
    parser.add_argument("--lang", default="en", help="chooses the default encoder")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument(
        "--settings",
        nargs="+",
        default=SETTINGS,
        help='"terms", or K shots with descriptions; K-bare, K-nearest and K-viterbi have none',
    )
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--encoder", help="a Hugging Face name, folder or adapter file")
    parser.add_argument("--full-precision", action="store_true")
    parser.add_argument("--limit", type=int, help="score only the first N sentences of each set")
    args = parser.parse_args()

    trials = Trials.on_encoder(args.lang, name=args.encoder, full_precision=args.full_precision)
    tweets = [x for x in read_split(args.corpora, "wnut", args.split) if not x.token_spans]
    off_topic = trials.encode(tweets[:OFF_TOPIC_SENTENCES])
    print(f"F1 on {args.split}: mean ± standard deviation over draws (mean precision)")
    print_header("Set", *args.settings)
    rows = []
    for name in args.sets:
        gold = read_split(args.corpora, name, args.split)[: args.limit]
        docs = trials.encode(gold)
        rows.append(
            [
                [measure(trials, docs, gold, off_topic) for _ in teach(trials, args, name, setting)]
                for setting in args.settings
            ]
        )
        print_row(name, *[summarise([runs]) for runs in rows[-1]])
    columns = list(zip(*rows, strict=True))
    pooled = [[run for runs in column for run in runs] for column in columns]
    print_row("**Mean**", *[summarise(column) for column in columns])
    print_row("Calibration error", *[f"{calibration_error(runs):.3f}" for runs in pooled])
    print_row("Off topic", *[f"{mean(run.off_topic for run in runs):.0f}%" for runs in pooled])


def summarise(sets: Sequence[Sequence[Run]]) -> str:
    """Average each draw over the sets, as far as they all have draws."""
    draws = [mean(run.scores.f1 for run in draw) for draw in zip(*sets, strict=False)]
    precision = mean(mean(run.scores.precision for run in runs) for runs in sets)
    return f"{with_spread(draws)} ({precision:.0f})"


if __name__ == "__main__":
    main()
