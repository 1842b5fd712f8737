"""Images inside other files: ``shard.tar/0001.jpg``, and ``data.parquet/column/row``."""

import bisect
import contextlib
import functools
import itertools
import posixpath
import tarfile
from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from capvet.schemas.errors import InputError
from capvet.schemas.storage import Location
from capvet.sources.bundles import tar_files
from capvet.sources.parquet import open_parquet
from capvet.sources.streams import ByteStream, DamagedError


class Entry(NamedTuple):
    """An image that exists. Reading one that is cut short raises EOFError."""

    size: int
    read: Callable[[], bytes]


def find_inside(file: Location, name: str) -> Entry | None:
    """The image called ``name`` in a tar or Parquet file."""
    info = file.info()
    return _container(file, (info.size, info.mtime_ns)).find(name)


class _Tar:
    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        self._members: dict[str, tuple[int, int]] = {}
        with (
            contextlib.suppress(tarfile.TarError, EOFError),  # what precedes the damage is sound
            stream.location.open() as file,
            tarfile.open(fileobj=file, mode="r:*") as tar,
        ):
            for member in tar_files(tar):
                self._members[posixpath.normpath(member.name)] = member.offset_data, member.size

    def find(self, name: str) -> Entry | None:
        if name not in self._members:
            return None
        start, size = self._members[name]
        return Entry(size, functools.partial(self._read, start, size))

    def _read(self, start: int, size: int) -> bytes:
        with contextlib.suppress(DamagedError):
            if len(data := b"".join(self._stream.chunks(start, start + size))) == size:
                return data
        raise EOFError(f"{self._stream.location} is cut short")


class _Parquet:
    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        with open_parquet(stream) as file:
            self._names = file.schema_arrow.names
            rows = (file.metadata.row_group(i).num_rows for i in range(file.num_row_groups))
            self._starts = list(itertools.accumulate(rows, initial=0))

    def find(self, name: str) -> Entry | None:
        column, _, number = name.rpartition("/")
        row = int(number) - 1 if number.isdecimal() else -1
        if column not in self._names or not 0 <= row < self._starts[-1]:
            return None
        group = bisect.bisect_right(self._starts, row) - 1
        data = _row_group(self, column, group)[row - self._starts[group]].as_py()
        return Entry(len(data), lambda: data) if isinstance(data, bytes) else None

    def read_group(self, column: str, group: int) -> pa.ChunkedArray:
        with open_parquet(self._stream) as file:
            values = file.read_row_group(group, [column], use_threads=False)[0]
        has_bytes = pa.types.is_struct(values.type) and "bytes" in values.type.names
        return pc.struct_field(values, "bytes") if has_bytes else values


_row_group = functools.lru_cache(maxsize=2)(_Parquet.read_group)


@functools.lru_cache(maxsize=16)
def _container(file: Location, version: object) -> _Tar | _Parquet:
    """``version`` keeps a file that has been replaced from being read by its old index."""
    stream = ByteStream.of(file)
    with contextlib.suppress(InputError):
        if stream.head().startswith(b"PAR1"):
            return _Parquet(stream)
    return _Tar(stream)
