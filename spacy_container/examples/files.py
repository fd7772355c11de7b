"""Files of examples: markup text, CoNLL columns, JSON, JSONL, term lists and `.spacy`."""

import gzip
import json
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from .columns import looks_like_columns, read_columns, split_rows
from .limits import MAX_FILE_BYTES, MAX_FILE_LINES, LimitError, check_limit
from .ontonotes import OPENING, is_spare_copy, read_ontonotes
from .terms import has_term_header, read_terms

COLUMN_SUFFIXES = {".bio", ".biluo", ".conll", ".iob", ".iob2", ".tsv"}
JSONL_SUFFIXES = {".jsonl", ".ndjson"}
SUFFIXES = {".txt", ".md", ".csv", ".json", ".spacy", *JSONL_SUFFIXES, *COLUMN_SUFFIXES}
READ_ERRORS = (OSError, EOFError, ValueError, RecursionError, zlib.error)


def list_files(path: Path) -> list[Path]:
    """The file itself, or all files under a folder but the hidden ones, in order of their paths."""
    if not path.is_dir():
        return [path]
    return [file for child in sorted(path.glob("[!.]*")) for file in list_files(child)]


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_file(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def decode(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        where = f"line {line}" if b"\n" in data else "it"
        raise ValueError(f"{where} is not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        raise ValueError("it holds NUL characters; save the file as UTF-8 text")
    return text


def parse_json(line: str) -> Any:
    """The value on a line, or the `ValueError` that it caused."""
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        return ValueError(f"invalid JSON: {error.msg.removesuffix(' at')} at column {error.colno}")
    except (ValueError, RecursionError) as error:
        return ValueError(f"invalid JSON: {error}")


def is_json_record(line: str) -> bool:
    return line.startswith("{") and line[1:].lstrip().startswith('"')


def read_file(path: Path, *, limited: bool) -> Iterator[tuple[str, Any]]:
    """Yield where each example stands, and the example or the `ValueError` that it caused."""
    if is_spare_copy(path):
        return
    try:
        with open_file(path) as file:
            data = file.read(MAX_FILE_BYTES + 1 if limited else -1)
        if limited:
            check_limit(len(data), MAX_FILE_BYTES, f"bytes in {path}")
            check_limit(data.count(b"\n"), MAX_FILE_LINES, f"lines in {path}")
        yield from ((f"{path}, {where}", x) for where, x in _read_data(data, suffix_of(path)))
    except LimitError:
        raise
    except READ_ERRORS as error:
        yield str(path), ValueError(f"cannot read the file: {error}")


def split_lines(text: str) -> list[str]:
    # Not str.splitlines, which also splits at characters that may stand inside a text. Joined files
    # have a BOM at the start of each.
    return [x.lstrip("\ufeff") for x in text.replace("\r\n", "\n").replace("\r", "\n").split("\n")]


def holds_one_value(suffix: str, first_line: str) -> bool:
    """Whether a file is one JSON value. Some tools give one record a line the suffix .json too."""
    if suffix != ".json":
        return False
    return first_line.lstrip().startswith("[") or not isinstance(parse_json(first_line), dict)


def read_json_value(text: str) -> Iterator[tuple[str, Any]]:
    parsed = json.loads(text)
    records = parsed if isinstance(parsed, list) else [parsed]
    return ((f"record {i}", record) for i, record in enumerate(records, 1))


def read_json(lines: list[str], suffix: str) -> Iterator[tuple[str, Any]]:
    """Each record and where it stands, from one list or from a record a line."""
    filled = _filled(lines)
    if filled and holds_one_value(suffix, filled[0][1]):
        return read_json_value("\n".join(lines))
    return ((f"line {i}", parse_json(line)) for i, line in filled)


def read_docs(data: bytes) -> Iterator[tuple[str, Doc]]:
    docs = DocBin().from_bytes(data).get_docs(Vocab())
    return ((f"doc {i}", doc) for i, doc in enumerate(docs, 1))


def _filled(lines: list[str]) -> list[tuple[int, str]]:
    return [(i, line.strip()) for i, line in enumerate(lines, 1) if line.strip()]


def _read_data(data: bytes, suffix: str) -> Iterator[tuple[str, Any]]:
    if suffix == ".spacy":
        return read_docs(data)
    lines = split_lines(decode(data))
    first = next((line.strip() for line in lines if line.strip()), "")
    if not first or suffix in {".json", *JSONL_SUFFIXES} or is_json_record(first):
        return read_json(lines, suffix)
    items = read_ontonotes(lines) if first.startswith(OPENING) else _read_lines(lines, suffix)
    return ((f"line {i}", item) for i, item in items)


def _read_lines(lines: list[str], suffix: str) -> Iterator[tuple[int, Any]]:
    if suffix == ".csv":
        return read_terms(lines)
    rows = split_rows(lines)
    if looks_like_columns(rows):
        return read_columns(rows)
    if suffix == ".tsv" and has_term_header(lines):
        return read_terms(lines)
    if suffix in COLUMN_SUFFIXES:
        return read_columns(rows)
    if suffix not in SUFFIXES and suffix:
        raise ValueError(f"its suffix should be one of {', '.join(sorted(SUFFIXES))}")
    return iter(_filled(lines))
