"""Term lists as spreadsheets save them: a column of terms and a column of labels."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

SEPARATORS = ",;\t|"
TERM_HEADERS = frozenset({"term", "terms", "name", "pattern", "phrase", "entity"})
LABEL_HEADERS = frozenset({"label", "labels", "type", "category", "class"})
# The header may come after this many rows of titles and notes.
MAX_TITLE_ROWS = 20
_CAPITALS = re.compile(r"[A-Z][A-Z0-9_-]+")


class Term(NamedTuple):
    text: str
    label: str


class Table(NamedTuple):
    """The separator, the last line of the header (0 for none), the two columns and their number."""

    separator: str
    header_line: int
    term: int
    label: int
    width: int


def find_header(lines: Sequence[str]) -> Table | None:
    filled = [(i, line) for i, line in enumerate(lines, 1) if line.strip(f" {SEPARATORS}")]
    for number, line in filled[: MAX_TITLE_ROWS + 1]:
        for separator in SEPARATORS:
            names = [name.strip(' "').lower() for name in line.split(separator)]
            terms, labels = (
                [i for i, name in enumerate(names) if name in known]
                for known in (TERM_HEADERS, LABEL_HEADERS)
            )
            if len(terms) == len(labels) == 1:
                return Table(separator, number, terms[0], labels[0], len(names))
            if terms and labels:
                found = ", ".join(names[i] for i in (*terms, *labels))
                raise ValueError(f"line {number} has several columns of terms or labels: {found}")
    return None


def read_terms(lines: Sequence[str]) -> Iterator[tuple[int, Term | ValueError]]:
    """Yield each term, or what is wrong with its row, with its line number."""
    table = find_header(lines) or _without_header(lines)
    header = None
    spellings: dict[str, str] = {}
    for number, row in _rows(lines, table.separator, max(0, table.header_line - 1)):
        term, label = ([*row, *[""] * table.width][i] for i in (table.term, table.label))
        if number == table.header_line or (term, label) == header:
            header = term, label
        elif any(row[table.width :]):
            yield number, ValueError(f"expected {table.width} columns, but found {row}; add quotes")
        elif not (term and label):
            yield number, ValueError(f"the row {row} needs both a term and a label")
        elif (first := spellings.setdefault(_fold(label), label)) != label:
            yield number, ValueError(f"the label {label!r} is spelt {first!r} above; choose one")
        else:
            yield number, Term(term, label)


def _fold(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def _without_header(lines: Sequence[str]) -> Table:
    """Only labels in capitals, beside terms that are not, show which column is which."""
    for separator in SEPARATORS:
        if all(separator in line for line in lines if line.strip()):
            rows = [row for _, row in _rows(lines, separator, 0)]
            if all(len(row) == 2 for row in rows):
                capitals = [all(_CAPITALS.fullmatch(row[i]) for row in rows) for i in (0, 1)]
                if capitals[0] != capitals[1]:
                    return Table(separator, 0, capitals.index(False), capitals.index(True), 2)
    raise ValueError('a list of terms needs a header row with the columns "term" and "label"')


def _rows(lines: Sequence[str], separator: str, skip: int) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with its first line's number."""
    ended = (f"{line}\n" for line in lines[skip:])
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    number = skip + 1
    try:
        for row in reader:
            if any(fields := [" ".join(field.split()) for field in row]):
                yield number, fields
            number = skip + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"the quotes on line {number} are broken: {error}") from None
