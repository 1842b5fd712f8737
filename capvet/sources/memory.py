"""Formats that are read whole, and how their rows reach the workers."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from capvet.folders.location import Location
from capvet.folders.shards import stream_shards, write_shard
from capvet.sources import records as limits
from capvet.sources.cells import as_array
from capvet.sources.json.records import KeyTypes
from capvet.sources.records import Part, Records, Reject, Source


@dataclass(frozen=True)
class Rows:
    """A table whose first column holds the lines: in memory, or in a Parquet file."""

    table: pa.Table | Location
    first: int
    count: int
    rejects: Sequence[Reject] = ()

    def read(self, columns: Sequence[str]) -> Iterator[Records]:
        where = self.table
        tables: Iterable[pa.Table] = (
            stream_shards([where]) if isinstance(where, Location) else [where]
        )
        for table in tables:
            lines, *values = (column.combine_chunks() for column in table.columns)
            yield Records(lines.to_pylist(), dict(zip(table.schema.names[1:], values, strict=True)))
        yield Records((), {}, self.rejects)


class MemorySource(Source):
    """Records that are already in memory."""

    def __init__(self, records: Records, roles: Mapping[str, str] | None = None) -> None:
        types = KeyTypes()
        for name, values in records.columns.items():
            types.add(name, values)
        self.fields, self.roles = types.schema(), roles or {}
        arrays = [as_array(records.columns[field.name], field.type) for field in self.fields]
        lines = pa.array(records.lines, pa.int64())
        self._table = pa.table([lines, *arrays], ["\0line", *self.fields.names])
        self._lines, self._rejects = records.lines, records.rejects

    def parts(self) -> Sequence[Rows]:
        lines, start = self._lines, 0
        parts: list[Rows] = []
        while start < len(lines) or not parts:
            stop = min(start + limits.PART_RECORDS, len(lines))
            while stop < len(lines) and lines[stop] == lines[stop - 1]:
                stop += 1  # the captions of one record stay together
            first, rejects = (lines[start], ()) if start else (1, self._rejects)
            parts.append(Rows(self._table[start:stop], first, stop - start, rejects))
            start = stop
        return parts

    def stage(self, parts: Sequence[Rows], columns: Sequence[str], folder: Location) -> list[Part]:
        staged: list[Part] = []
        for part in parts:
            write_shard(file := folder / f"{part.first}.parquet", part.table)
            staged.append(dataclasses.replace(part, table=file))
        return staged
