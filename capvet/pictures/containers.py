"""Images inside other files: ``shard.tar/1.jpg``, ``book.epub/1.png``, ``a.parquet/column/row``."""

import bisect
import contextlib
import functools
import os
import tarfile
import threading
import weakref
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import fs

from capvet.folders.location import Location
from capvet.schemas.errors import InputError
from capvet.sources.columns.names import is_image
from capvet.sources.discovery.streams import TAR_ERRORS, chunks, open_raw, open_tar, tar_files
from capvet.sources.readers.tables.parquet import group_starts, open_parquet
from capvet.sources.records import CutShortError


class StoredImage(NamedTuple):
    """An image that exists. Reading one that is cut short raises EOFError."""

    size: int
    read: Callable[[], bytes]


class Container(ABC):
    """A file that holds images."""

    @abstractmethod
    def find(self, name: str) -> StoredImage | None:
        """The image of that name, if there is one."""

    @abstractmethod
    def in_order(self, names: Collection[str]) -> Iterator[str]:
        """All of ``names``, so that reading each as it comes goes through the file only once."""


def open_container(file: Location, info: fs.FileInfo) -> Container:
    """A tar, zip or Parquet file. A process keeps the last few open."""
    return _container(file, (info.size, info.mtime_ns, os.getpid()))


class _TarImages(Container):
    """A tar has no index, so it is scanned, and only as far as the image that is asked for."""

    def __init__(self, location: Location) -> None:
        self._members: dict[str, tarfile.TarInfo] = {}
        self._lock, files = threading.Lock(), contextlib.ExitStack()
        weakref.finalize(self, files.close)
        self._unseen: Iterator[tuple[str, str, tarfile.TarInfo]] = iter(())
        with contextlib.suppress(*TAR_ERRORS):
            self._tar = files.enter_context(open_tar(location))
            self._unseen = tar_files(self._tar)

    def find(self, name: str) -> StoredImage | None:
        while name not in self._members and self._next_image():
            pass
        member = self._members.get(name)
        return StoredImage(member.size, functools.partial(self._read, member)) if member else None

    def in_order(self, names: Collection[str]) -> Iterator[str]:
        seen = [name for name in names if name in self._members]
        left = dict.fromkeys(name for name in names if name not in self._members)
        yield from sorted(seen, key=lambda name: self._members[name].offset)
        while left and (name := self._next_image()):
            if name in left:
                del left[name]
                yield name
        yield from left

    def _next_image(self) -> str | None:
        with self._lock:
            try:
                for path, name, member in self._unseen:
                    if is_image(path):
                        self._members[name] = member
                        return name
            except TAR_ERRORS:
                pass  # what precedes the damage is sound
            except BaseException:
                _container.cache_clear()  # or the rest would count as missing on the next try
                raise
        return None

    def _read(self, member: tarfile.TarInfo) -> bytes:
        with self._lock, contextlib.suppress(*TAR_ERRORS):
            if content := self._tar.extractfile(member):
                return content.read()
        raise EOFError(f"{member.name} is cut short")


class _ZipImages(Container):
    def __init__(self, location: Location) -> None:
        weakref.finalize(self, (file := open_raw(location)).close)
        self._archive = zipfile.ZipFile(file)

    def find(self, name: str) -> StoredImage | None:
        member = self._archive.NameToInfo.get(name) if is_image(name) else None
        return (
            StoredImage(member.file_size, functools.partial(self._read, name)) if member else None
        )

    def in_order(self, names: Collection[str]) -> Iterator[str]:
        members = self._archive.NameToInfo
        return iter(sorted(names, key=lambda n: members[n].header_offset if n in members else 0))

    def _read(self, name: str) -> bytes:
        with contextlib.suppress(zipfile.BadZipFile, zlib.error, RuntimeError):
            return self._archive.read(name)
        raise EOFError(f"{name} is damaged")


class _ParquetImages(Container):
    def __init__(self, location: Location) -> None:
        self._location = location
        with open_parquet(location) as file:
            self._names, self._metadata = file.schema_arrow.names, file.metadata
            self._starts = group_starts(file)

    def find(self, name: str) -> StoredImage | None:
        column, row = _cell(name)
        if column not in self._names or not 0 <= row < self._starts[-1]:
            return None
        group = bisect.bisect_right(self._starts, row) - 1
        data = _row_group(self, column, group)[row - self._starts[group]].as_py()
        return StoredImage(len(data), lambda: data) if isinstance(data, bytes) else None

    def in_order(self, names: Collection[str]) -> Iterator[str]:
        return iter(sorted(names, key=_cell))

    def read_group(self, column: str, group: int) -> pa.ChunkedArray:
        with open_parquet(self._location, self._metadata) as file:
            values = file.read_row_group(group, [column], use_threads=False)[0]
        has_bytes = pa.types.is_struct(values.type) and "bytes" in values.type.names
        return pc.struct_field(values, "bytes") if has_bytes else values


def _cell(name: str) -> tuple[str, int]:
    column, _, number = name.rpartition("/")
    return column, int(number) - 1 if number.isdecimal() else -1


_row_group = functools.lru_cache(maxsize=2)(_ParquetImages.read_group)


@functools.lru_cache(maxsize=16)
def _container(file: Location, version: object) -> Container:
    """``version`` keeps an index from outliving its file, and a forked process from sharing it."""
    with contextlib.suppress(InputError, CutShortError, zipfile.BadZipFile):
        magic = next(chunks(file), b"")[:4]
        if magic == b"PAR1":
            return _ParquetImages(file)
        if magic == b"PK\x03\x04":
            return _ZipImages(file)
    return _TarImages(file)
