"""Whether marking the sentences that `suggest` chooses beats marking as many random ones."""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from spacy_container.examples.marked import MarkedText
from spacy_container.examples.sampling import draw_shots
from spacy_container.fewshot.review.suggest import MAX_WORDS

from .corpora import CROSSNER, SETS, read_split
from .tables import print_header, print_row, with_spread
from .trials import Trials, blank_docs, score

POOL = 1500


def read_pool(root: Path, name: str, split: str) -> list[MarkedText]:
    """CrossNER's training splits hold 100 or 200 sentences, so for its test the dev split joins."""
    extra = read_split(root, name, "dev") if name in CROSSNER and split == "test" else []
    return [*read_split(root, name, "train"), *extra]


def choose(trials: Trials, pool: Sequence[MarkedText], n: int) -> list[MarkedText]:
    """The corpus's own marks stand in for the user's corrections."""
    by_text = {example.text: example for example in pool}
    suggested = trials.ner.suggest(blank_docs(trials.nlp.vocab, pool), n)
    return [by_text[record["text"]] for record in suggested]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder laid out in docs/benchmarks.md")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--n", type=int, default=50)
    parser.add_argument("--draws", type=int, default=3)
    args = parser.parse_args()
    trials, rows = Trials.on_encoder("en"), []
    print_header("Set", "Start", "Random", "Suggested", "Gain", "Words: random / suggested")
    for name in SETS:
        corpus, gold = (
            read_pool(args.corpora, name, args.split),
            read_split(args.corpora, name, args.split),
        )
        docs, draws = trials.encode(gold), []
        for seed in range(args.draws):
            start = draw_shots(corpus, 1, seed)
            pool = [x for x in corpus if x not in start and len(x.words) <= MAX_WORDS]
            pool = random.Random(-1 - seed).sample(pool, min(POOL, len(pool)))
            trials.learn(start)
            additions, scores = [[], pool[: args.n], choose(trials, pool, args.n)], []
            for added in additions:
                trials.learn([*start, *added])
                scores.append(score(trials.tag(docs), gold).f1)
            words = [sum(len(x.words) for x in added) for added in additions[1:]]
            draws.append([*scores, scores[2] - scores[1], *words])
        rows.append(draws)
        report(name, draws)
    report("**Mean**", [[*map(mean, zip(*draw, strict=True))] for draw in zip(*rows, strict=True)])


def report(name: str, draws: Sequence[Sequence[float]]) -> None:
    *scores, random_words, chosen_words = zip(*draws, strict=True)
    print_row(
        name, *map(with_spread, scores), f"{mean(random_words):,.0f} / {mean(chosen_words):,.0f}"
    )


if __name__ == "__main__":
    main()
