"""The score store: every slow metric's per-entry scores, in one SQLite file.

A score is keyed by the metric's signature and the texts that it read, so equal outputs are scored
once, across systems, test sets and days. Whatever goes wrong here costs time, never a result.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1
_KEYS_AT_A_TIME = 900  # Older SQLites take 999 parameters.
_LOCK_TIMEOUT_SECONDS = 30


class ScoreStore:
    """The SQLite file of per-entry scores, which threads and processes can safely share.

    It keeps SQLite's default journal, as WAL fails on NFS.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem = ""  # The first thing that went wrong.

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Any]:
        """Return the stored value of each key. Keys that are absent or damaged are left out."""
        found = {}
        with self._opened(to_write=False) as database:
            if database is None:
                return {}
            for start in range(0, len(keys), _KEYS_AT_A_TIME):
                batch = keys[start : start + _KEYS_AT_A_TIME]
                marks = ",".join("?" * len(batch))
                query = f"SELECT key, score, checksum FROM scores WHERE key IN ({marks})"
                for key, score, checksum in database.execute(query, batch):
                    if isinstance(score, bytes) and checksum == _checksum(key, score):
                        found[key] = score
                    else:  # SQLite does not notice a changed value.
                        self._note("some of its scores are damaged")
        values = json.loads(b"[%b]" % b",".join(found.values()))
        return dict(zip(found, values, strict=True))

    def put(self, scores: Mapping[bytes, object]) -> None:
        """Save the scores, in one transaction."""
        texts = {key: json.dumps(score).encode() for key, score in scores.items()}
        rows = [(key, text, _checksum(key, text)) for key, text in texts.items()]
        with self._opened(to_write=True) as database:
            if database:
                database.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?, ?)", rows)
                database.commit()

    @contextmanager
    def _opened(self, *, to_write: bool) -> Iterator[sqlite3.Connection | None]:
        """Open the database, or give None. A database error is noted in `problem`, not raised."""
        try:
            database = self._connect(to_write)
        except (sqlite3.Error, OSError) as error:
            self._note(str(error))
            database = None
        if database is None:
            yield None
            return
        try:
            with closing(database):
                yield database
        except sqlite3.Error as error:
            self._note(str(error))

    def _connect(self, to_write: bool) -> sqlite3.Connection | None:
        """Open the database, creating it to write. Return None if there is no file to read."""
        if not (to_write or self.path.exists()):
            return None
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self.path, timeout=_LOCK_TIMEOUT_SECONDS)
        try:
            [version] = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise sqlite3.DatabaseError("a newer mtsig wrote it")
            if not version:
                database.executescript(
                    "BEGIN IMMEDIATE; CREATE TABLE IF NOT EXISTS scores "
                    "(key BLOB PRIMARY KEY, score BLOB, checksum INTEGER) WITHOUT ROWID; "
                    f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
                )
        except sqlite3.Error:
            database.close()
            raise
        return database

    def _note(self, problem: str) -> None:
        self.problem = self.problem or problem


def _checksum(key: bytes, score: bytes) -> int:
    return zlib.crc32(score, zlib.crc32(key))
