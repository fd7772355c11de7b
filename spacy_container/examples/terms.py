"""Term lists: a column of terms and a column of labels."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .tables import SEPARATORS, Table, find_header, read_cells, read_rows

HEADERS = {
    "term": {"term", "terms", "name", "pattern", "phrase", "entity"},
    "label": {"label", "labels", "type", "category", "class"},
}
_CAPITALS = re.compile(r"[A-Z][A-Z0-9_-]+")


class Term(NamedTuple):
    text: str
    label: str


def has_term_header(lines: Sequence[str]) -> bool:
    return find_header(lines, HEADERS) is not None


def read_terms(lines: Sequence[str]) -> Iterator[tuple[int, Term | ValueError]]:
    """Yield each term, or what is wrong with its row, with its line number."""
    table = find_header(lines, HEADERS) or _without_header(lines)
    spellings: dict[str, str] = {}
    for number, cells in read_cells(lines, table, HEADERS):
        if isinstance(cells, ValueError):
            yield number, cells
        elif (first := spellings.setdefault(_fold(label := cells[1]), label)) != label:
            yield number, ValueError(f"the label {label!r} is spelt {first!r} above; choose one")
        else:
            yield number, Term(*cells)


def _fold(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def _without_header(lines: Sequence[str]) -> Table:
    """Only labels in capitals, beside terms that are not, show which column is which."""
    for separator in SEPARATORS:
        if all(separator in line for line in lines if line.strip()):
            rows = [row for _, row in read_rows(lines, separator, 0)]
            if all(len(row) == 2 for row in rows):
                capitals = [all(_CAPITALS.fullmatch(row[i]) for row in rows) for i in (0, 1)]
                if capitals[0] != capitals[1]:
                    return Table(separator, 0, (capitals.index(False), capitals.index(True)), 2)
    raise ValueError('a list of terms needs a header row with the columns "term" and "label"')
