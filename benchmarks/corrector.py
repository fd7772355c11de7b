"""What `dbpedia_corrector` does to the F1 of three taggers, and how many changes are right."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import spacy
from spacy.pipeline import Pipe
from spacy.tokens import Doc

from spacy_container.examples.marked import MarkedText

from .corpora import CROSSNER, SETS, draw_supports, read_split
from .taggers import BERT, tag_with_bert, train_stock_ner
from .trials import Trials, blank_docs, score

VERDICTS = ("right", "wrong", "neither")


def measure(corrector: Pipe, docs: list[Doc], gold: Sequence[MarkedText]) -> list[float]:
    """F1 before and after, and the number of changes with each verdict.

    A change is right if the new entity is, and wrong if the old one was.
    """
    before = score(docs, gold).f1
    verdicts: Counter[str] = Counter()
    for doc, text in zip(corrector.pipe(docs), gold, strict=True):
        for change in doc._.dbpedia_corrections:
            new, old = (
                (change[f"{x}start"], change[f"{x}end"], change[f"{x}label"]) in text.spans
                for x in ("", "old_")
            )
            verdicts["right" if new else "wrong" if old else "neither"] += 1
    return [before, score(docs, gold).f1, *(verdicts[verdict] for verdict in VERDICTS)]


def report(tagger: str, name: str, runs: Sequence[Sequence[float]]) -> None:
    before, after, *counts = zip(*runs, strict=True)
    f1 = f"{mean(before):.1f} | {mean(after):.1f} | {mean(after) - mean(before):+.2f}"
    print(f"| {tagger} | {name} | {f1} | {' / '.join(str(sum(x)) for x in counts)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder laid out in docs/benchmarks.md")
    parser.add_argument("index", help="from `spacy container index`")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--encoder", help="a Hugging Face name, folder or adapter file")
    args = parser.parse_args()
    config = {"index": args.index}
    print(f"| Tagger | Set | Before | After | Gain | Changes: {' / '.join(VERDICTS)} |")
    print("|---|---|---|---|---|---|")

    trials = Trials.on_encoder("en", name=args.encoder)
    corrector = trials.nlp.add_pipe("dbpedia_corrector", config=config)
    runs: dict[str, list] = {}
    for name in (*SETS, "wikigold", "wnut"):
        gold = read_split(args.corpora, name, args.split)
        docs = trials.encode(gold)
        for support in draw_supports(args.corpora, name, args.split, 5, args.draws):
            trials.learn(support)
            runs.setdefault(name, []).append(measure(corrector, trials.tag(docs), gold))
        report("`container_ner`", name, runs[name])
    report("`container_ner`", "**CrossNER**", [run for name in CROSSNER for run in runs[name]])

    gold = read_split(args.corpora, "wikigold", args.split)
    nlp = spacy.blank("en")
    corrector = nlp.add_pipe("dbpedia_corrector", config=config)
    docs = blank_docs(nlp.vocab, gold)
    tag_with_bert(docs)
    unscored = [Doc(nlp.vocab).from_bytes(doc.to_bytes(exclude=["user_data"])) for doc in docs]
    report(BERT, "wikigold", [measure(corrector, docs, gold)])
    report(f"{BERT}, scores withheld", "wikigold", [measure(corrector, unscored, gold)])

    nlp = train_stock_ner(read_split(args.corpora, "wikigold", "train"))
    docs = list(nlp.pipe(blank_docs(nlp.vocab, gold)))
    corrector = nlp.add_pipe("dbpedia_corrector", config=config)
    report("spaCy's `ner`", "wikigold", [measure(corrector, docs, gold)])


if __name__ == "__main__":
    main()
