"""Parquet, which may hold the images themselves."""

import bisect
import contextlib
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from capvet.folders.location import Location
from capvet.schemas.columns.own import own_name
from capvet.schemas.columns.pages import PAGE_COLUMNS
from capvet.schemas.errors import InputError
from capvet.sources import records as limits
from capvet.sources.columns.cells import dig, root_of
from capvet.sources.columns.names import candidates, look_up, unused
from capvet.sources.discovery.file import File, Reader
from capvet.sources.discovery.streams import open_seekable
from capvet.sources.records import Records, Source

_BATCH_ROWS = 4096
_STRETCH_BYTES = 16 * 2**20
#: A worker decodes its row group from the start, so a group of more stretches is copied in pieces.
_MAX_STRETCHES_IN_A_GROUP = 8
_IMAGE_BYTES = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP|II\*\0|MM\0\*|....ftyp", re.S)
_BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())


@contextlib.contextmanager
def open_parquet(
    location: Location, metadata: pq.FileMetaData | None = None
) -> Iterator[pq.ParquetFile]:
    """Open for reading a little at a time, however large the row groups."""
    with open_seekable(location) as file:
        try:
            yield pq.ParquetFile(file, metadata=metadata, buffer_size=2**20, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None):
                raise
            raise InputError(
                f"{location} is damaged, or is not Parquet ({str(error).strip()}). "
                "Fetch or write it again."
            ) from error


def group_starts(parquet: pq.ParquetFile) -> list[int]:
    """The first row of each row group, and then the number of rows."""
    rows = (parquet.metadata.row_group(i).num_rows for i in range(parquet.num_row_groups))
    return list(itertools.accumulate(rows, initial=0))


class _Parquet:
    """One column of images gives way to their names, and to the ``path`` beside their bytes."""

    def __init__(self, file: File, parquet: pq.ParquetFile) -> None:
        self._file, self._starts = file, group_starts(parquet)
        self._stored = parquet.schema_arrow.names
        if len(set(self._stored)) < len(self._stored):
            raise InputError(f"{file} has two columns of one name. Rename one.")
        fields = parquet.schema_arrow.remove_metadata()
        self._bulky = [field.name for field in fields if _holds_images(parquet, field)]
        single = [name for name in self._bulky if not _is_list(fields.field(name).type)]
        if file.reading.image_column is not None:
            single = [name for name in single if name == look_up(file.reading.image_column, single)]
        self._images = next(iter(candidates("image", single) or single), None)
        self._names = self._paths = None
        if column := self._images:
            taken = {name.casefold() for name in fields.names}
            kind, first = fields.field(column).type, _first_value(parquet, column)
            if pa.types.is_struct(kind) and "path" in kind.names:
                self._paths = unused(f"{column}_path", taken)
            if not (self._paths and isinstance(first, dict) and first["bytes"] is None):
                self._names = unused(f"{column}_name", taken)
        made = [name for name in (self._names, self._paths) if name]
        # A folder of scores that is scored again keeps its images' roles and places.
        roles = {"image": made[0] if made else None, "role": own_name(fields, "image_role")}
        roles |= {column.name: own_name(fields, column.name) for column in PAGE_COLUMNS}
        self._fields = pa.schema([*fields, *limits.text_fields(made)])
        self.source = Source(
            self._scan,
            self._fields,
            {role: name for role, name in roles.items() if name},
            bulky=frozenset(self._bulky),
            stretches=self._stretches(parquet.metadata),
            read=self._read,
        )

    def _stretches(self, meta: pq.FileMetaData) -> list[range]:
        groups = [meta.row_group(i) for i in range(meta.num_row_groups)]
        chunks = (group.column(i) for group in groups for i in range(group.num_columns))
        kept = (chunk for chunk in chunks if chunk.path_in_schema.split(".")[0] not in self._bulky)
        size = sum(chunk.total_uncompressed_size for chunk in kept)
        count = max(round(meta.num_rows / limits.UNIT_ROWS), round(size / _STRETCH_BYTES), 1)
        step = max(math.ceil(meta.num_rows / count), 1)
        if any(group.num_rows > _MAX_STRETCHES_IN_A_GROUP * step for group in groups):
            return []
        return [range(meta.num_rows)[at : at + step] for at in range(0, meta.num_rows, step)]

    def _scan(self, rows: int) -> Iterator[Records]:
        asked = [look_up(name, self._bulky) for name in self._file.reading.keep_columns or ()]
        names = [name for name in self._stored if name in asked or name not in self._bulky]
        return self._read(range(self._starts[-1]), [*names, self._paths or ""], rows)

    def _read(
        self, rows: range, names: Sequence[str], step: int = _BATCH_ROWS
    ) -> Iterator[Records]:
        roots = {root_of(name, self._fields.names) for name in names}
        stored = [name for name in self._stored if name in roots]
        if self._paths in names and self._images not in stored:
            stored.append(f"{self._images}.path")
        first = bisect.bisect_right(self._starts, rows.start) - 1
        groups, at = range(first, bisect.bisect_left(self._starts, rows.stop)), self._starts[first]
        with open_parquet(self._file.location) as parquet:
            for batch in (
                parquet.iter_batches(step, groups, stored, use_threads=False) if rows else ()
            ):
                start, stop = max(rows.start, at), min(rows.stop, at + len(batch))
                if start < stop:
                    yield self._records(batch[start - at : stop - at], range(start + 1, stop + 1))
                if (at := at + len(batch)) >= rows.stop:
                    return

    def _records(self, batch: pa.RecordBatch, lines: range) -> Records:
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        if self._names:
            prefix = f"{self._file.path}/{self._images}/"
            columns[self._names] = pa.array([f"{prefix}{line}" for line in lines])
        if self._paths and self._images in columns:
            columns[self._paths] = pc.struct_field(columns[self._images], "path")
        return Records(lines, columns)


def _open(file: File) -> Source:
    with open_parquet(file.location) as parquet:
        return _Parquet(file, parquet).source


def _is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind)


def _holds_images(file: pq.ParquetFile, field: pa.Field) -> bool:
    kind = field.type.value_type if _is_list(field.type) else field.type
    if pa.types.is_struct(kind):
        listed = _first_value(file, field.name) if _is_list(field.type) else None
        return "bytes" in kind.names and not (listed and dig(listed, ["0", "bytes"]) is None)
    if kind not in _BINARY:
        return False
    first = _first_value(file, field.name)
    first = first[0] if isinstance(first, list) else first
    return bool(candidates("image", [field.name]) or _IMAGE_BYTES.match(first or b""))


def _first_value(file: pq.ParquetFile, column: str) -> Any:
    batch = next(file.iter_batches(64, columns=[column], use_threads=False), None)
    return next(filter(None, batch[0].to_pylist()), None) if batch else None


READER = Reader(("parquet",), lambda file: re.match(rb"PAR1[\x00-\x1f]", file.start), _open)
