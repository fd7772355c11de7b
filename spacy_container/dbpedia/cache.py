"""An endpoint's complete answers, kept on disk across runs and processes."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

FORMAT = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, time REAL, answer TEXT) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_time ON answers (time);
"""
_SECONDS_A_DAY = 86_400


class AnswerCache:
    """Questions are stored as hashes, so names that DBpedia does not know are never written out.

    folder: None is the user's cache folder, on whichever machine the pipeline runs.
    days: How long an answer holds. 0 stores nothing.
    """

    def __init__(self, endpoint: str, folder: str | Path | None, days: float) -> None:
        if days < 0:
            raise ValueError(f"cache_days must not be negative, but is {days}.")
        self.endpoint = endpoint
        self.folder = folder
        self.days = days

    def get(self, topic: str, questions: Collection[str]) -> dict[str, Any]:
        if not (self.days and questions):
            return {}
        keys = {self._key(topic, question): question for question in questions}
        with self._open() as database:
            rows = database.execute(
                "SELECT a.key, answer FROM json_each(?) AS k CROSS JOIN answers AS a "
                "ON a.key = k.value WHERE time > ?",
                (json.dumps(list(keys)), self._expiry()),
            )
            return {keys[key]: json.loads(answer) for key, answer in rows}

    def put(self, topic: str, answers: Mapping[str, Any]) -> None:
        if not (self.days and answers):
            return
        rows = [(self._key(topic, x), time.time(), json.dumps(answers[x])) for x in answers]
        with self._open() as database, database:
            database.execute("DELETE FROM answers WHERE time <= ?", [self._expiry()])
            database.executemany("REPLACE INTO answers VALUES (?, ?, ?)", rows)

    def _key(self, topic: str, question: str) -> str:
        return hashlib.sha256(f"{topic} {question}".encode()).hexdigest()[:32]

    def _expiry(self) -> float:
        return time.time() - self.days * _SECONDS_A_DAY

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """A connection for each use, because one that takes locks cannot cross a fork."""
        folder = Path(self.folder or user_cache_path("spacy_container")).expanduser()
        path = folder / f"dbpedia-{FORMAT}-{self._key('endpoint', self.endpoint)}.sqlite"
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with closing(sqlite3.connect(path, timeout=60)) as database:
                database.executescript(_SCHEMA)
                yield database
        except (OSError, sqlite3.DatabaseError) as error:
            raise OSError(
                f"Cannot use the endpoint's cache {path} ({error}). Delete that file, or set "
                "`cache` to another folder, or `cache_days` to 0."
            ) from None
