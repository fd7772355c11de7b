"""Build an index from dump files, in memory that does not grow with them."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from ..saving.replacing import replacing
from .dumps import Kind, read_facts
from .index import SCHEMA, is_index

# Facts are appended as they come, and sorted once. SQLite sorts on disk past its cache size.
_STAGE = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -131072;
PRAGMA stage.journal_mode = OFF;
PRAGMA stage.synchronous = OFF;
CREATE TABLE stage.facts (kind INTEGER, first TEXT, second TEXT);
"""
_LIST = "coalesce(group_concat(second, ' ') FILTER (WHERE kind = {}), '')".format
_SORT = f"""
INSERT INTO labels SELECT first, {_LIST(Kind.LABEL)}
    FROM facts WHERE kind = {Kind.LABEL} GROUP BY first;
INSERT INTO pages SELECT first, {_LIST(Kind.CLASS)}, {_LIST(Kind.REDIRECT)}, {_LIST(Kind.LISTED)}
    FROM facts WHERE kind NOT IN ({Kind.LABEL}, {Kind.SUBCLASS}) GROUP BY first;
INSERT INTO subclasses SELECT DISTINCT first, second FROM facts WHERE kind = {Kind.SUBCLASS};
"""


def build_index(dumps: Sequence[Path], output: Path, *, progress: bool = True) -> Counter[Kind]:
    """Write an index, and return the number of facts of each kind.

    An index already at `output` is replaced only by a complete one.
    """
    if output.exists() and not is_index(output):
        raise ValueError(f"The output {output} exists and is not an index. Name a new file.")
    if missing := [path for path in dumps if not path.is_file()]:
        raise ValueError(f"The dump {missing[0]} is not a file.")
    size = sum(path.stat().st_size for path in dumps)
    with (
        replacing(output) as scratch,
        closing(sqlite3.connect(scratch)) as database,
        tqdm(total=size, unit="B", unit_scale=True, desc="Reading", disable=not progress) as bar,
    ):
        try:
            database.execute("ATTACH ? AS stage", [f"{scratch}-facts"])
            database.executescript(_STAGE + SCHEMA)
            for path in dumps:
                facts = read_facts(path, bar.update)
                database.executemany("INSERT INTO facts VALUES (?, ?, ?)", facts)
            bar.set_description("Sorting")
            counts = _count_facts(database)
            database.executescript(_SORT)
        except sqlite3.OperationalError as error:
            raise OSError(f"Cannot write the index {output}: {error}") from None
    return counts


def _count_facts(database: sqlite3.Connection) -> Counter[Kind]:
    columns = ", ".join(f"total(kind = {kind})" for kind in Kind)
    totals = database.execute(f"SELECT {columns} FROM facts").fetchone()
    counts = Counter(dict(zip(Kind, map(int, totals), strict=True)))
    for kind, what in (Kind.LABEL, "English rdfs:label"), (Kind.CLASS, "rdf:type with a dbo class"):
        if not counts[kind]:
            raise ValueError(
                f"The dumps hold no {what} of a DBpedia resource. Give at least the labels and "
                "the instance types."
            )
    return counts
