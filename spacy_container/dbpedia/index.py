"""A local copy of the graph in one SQLite file. `building.py` writes it."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ..saving.formats import check_format
from ..saving.replacing import replacing
from .graph import Page

FORMAT = 1
APPLICATION_ID = 0x44427069  # "DBpi"
# Lists of pages and classes are joined by spaces, which no IRI holds.
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE labels (label TEXT PRIMARY KEY, pages TEXT) WITHOUT ROWID;
CREATE TABLE pages (page TEXT PRIMARY KEY, classes TEXT, redirects TEXT, listed TEXT) WITHOUT ROWID;
CREATE TABLE subclasses (child TEXT, parent TEXT, PRIMARY KEY (child, parent)) WITHOUT ROWID;
"""
_HOW_TO_BUILD = "Build one with: python -m spacy container index DUMP_FILE... --output PATH"


class Index:
    """A read-only graph. It opens on first use, as a saved pipeline may bring its own copy.

    source: The index file, or its content.
    """

    def __init__(self, source: Path | bytes) -> None:
        self.source = source.expanduser().resolve() if isinstance(source, Path) else source
        self._connection: sqlite3.Connection | None = None

    def find_pages(self, labels: Collection[str]) -> dict[str, list[str]]:
        rows = self._select("labels", "label", labels)
        return {label: _split(pages) for label, pages in rows}

    def describe(self, pages: Collection[str]) -> dict[str, Page]:
        return {
            page: Page(_split(classes), _split(redirects), _split(listed))
            for page, classes, redirects, listed in self._select("pages", "page", pages)
        }

    def subclasses(self) -> list[tuple[str, str]]:
        return self._query("SELECT child, parent FROM subclasses")

    def open(self) -> sqlite3.Connection:
        if self._connection is None:
            with _reporting_damage():
                self._connection = _connect(self.source)
        return self._connection

    def to_bytes(self) -> bytes:
        return self.open().serialize()

    def to_disk(self, path: Path) -> None:
        with replacing(path) as scratch, closing(sqlite3.connect(scratch)) as copy:
            self.open().backup(copy)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_connection": None}

    def _select(self, table: str, column: str, keys: Collection[str]) -> list[Any]:
        if not keys:
            return []
        query = f"SELECT t.* FROM json_each(?) AS k CROSS JOIN {table} AS t ON {column} = k.value"
        # Sorted, so that neighbours in the file are read together.
        return self._query(query, json.dumps(sorted(keys), ensure_ascii=False))

    def _query(self, query: str, *parameters: str) -> list[Any]:
        with _reporting_damage():
            return self.open().execute(query, parameters).fetchall()


def is_index(path: Path) -> bool:
    """Whether SQLite's header marks the file as an index, in any format."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(72)[68:] == APPLICATION_ID.to_bytes(4)


def _split(joined: str) -> list[str]:
    """Dumps may state a fact twice, and in any order."""
    return sorted(set(joined.split(" "))) if joined else []


def _connect(source: Path | bytes) -> sqlite3.Connection:
    if isinstance(source, bytes):
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        connection.deserialize(source)
    elif is_index(source):
        # An index is replaced but never edited. With no locks, forked workers can share this.
        uri = f"{source.as_uri()}?mode=ro&immutable=1"
        connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
    else:
        problem = "is not a DBpedia index" if source.exists() else "does not exist"
        raise ValueError(f"The index {source} {problem}. {_HOW_TO_BUILD}")
    [found] = connection.execute("PRAGMA user_version").fetchone()
    check_format("the DBpedia index", found, FORMAT)
    connection.execute("PRAGMA cache_size = -32768")
    return connection


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise ValueError(f"The DBpedia index is damaged ({error}). {_HOW_TO_BUILD}") from None
