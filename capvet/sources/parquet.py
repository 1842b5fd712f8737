"""Parquet, which may hold the images themselves."""

import contextlib
import dataclasses
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from capvet.folders.location import Location
from capvet.folders.shards import write_shard
from capvet.schemas.errors import InputError
from capvet.schemas.settings import Reading
from capvet.sources import records as limits
from capvet.sources.memory import Rows
from capvet.sources.names import candidates, look_up, unused
from capvet.sources.records import Part, Records, Source
from capvet.sources.streams import ByteStream

_BATCH_ROWS = 4096
#: A worker decodes its row group from the start, so a group of more parts is cut up first.
_MAX_PARTS_IN_PLACE = 8
_IMAGE_BYTES = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP|II\*\0|MM\0\*|....ftyp", re.S)
_BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())


@contextlib.contextmanager
def open_parquet(stream: ByteStream) -> Iterator[pq.ParquetFile]:
    """Open for reading a little at a time, however large the row groups."""
    with stream.open() as file:
        try:
            yield pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None):
                raise
            raise InputError(
                f"{stream.location} is damaged, or is not Parquet ({str(error).strip()}). "
                "Fetch or write it again."
            ) from error


@dataclass(frozen=True)
class _Pictures:
    """Names for the images in a column, in place of their bytes."""

    column: str
    #: The column that is made of the names, and what precedes the row's number in each.
    name_column: str | None
    prefix: str
    #: The column that is made of the ``path`` beside the bytes, as Hugging Face stores images.
    path_column: str | None


@dataclass(frozen=True)
class _Groups:
    """``count`` rows of some row groups, after the first ``skip`` of them."""

    stream: ByteStream
    pictures: _Pictures | None
    groups: tuple[int, ...]
    first: int
    count: int
    skip: int = 0

    def read(self, columns: Sequence[str]) -> Iterator[Records]:
        with open_parquet(self.stream) as file:
            stored = [name for name in columns if name in file.schema_arrow.names]
            if (own := self.pictures) and own.path_column in columns and own.column not in stored:
                stored.append(f"{own.column}.path")
            at, stop = 0, self.skip + self.count
            for batch in file.iter_batches(_BATCH_ROWS, self.groups, stored, use_threads=False):
                start = max(self.skip - at, 0)
                if (rows := min(len(batch), stop - at) - start) > 0:
                    yield self._records(
                        batch.slice(start, rows), self.first + at + start - self.skip
                    )
                if (at := at + len(batch)) >= stop:
                    return

    def _records(self, batch: pa.RecordBatch, first: int) -> Records:
        lines = range(first, first + len(batch))
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        if (own := self.pictures) and own.name_column:
            columns[own.name_column] = pa.array([f"{own.prefix}{line}" for line in lines])
        if own and own.path_column and own.column in columns:
            columns[own.path_column] = pc.struct_field(columns[own.column], "path")
        return Records(lines, columns)


class ParquetSource(Source):
    """``name`` is the file's name under ``--images``, for the images inside it."""

    def __init__(self, stream: ByteStream, name: str, reading: Reading) -> None:
        self._stream = stream
        self._pictures: _Pictures | None = None
        with open_parquet(stream) as file:
            self.fields, meta = file.schema_arrow.remove_metadata(), file.metadata
            if len(set(self.fields.names)) < len(self.fields):
                raise InputError(f"{stream.location} has two columns of one name. Rename one.")
            self._groups = [meta.row_group(i) for i in range(meta.num_row_groups)]
            bulky = [field.name for field in self.fields if _holds_images(file, field)]
            single = [name for name in bulky if not _is_list(self.fields.field(name).type)]
            if reading.image_column is not None:
                single = [name for name in single if name == look_up(reading.image_column, single)]
            if single:
                self._name_pictures(file, (candidates("image", single) or single)[0], name)
        self.bulky = frozenset(bulky)

    def _name_pictures(self, file: pq.ParquetFile, column: str, name: str) -> None:
        taken = {name.casefold() for name in self.fields.names}
        kind, first = self.fields.field(column).type, _first_value(file, column)
        has_paths = pa.types.is_struct(kind) and "path" in kind.names
        paths = unused(f"{column}_path", taken) if has_paths else None
        on_disk = has_paths and isinstance(first, dict) and first["bytes"] is None
        names = None if on_disk else unused(f"{column}_name", taken)
        self._pictures = _Pictures(column, names, f"{name}/{column}/", paths)
        self.roles = {"image": str(names or paths)}
        for made in filter(None, (names, paths)):
            self.fields = self.fields.append(pa.field(made, pa.string()))

    def parts(self) -> Sequence[_Groups]:
        parts: list[_Groups] = []
        first, room = 1, 0.0
        for number, group in enumerate(self._groups):
            share = max(group.num_rows / limits.PART_RECORDS, self._text_bytes(group))
            if share <= 1.5 and room > 0:
                last = parts[-1]
                groups, count = (*last.groups, number), last.count + group.num_rows
                parts[-1], room = (
                    dataclasses.replace(last, groups=groups, count=count),
                    room - share,
                )
            elif group.num_rows:
                step = math.ceil(group.num_rows / max(round(share), 1))
                for skip in range(0, group.num_rows, step):
                    count = min(step, group.num_rows - skip)
                    part = _Groups(
                        self._stream, self._pictures, (number,), first + skip, count, skip
                    )
                    parts.append(part)
                room = 1 - share
            first += group.num_rows
        return parts or [_Groups(self._stream, self._pictures, (), 1, 0)]

    def _text_bytes(self, group: pq.RowGroupMetaData) -> float:
        """The size of a row group without its images, in parts."""
        chunks = (group.column(i) for i in range(group.num_columns))
        kept = (chunk for chunk in chunks if chunk.path_in_schema.split(".")[0] not in self.bulky)
        return sum(chunk.total_uncompressed_size for chunk in kept) / (4 * limits.PART_BYTES)

    def stage(
        self, parts: Sequence[_Groups], columns: Sequence[str], folder: Location
    ) -> list[Part]:
        staged: list[Part] = []
        for _, found in itertools.groupby(parts, lambda part: part.groups):
            same = list(found)
            if len(same) <= _MAX_PARTS_IN_PLACE:
                staged += same
                continue
            count = same[-1].first + same[-1].count - same[0].first
            batches = dataclasses.replace(same[0], count=count).read(columns)
            staged += _cut(same, (_numbered(records) for records in batches), folder)
        return staged


def _numbered(records: Records) -> pa.Table:
    return pa.table({"\0line": pa.array(records.lines, pa.int64()), **records.columns})


def _cut(parts: Sequence[_Groups], tables: Iterator[pa.Table], folder: Location) -> Iterator[Rows]:
    """Write each of ``parts`` to a file, from the tables that run from the first to the last."""
    held = next(tables)
    for part in parts:
        while held[0][-1].as_py() < part.first + part.count - 1:
            wanted = held[max(part.first - held[0][0].as_py(), 0) :]
            held = pa.concat_tables([wanted, next(tables)])
        rows = held.slice(part.first - held[0][0].as_py(), part.count)
        write_shard(file := folder / f"{part.first}.parquet", rows)
        yield Rows(file, part.first, part.count)


def _is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind)


def _holds_images(file: pq.ParquetFile, field: pa.Field) -> bool:
    kind = field.type.value_type if _is_list(field.type) else field.type
    if pa.types.is_struct(kind):
        return "bytes" in kind.names
    if kind not in _BINARY:
        return False
    first = _first_value(file, field.name)
    first = first[0] if isinstance(first, list) else first
    return bool(candidates("image", [field.name]) or _IMAGE_BYTES.match(first or b""))


def _first_value(file: pq.ParquetFile, column: str) -> Any:
    batch = next(file.iter_batches(64, columns=[column], use_threads=False), None)
    return next(filter(None, batch[0].to_pylist()), None) if batch else None
