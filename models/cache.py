"""The embedding cache: one SQLite file that scoring, evaluation and training share."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from capvet.schemas.errors import InputError
from capvet.schemas.paths import cache_folder

DEFAULT_LIMIT_GB = 10

#: Gives the values of some keys. It leaves out a key that has none.
Compute = Callable[[Sequence[bytes]], Mapping[bytes, bytes]]

_LEASE_SECONDS = 300
_POLL_SECONDS = 0.05

# Times of use have a table of their own, so that marking a hit rewrites no large value.
_TABLES = """
CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS uses (key BLOB PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS uses_by_time ON uses (time);
CREATE TABLE IF NOT EXISTS leases (key BLOB PRIMARY KEY, pid INTEGER, time REAL) WITHOUT ROWID;
"""


@dataclass(frozen=True)
class EmbeddingCache:
    """Bytes by key, up to ``limit`` bytes on disk. The entries unused for longest go first.

    Processes that want the same missing key compute it once: one takes a lease, the rest wait.
    """

    file: Path
    limit: int

    @classmethod
    def from_environment(cls) -> EmbeddingCache:
        """The user's cache, placed by ``CAPVET_CACHE`` and sized by ``CAPVET_CACHE_GB``."""
        given = os.environ.get("CAPVET_CACHE_GB") or str(DEFAULT_LIMIT_GB)
        with contextlib.suppress(ValueError):
            if 0 <= float(given) < math.inf:
                return cls(cache_folder() / "embeddings.sqlite", int(float(given) * 1e9))
        raise InputError(f"CAPVET_CACHE_GB is {given!r}. Give a number of gigabytes, such as 10.")

    def fetch(self, keys: Iterable[bytes], compute: Compute, batch: int) -> dict[bytes, bytes]:
        """The values of ``keys``. Missing ones are computed and stored ``batch`` at a time."""
        found: dict[bytes, bytes] = {}
        wanted = list(dict.fromkeys(keys))
        with self._connect() as db:
            unread = wanted
            while wanted:
                with _transaction(db):
                    found |= _read(db, unread)
                    wanted = [key for key in wanted if key not in found]
                    mine = list(itertools.islice((k for k in wanted if _lease(db, k)), batch))
                if mine:
                    found |= self._fill(db, mine, compute)
                    wanted = [key for key in wanted if key not in mine]
                elif wanted:
                    time.sleep(_POLL_SECONDS)
                unread = wanted[:batch]
        return found

    def _fill(
        self, db: sqlite3.Connection, keys: list[bytes], compute: Compute
    ) -> Mapping[bytes, bytes]:
        values: Mapping[bytes, bytes] = {}
        try:
            values = compute(keys)
        finally:
            with _transaction(db):
                for key, value in values.items():
                    db.execute("REPLACE INTO entries VALUES (?, ?)", (key, value))
                    db.execute("REPLACE INTO uses VALUES (?, ?)", (key, time.time()))
                db.executemany("DELETE FROM leases WHERE key = ?", [(key,) for key in keys])
                self._evict(db)
        return values

    def _evict(self, db: sqlite3.Connection) -> None:
        while _bytes_in_use(db) > self.limit:
            oldest = db.execute("SELECT key FROM uses ORDER BY time LIMIT 1").fetchone()
            if oldest is None:
                return
            db.execute("DELETE FROM entries WHERE key = ?", oldest)
            db.execute("DELETE FROM uses WHERE key = ?", oldest)

    @contextlib.contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        """A connection for one call, so that a cache can be used from any thread or fork."""
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            connection = sqlite3.connect(self.file, timeout=_LEASE_SECONDS, isolation_level=None)
        except (OSError, sqlite3.Error) as error:
            raise self._unusable(error) from error
        try:
            connection.execute("PRAGMA auto_vacuum = FULL")  # the file shrinks with its limit
            connection.executescript(_TABLES)
            yield connection
        except sqlite3.Error as error:
            raise self._unusable(error) from error
        finally:
            connection.close()

    def _unusable(self, error: Exception) -> InputError:
        return InputError(
            f"The embedding cache {self.file} cannot be used ({error}). "
            "Delete that file, or set CAPVET_CACHE to another folder."
        )


@contextlib.contextmanager
def _transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def _read(db: sqlite3.Connection, keys: Iterable[bytes]) -> dict[bytes, bytes]:
    query = "SELECT key, value FROM entries WHERE key = ?"
    found = dict(row for key in keys for row in db.execute(query, (key,)))
    db.executemany("UPDATE uses SET time = ? WHERE key = ?", [(time.time(), key) for key in found])
    return found


def _lease(db: sqlite3.Connection, key: bytes) -> bool:
    """Take on the computing of ``key``, unless it is done or a live process is at it."""
    if db.execute("SELECT 1 FROM uses WHERE key = ?", (key,)).fetchone():
        return False
    held = db.execute("SELECT pid, time FROM leases WHERE key = ?", (key,)).fetchone()
    if held and psutil.pid_exists(held[0]) and time.time() - held[1] < _LEASE_SECONDS:
        return False
    db.execute("REPLACE INTO leases VALUES (?, ?, ?)", (key, os.getpid(), time.time()))
    return True


def _bytes_in_use(db: sqlite3.Connection) -> int:
    pages, free, size = (
        db.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)
