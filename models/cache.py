"""The cache of models' results, such as embeddings and answers: one SQLite file for all jobs."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import sqlite3
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import filelock
import psutil

from capvet.progress import log
from capvet.schemas.errors import InputError
from capvet.schemas.paths import cache_folder

DEFAULT_LIMIT_GB = 10
#: For each model in a process.
BULKY_BYTES = 250_000_000

#: Gives the values of some keys. It leaves out a key that has none.
Compute = Callable[[Sequence[bytes]], Mapping[bytes, bytes]]

_LEASE_SECONDS = 300
_POLL_SECONDS, _LOCK_POLL_SECONDS = 0.05, 0.005
_CRC_BYTES = 4
_BYTES_A_ROW = 200  # beside its value, in the tables and their indexes
# Each statement gives up the GIL and waits for it behind the decoding threads, so they are few.
_ROWS_A_STATEMENT = 300
# SQLite's errors that are the machine's. Any other means that the file is damaged.
_NOT_DAMAGE = {
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR),
    *(sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY),
}

T = TypeVar("T")

_keeps_all = ContextVar("keeps_all", default=False)

# The file shrinks with its limit. No commit waits for the disk, since damage is found and mended.
_SETTINGS = "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL;"
# Times of use have a table of their own, so that marking a hit rewrites no large value.
_TABLES = """
CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS uses (key BLOB PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS uses_by_time ON uses (time);
CREATE TABLE IF NOT EXISTS leases (key BLOB PRIMARY KEY, pid INTEGER, time REAL) WITHOUT ROWID;
"""


@dataclass(frozen=True)
class ResultCache:
    """Bytes by key, up to ``limit`` bytes on disk. The entries unused for longest go first.

    Processes that want the same missing key compute it once: one takes a lease, the rest wait.
    A value that fails its checksum is computed again, and a file that is corrupt is replaced.
    """

    file: Path
    limit: int
    _computed: Counter[str] = field(default_factory=Counter, init=False, compare=False)

    @classmethod
    def from_environment(cls) -> ResultCache:
        """The user's cache, placed by ``CAPVET_CACHE`` and sized by ``CAPVET_CACHE_GB``."""
        given = os.environ.get("CAPVET_CACHE_GB") or str(DEFAULT_LIMIT_GB)
        with contextlib.suppress(ValueError):
            if 0 <= float(given) < math.inf:
                return cls(cache_folder() / "embeddings.sqlite", int(float(given) * 1e9))
        raise InputError(f"CAPVET_CACHE_GB is {given!r}. Give a number of gigabytes, such as 10.")

    def read(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        """The values of those ``keys`` that are there."""
        return self._transact(_read, list(keys))

    def write(self, values: Mapping[bytes, bytes]) -> None:
        """Keep ``values``."""
        self._transact(_store, [], values, self.limit)

    def fetch(
        self, keys: Iterable[bytes], compute: Compute, batch: int, *, bulky: bool = False
    ) -> dict[bytes, bytes]:
        """The values of ``keys``. Missing ones are computed and stored ``batch`` at a time.

        Of ``bulky`` values only the first ``BULKY_BYTES`` are stored: enough for a small corpus,
        where a large one would write them all and evict them unread.
        """
        wanted, found = list(dict.fromkeys(keys)), dict[bytes, bytes]()
        looking = len(wanted)
        while wanted:
            arrived, mine = self._transact(_claim, wanted, looking, batch)
            found |= arrived
            if mine:
                found |= self._fill(mine, compute, bulky and not _keeps_all.get())
            elif not arrived:
                time.sleep(_POLL_SECONDS)
            done = {*arrived, *mine}
            wanted, looking = [key for key in wanted if key not in done], batch
        return found

    def _fill(self, keys: list[bytes], compute: Compute, is_capped: bool) -> Mapping[bytes, bytes]:
        values: Mapping[bytes, bytes] = {}
        try:
            values = compute(keys)
        finally:
            if is_capped:
                self._computed["bulky"] += sum(map(len, values.values()))
            is_kept = not is_capped or self._computed["bulky"] <= BULKY_BYTES
            self._transact(_store, keys, values if is_kept else {}, self.limit)
        return values

    def _transact(self, work: Callable[..., T], *arguments: object) -> T:
        """``work(db, *arguments)`` as one transaction, from any thread or process.

        Connections are open only under the lock, so that a damaged file can be deleted safely.
        """

        def attempt() -> T:
            connection = sqlite3.connect(self.file, timeout=_LEASE_SECONDS, isolation_level=None)
            with contextlib.closing(connection) as db, db:
                db.executescript(f"{_SETTINGS} BEGIN IMMEDIATE; {_TABLES}")
                return work(db, *arguments)

        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(f"{self.file}.lock").acquire(poll_interval=_LOCK_POLL_SECONDS):
                try:
                    return attempt()
                except sqlite3.DatabaseError as error:
                    if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NOT_DAMAGE:
                        raise
                    log.warning("The cache %s is damaged (%s). Starting afresh.", self.file, error)
                self.file.unlink()
                return attempt()
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"The cache {self.file} cannot be used ({error}). "
                "Delete that file, or set CAPVET_CACHE to another folder."
            ) from error


@contextlib.contextmanager
def keeping_all() -> Iterator[None]:
    """Store every bulky value that the block computes, for work that makes several passes."""
    token = _keeps_all.set(True)
    try:
        yield
    finally:
        _keeps_all.reset(token)


def _checksum(key: bytes, value: bytes) -> bytes:
    """What is stored after a value. It covers the key, so that no value passes for another's."""
    return zlib.crc32(value, zlib.crc32(key)).to_bytes(_CRC_BYTES)


def _execute(db: sqlite3.Connection, statement: str, rows: Sequence[Sequence[object]]) -> list[Any]:
    """Run a statement whose ``{}`` stands for ``rows``, and give the rows that it selects."""
    selected = []
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        some = rows[start : start + _ROWS_A_STATEMENT]
        marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        selected += db.execute(statement.format(marks), list(itertools.chain(*some))).fetchall()
    return selected


def _read(db: sqlite3.Connection, keys: Iterable[bytes]) -> dict[bytes, bytes]:
    """The values that are there and intact."""
    query = "SELECT key, value FROM entries WHERE key IN ({}) AND typeof(value) = 'blob'"
    found = {
        key: value
        for key, stored in _execute(db, query, list(zip(keys)))
        if stored[-_CRC_BYTES:] == _checksum(key, value := stored[:-_CRC_BYTES])
    }
    _mark_used(db, found)
    return found


def _mark_used(db: sqlite3.Connection, keys: Iterable[bytes]) -> None:
    _execute(db, "REPLACE INTO uses VALUES {}", [(key, time.time()) for key in keys])


def _claim(
    db: sqlite3.Connection, keys: Sequence[bytes], looking: int, batch: int
) -> tuple[dict[bytes, bytes], list[bytes]]:
    """Of the first ``looking`` keys that nobody is at: the values, and leases on ``batch`` more."""
    query = "SELECT key, pid FROM leases WHERE typeof(key) = 'blob' AND pid > 0 AND time > ?"
    leases = db.execute(query, (time.time() - _LEASE_SECONDS,)).fetchall()
    alive = set(filter(psutil.pid_exists, {pid for _, pid in leases}))
    held = {key for key, pid in leases if pid in alive}
    free = [key for key in keys if key not in held][:looking]
    arrived = _read(db, free)
    mine = [key for key in free if key not in arrived][:batch]
    _execute(db, "REPLACE INTO leases VALUES {}", [(k, os.getpid(), time.time()) for k in mine])
    return arrived, mine


def _store(
    db: sqlite3.Connection, leased: Iterable[bytes], values: Mapping[bytes, bytes], limit: int
) -> None:
    rows = [(key, value + _checksum(key, value)) for key, value in values.items()]
    _execute(db, "REPLACE INTO entries VALUES {}", rows)
    _mark_used(db, values)
    _execute(db, "DELETE FROM leases WHERE key IN ({})", list(zip(leased)))
    query = """SELECT key, length(value) FROM uses LEFT JOIN entries USING (key)
        WHERE typeof(key) = 'blob' ORDER BY time"""
    while (excess := _bytes_in_use(db) - limit) > 0:
        oldest = []
        with contextlib.closing(db.execute(query)) as unused:
            while excess > 0 and (row := unused.fetchone()):
                oldest.append(row[:1])
                excess -= (row[1] or 0) + _BYTES_A_ROW
        if not oldest:
            return
        _execute(db, "DELETE FROM entries WHERE key IN ({})", oldest)
        before = db.total_changes
        _execute(db, "DELETE FROM uses WHERE key IN ({})", oldest)
        if db.total_changes == before:
            raise sqlite3.DatabaseError("an index disagrees with its table")


def _bytes_in_use(db: sqlite3.Connection) -> int:
    pages, free, size = (
        db.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)
