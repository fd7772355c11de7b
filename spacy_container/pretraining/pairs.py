"""Files of sentence pairs: those that `backtranslate` writes, and users' own."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..bulk.inputs import find_text_problem
from ..examples.files import (
    JSONL_SUFFIXES,
    READ_ERRORS,
    decode,
    open_file,
    parse_json,
    read_json,
    split_lines,
    suffix_of,
)
from ..examples.tables import find_header, read_cells
from ..saving.formats import check_format

FORMAT = 1
FIELDS = ("text", "paraphrase")
HEADERS = {field: {field} for field in FIELDS}
PROBLEMS_SHOWN = 20


class Pair(NamedTuple):
    """route: The models and languages that gave the paraphrase, if `backtranslate` wrote it."""

    text: str
    paraphrase: str
    route: str | None = None

    def to_line(self) -> bytes:
        return f"{json.dumps({'format': FORMAT, **self._asdict()}, ensure_ascii=False)}\n".encode()


def read_pairs(files: Sequence[Path]) -> list[Pair]:
    """Read all pairs, or raise one `ValueError` that lists the bad ones."""
    located = []
    for path in files:
        try:
            with open_file(path) as file:
                located += [(f"{path}, {x}", y) for x, y in _records(file.read(), suffix_of(path))]
        except READ_ERRORS as error:
            located.append((str(path), ValueError(f"cannot read the file: {error}")))
    return _check(located)


def read_finished(output: Path) -> tuple[list[Pair], int]:
    """The pairs that earlier runs wrote, and their size in bytes, less a line that was cut off."""
    data = output.read_bytes() if output.exists() else b""
    whole, newline, rest = data.rpartition(b"\n")
    opening = Pair("", "").to_line().partition(b'""')[0]
    is_ours = rest[: len(opening)] == opening[: len(rest)]
    if is_ours and isinstance(parse_json(rest.decode(errors="replace")), ValueError):
        data = whole + newline
    return _check([(f"{output}, {x}", y) for x, y in _records(data, ".jsonl")]), len(data)


def _records(data: bytes, suffix: str) -> Iterator[tuple[str, Any]]:
    lines = split_lines(decode(data))
    if suffix in {".json", *JSONL_SUFFIXES}:
        yield from read_json(lines, suffix)
    elif table := find_header(lines, HEADERS):
        for number, cells in read_cells(lines, table, HEADERS):
            record = dict(zip(FIELDS, cells, strict=True)) if isinstance(cells, tuple) else cells
            yield f"line {number}", record
    else:
        raise ValueError(
            'pairs need a .jsonl file, or a table with the columns "text" and "paraphrase"'
        )


def _check(located: Sequence[tuple[str, Any]]) -> list[Pair]:
    problems = [f"- {where}: {x}" for where, record in located if (x := _find_problem(record))]
    if problems:
        heading = f"Found {len(problems)} bad pairs or files, so nothing was changed:"
        raise ValueError("\n".join([heading, *problems[:PROBLEMS_SHOWN]]))
    for where, record in located:
        if "route" in record:
            check_format(f"the pair at {where}", record.get("format", FORMAT), FORMAT)
    return [Pair(x["text"], x["paraphrase"], x.get("route")) for _, x in located]


def _find_problem(record: Any) -> str:
    for field in FIELDS:
        if problem := find_text_problem(record, field):
            return problem
        if not record[field].strip():
            return f"its {field} is empty"
    return ""
