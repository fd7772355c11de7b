"""Two named columns of a table, as spreadsheets save it."""

import csv
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

SEPARATORS = ",;\t|"
# The header may come after this many rows of titles and notes.
MAX_TITLE_ROWS = 20

# For each of the two columns, what it holds and the names that its header may have.
Headers = Mapping[str, Set[str]]


class Table(NamedTuple):
    """The separator, the header's line (0 for none), the two columns and the number of all."""

    separator: str
    header_line: int
    columns: tuple[int, int]
    width: int


def find_header(lines: Sequence[str], headers: Headers) -> Table | None:
    filled = [(i, line) for i, line in enumerate(lines, 1) if line.strip(f" {SEPARATORS}")]
    for number, line in filled[: MAX_TITLE_ROWS + 1]:
        for separator in SEPARATORS:
            names = [name.strip(' "').lower() for name in line.split(separator)]
            left, right = ([i for i, x in enumerate(names) if x in y] for y in headers.values())
            if len(left) == len(right) == 1:
                return Table(separator, number, (left[0], right[0]), len(names))
            if left and right:
                kinds = " or ".join(f"{kind}s" for kind in headers)
                found = ", ".join(names[i] for i in (*left, *right))
                raise ValueError(f"line {number} has several columns of {kinds}: {found}")
    return None


def read_cells(
    lines: Sequence[str], table: Table, headers: Headers
) -> Iterator[tuple[int, tuple[str, str] | ValueError]]:
    """Yield each row's two cells, or what is wrong with it, with its line number."""
    header = None
    for number, row in read_rows(lines, table.separator, max(0, table.header_line - 1)):
        left, right = ([*row, *[""] * table.width][i] for i in table.columns)
        if number == table.header_line or (left, right) == header:
            header = left, right
        elif any(row[table.width :]):
            yield number, ValueError(f"expected {table.width} columns, but found {row}; add quotes")
        elif not (left and right):
            yield number, ValueError(f"the row {row} needs both a {' and a '.join(headers)}")
        else:
            yield number, (left, right)


def read_rows(lines: Sequence[str], separator: str, skip: int) -> Iterator[tuple[int, list[str]]]:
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
