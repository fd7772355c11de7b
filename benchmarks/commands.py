"""Time and peak memory of each command, at a usual size, ten times that, and a large one."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import zlib
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter

from .corpora import read_split
from .speed.workloads import many_examples
from .tables import print_header, print_row


def run(work: str, *args: object) -> None:
    command = [sys.executable, "-m", "spacy", "container", *map(str, args)]
    start = perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print_row(work, f"{perf_counter() - start:.0f}", f"{megabytes:,.0f}")


def write_examples(root: Path, path: Path, size: int, splits: int) -> str:
    """splits: Each label becomes this many, by a hash of the mention."""
    examples, labels = many_examples(root, size), set()
    with path.open("w") as file:
        for example in examples:
            text = example.text
            spans = [
                (a, b, f"{x}-{zlib.crc32(text[a:b].encode()) % splits}")
                for a, b, x in example.spans
            ]
            labels.update(label for *_, label in spans)
            print(json.dumps({"text": text, "label": spans}), file=file)
    words = sum(len(example.words) for example in examples)
    return f"{len(examples):,} examples, {words:,} words, {len(labels)} labels"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder laid out in docs/benchmarks.md")
    root = parser.parse_args().corpora
    print_header("Command", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        examples, texts, model = (Path(folder, x) for x in ("a.jsonl", "a.txt", "model"))
        for size, splits in ((20_000, 5), (2000, 1), (200, 1)):
            about = write_examples(root, examples, size, splits)
            run(f"`learn`: {about}", "learn", examples, "--output", model, "--expand")
            if splits == 1:
                run("`check` on those", "check", "--model", model)
        lines = [example.text for example in read_split(root, "bc5cdr", "train")]
        for size in (1000, 10_000):
            texts.write_text("\n".join(islice(cycle(lines), size)))
            about = f"{size:,} sentences, {len(texts.read_text().split()):,} words"
            run(f"`tag`: {about}", "tag", texts, "--model", model)
            run("`suggest` on those", "suggest", texts, "--model", model)


if __name__ == "__main__":
    main()
