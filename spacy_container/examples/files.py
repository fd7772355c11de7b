"""Files of examples: markup text, CoNLL columns, JSON, JSONL and `.spacy`, plain or gzipped."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spacy.tokens import DocBin
from spacy.vocab import Vocab

from .columns import looks_like_columns, read_columns, split_rows

COLUMN_SUFFIXES = {".bio", ".conll", ".iob", ".iob2", ".tsv"}
SUFFIXES = {".txt", ".md", ".json", ".jsonl", ".spacy", *COLUMN_SUFFIXES}


def read_file(path: Path) -> Iterator[tuple[str, Any]]:
    """Yield where each example stands, and the example or the `ValueError` that it caused."""
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    try:
        data = path.read_bytes()
        data = gzip.decompress(data) if name.endswith(".gz") else data
        if suffix == ".spacy":
            docs = DocBin().from_bytes(data).get_docs(Vocab())
            yield from ((f"{path}, doc {i}", doc) for i, doc in enumerate(docs, 1))
        elif suffix == ".json":
            parsed = json.loads(data.decode("utf-8-sig"))
            records = parsed if isinstance(parsed, list) else [parsed]
            yield from ((f"{path}, record {i}", record) for i, record in enumerate(records, 1))
        else:
            # Not str.splitlines, which also splits at characters that may stand inside a text.
            lines = [line.decode("utf-8-sig") for line in data.splitlines()]
            yield from ((f"{path}, line {i}", item) for i, item in _read_lines(lines, suffix))
    except UnicodeDecodeError:
        yield str(path), ValueError("the file is not UTF-8 text; save it as UTF-8")
    except (OSError, EOFError, ValueError, zlib.error) as error:
        yield str(path), ValueError(f"cannot read the file: {error}")


def _read_lines(lines: list[str], suffix: str) -> Iterator[tuple[int, Any]]:
    if any("\0" in line for line in lines):
        raise ValueError("it holds NUL characters; save it as UTF-8 text")
    filled = [(i, line.strip()) for i, line in enumerate(lines, 1) if line.strip()]
    if suffix == ".jsonl" or (filled and filled[0][1].startswith('{"')):
        return ((i, _parse_json(line)) for i, line in filled)
    rows = split_rows(lines)
    if suffix in COLUMN_SUFFIXES or looks_like_columns(rows):
        return read_columns(rows)
    if suffix not in SUFFIXES and suffix:
        raise ValueError(f"its suffix should be one of {', '.join(sorted(SUFFIXES))}")
    return iter(filled)


def _parse_json(line: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        return ValueError(f"invalid JSON: {error.msg} at column {error.colno}")
