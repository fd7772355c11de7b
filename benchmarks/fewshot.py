"""The few-shot benchmark: exact-span micro F1 from K examples a label, by the public interface."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, pstdev

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_container.examples.marked import MarkedText
from spacy_container.examples.sampling import draw_shots

from .corpora import SETS, UNIVERSAL, read_set


def measure_f1(nlp: Language, support: Sequence[MarkedText], test: Sequence[MarkedText]) -> float:
    """Learn from `support`, and score `test` on its own tokens."""
    ner = nlp.get_pipe("container_ner")
    ner.clear_examples()
    ner.add_examples(support)
    examples = [
        Example(Doc(nlp.vocab, list(x.words), list(x.spaces)), x.to_doc(nlp.vocab)) for x in test
    ]
    return 100 * nlp.evaluate(examples)["ents_f"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder laid out in docs/benchmarks.md")
    parser.add_argument("--sets", nargs="+", choices=[*SETS, *UNIVERSAL], default=SETS)
    parser.add_argument("--lang", default="en", help="chooses the default encoder")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--shots", type=int, default=5)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--methods", nargs="+", default=["fitted", "nearest"])
    parser.add_argument("--encoder", help="a Hugging Face name, folder or adapter file")
    parser.add_argument("--limit", type=int, help="score only the first N sentences of each set")
    args = parser.parse_args()

    pipelines = {method: spacy.blank(args.lang) for method in args.methods}
    for method, nlp in pipelines.items():
        config = {"method": method, "model": {"tok2vec": {"name": args.encoder}}}
        nlp.add_pipe("container_ner", config=config)

    print(
        f"{args.shots}-shot F1 on {args.split}: mean ± standard deviation of {args.draws} draws\n"
    )
    print(f"| Set | {' | '.join(args.methods)} |\n|---|{'---|' * len(args.methods)}")
    rows = []
    for name in args.sets:
        train, test = read_set(args.corpora, name, args.split)
        supports = [draw_shots(train, args.shots, seed) for seed in range(args.draws)]
        rows.append(
            [
                [measure_f1(nlp, x, test[: args.limit]) for x in supports]
                for nlp in pipelines.values()
            ]
        )
        print_row(name, rows[-1])
    columns = zip(*rows, strict=True)
    print_row("**Mean**", [[mean(draw) for draw in zip(*x, strict=True)] for x in columns])


def print_row(name: str, cells: Sequence[Sequence[float]]) -> None:
    print(
        f"| {name} | {' | '.join(f'{mean(x):.1f} ± {pstdev(x):.1f}' for x in cells)} |", flush=True
    )


if __name__ == "__main__":
    main()
