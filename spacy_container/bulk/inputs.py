"""Stream the texts to tag from files, folders or standard input."""

import io
import json
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..examples.files import (
    JSONL_SUFFIXES,
    READ_ERRORS,
    decode,
    holds_one_value,
    is_json_record,
    list_files,
    open_file,
    parse_json,
    read_docs,
    read_json_value,
    suffix_of,
)

STDIN = Path("-")
SUFFIXES = {"", ".txt", ".text", ".md", ".json", ".parquet", ".spacy", *JSONL_SUFFIXES}
PARQUET_ROWS = 1024
_SURROGATE = re.compile("[\ud800-\udfff]")


class Item(NamedTuple):
    """Where a record stands, and either its fields or what is wrong with it."""

    where: str
    record: dict[str, Any]
    problem: str = ""


class Reading(NamedTuple):
    """field: The one that holds the text. whole: A text file is one text, not one a line."""

    field: str = "text"
    whole: bool = False

    def items(self, path: Path, name: str | None = None) -> Iterator[Item]:
        """A bad record is one bad item, and so is a file that cannot be read any further.

        name: What to call the file, if not its path.
        """
        name = name or str(path)
        try:
            for where, record in self._records(path, name):
                problem = find_text_problem(record, self.field)
                if isinstance(record, dict) and self.field not in record:
                    problem += "; --field names another key"
                yield Item(name + where, {} if problem else record, problem)
        except READ_ERRORS as error:
            yield Item(name, {}, f"cannot read the file: {error}")

    def _records(self, path: Path, name: str) -> Iterator[tuple[str, Any]]:
        suffix = suffix_of(path)
        if suffix not in SUFFIXES:
            raise ValueError(f"its suffix should be one of {', '.join(sorted(SUFFIXES - {''}))}")
        if suffix == ".parquet":
            yield from ((f", row {i}", row) for i, row in enumerate(_parquet_rows(path), 1))
            return
        if suffix == ".spacy":
            with open_file(path) as corpus:
                yield from (
                    (f", {x}", {self.field: doc.text}) for x, doc in read_docs(corpus.read())
                )
            return
        file: Any = sys.stdin.buffer if path == STDIN else open_file(path)
        # Latin-1 passes bytes through, so that one line's bad bytes spoil that line only.
        with io.TextIOWrapper(file, "latin-1", newline="") as stream:
            lines = (line.encode("latin-1") for line in stream)
            if self.whole and suffix not in {".json", *JSONL_SUFFIXES}:
                yield "", {"file": name, self.field: decode(b"".join(lines))}
            else:
                yield from self._read_lines(lines, suffix)

    def _read_lines(self, lines: Iterator[bytes], suffix: str) -> Iterator[tuple[str, Any]]:
        is_jsonl = True if suffix in JSONL_SUFFIXES else None
        for number, data in enumerate(lines, 1):
            if number == 1 and (b"\0" in data or data.startswith((b"\xff\xfe", b"\xfe\xff"))):
                raise ValueError("it is not UTF-8 text; save it as UTF-8")
            try:
                line = decode(data.rstrip(b"\r\n"))
            except ValueError as error:
                yield f", line {number}", error
                continue
            if not line.strip():
                continue
            if is_jsonl is None and holds_one_value(suffix, line):
                for where, x in read_json_value(decode(data + b"".join(lines))):
                    yield f", {where}", {self.field: x} if isinstance(x, str) else x
                return
            if is_jsonl is None:
                is_jsonl = is_json_record(line.strip())
            yield f", line {number}", parse_json(line) if is_jsonl else {self.field: line}


def find_text_problem(record: Any, field: str) -> str:
    """What keeps a record's field from being read as text, if anything."""
    if isinstance(record, ValueError):
        return str(record)
    if not isinstance(record, dict) or not isinstance(record.get(field), str):
        return f'it has no string under "{field}"'
    return f"its {field} holds half of a character" if _SURROGATE.search(record[field]) else ""


def find_inputs(
    paths: Sequence[Path], output: Path | None, examples: Sequence[Path] | None = None
) -> list[Path]:
    """The files to read. The output may be none of them, nor one of the examples."""
    files = []
    for path in paths:
        if path != STDIN and not path.exists():
            raise ValueError(f"The input {path} does not exist.")
        # Spark and Hadoop leave this marker beside their files.
        if not (found := [x for x in list_files(path) if x.name != "_SUCCESS"]):
            raise ValueError(f"The folder {path} holds no files.")
        files += found
    read = [*files, *(x for path in examples or () for x in list_files(path))]
    if output and output.resolve() in map(Path.resolve, read):
        raise ValueError(f"The output {output} is among the inputs. Name another file.")
    return files


def _parquet_rows(path: Path) -> Iterator[dict[str, Any]]:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise ValueError("Parquet needs pyarrow: pip install pyarrow") from None
    with ParquetFile(path) as file:
        for batch in file.iter_batches(PARQUET_ROWS):
            # Dates and decimals become strings, as the outputs are JSON.
            yield from json.loads(json.dumps(batch.to_pylist(), default=str))
