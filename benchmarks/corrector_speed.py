"""How fast an index builds and opens, and how fast the corrector runs on it."""

import argparse
import gzip
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from .corpora import draw_supports, read_split
from .tables import print_header, print_row
from .timing import REPEATS, peak_megabytes, seconds

RESOURCE = b"<http://dbpedia.org/resource/"


def time_build(dumps: Sequence[Path], output: Path, triples: int) -> None:
    command = [sys.executable, "-m", "spacy", "container", "index", *dumps, "--output", output]
    taken = seconds(lambda: subprocess.run(command, check=True, capture_output=True), 1)
    peak, size = peak_megabytes(resource.RUSAGE_CHILDREN), output.stat().st_size / 1e6
    result = f"{triples / taken:,.0f} triples/s, peak {peak:,.0f} MB, a file of {size:,.0f} MB"
    print_row(f"Build from {triples:,} triples", result)


def multiply(dumps: Sequence[Path], output: Path, times: int) -> None:
    """Write the dumps several times over, under other names each time."""
    with gzip.open(output, "wb", compresslevel=1) as file:
        for i in range(times):
            for path in dumps:
                with gzip.open(path) as dump:
                    while lines := b"".join(dump.readlines(1 << 20)):
                        renamed = lines.replace(RESOURCE, RESOURCE + b"%d" % i)
                        file.write(renamed.replace(b'"@en', b' %d"@en' % i))


def time_corrector(
    work: str, nlp: Language, index: Path, docs: Sequence[Doc], run: Callable
) -> None:
    """Each run has a new corrector, which has looked nothing up and learned no map yet."""
    times = []
    for _ in range(REPEATS):
        corrector = nlp.add_pipe("dbpedia_corrector", config={"index": str(index)})
        copies = [doc.copy() for doc in docs]
        times.append(seconds(lambda: list(run(corrector, copies)), 1))  # noqa: B023
        nlp.remove_pipe("dbpedia_corrector")
    print_row(work, f"{sum(map(len, docs)) / median(times):,.0f} words/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder laid out in docs/benchmarks.md")
    parser.add_argument("dumps", type=Path, nargs="+", help="gzipped N-Triples")
    parser.add_argument("--times", type=int, default=10, help="the size of the larger build")
    args = parser.parse_args()
    print_header("Work", "Result")
    with tempfile.TemporaryDirectory() as folder:
        index, larger = Path(folder, "index"), Path(folder, "larger.nt.gz")
        triples = sum(1 for path in args.dumps for _ in gzip.open(path))  # noqa: SIM115
        time_build(args.dumps, index, triples)
        if args.times > 1:
            multiply(args.dumps, larger, args.times)
            time_build([larger], Path(folder, "larger"), triples * args.times)

        nlp = spacy.blank("en")
        docs = [
            text.to_doc(nlp.vocab)
            for split in ("dev", "test")
            for text in read_split(args.corpora, "wikigold", split)
        ]
        config = {"index": str(index)}
        taken = seconds(lambda: nlp.create_pipe("dbpedia_corrector", config=config)(docs[0].copy()))
        print_row("Open the index and correct one document", f"{taken:.3f} s")
        time_corrector("WikiGold's documents", nlp, index, docs, lambda x, y: x.pipe(y))
        text = Doc.from_docs(docs * 10)
        time_corrector(f"One text of {len(text):,} words", nlp, index, [text], map)
        docs = [text.to_doc(nlp.vocab) for text in read_split(args.corpora, "wikigold", "train")]
        time_corrector("Its sentences", nlp, index, docs, lambda x, y: x.pipe(y))
        time_corrector("Its sentences, one at a time", nlp, index, docs, map)

        support = draw_supports(args.corpora, "politics", "test", 5, 1)[0]
        nlp.add_pipe("container_ner").add_examples(support)
        docs = list(nlp.pipe(text.text for text in read_split(args.corpora, "politics", "test")))
        work = "CrossNER politics after `container_ner`"
        time_corrector(work, nlp, index, docs, lambda x, y: x.pipe(y))


if __name__ == "__main__":
    main()
