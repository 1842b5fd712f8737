"""Any table with all its columns, for files that are not a corpus: labels, pairs, probes."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from capvet.folders.location import Location
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath
from capvet.schemas.settings import Reading
from capvet.sources.cells import as_python
from capvet.sources.detect import check_format, open_source
from capvet.sources.names import find_column, look_up
from capvet.sources.records import Reject, Source


class Row(NamedTuple):
    """A record. Cells of CSV and xlsx are text; JSON and Parquet keep their types and nesting."""

    line: int
    cells: dict[str, Any]


@dataclass(frozen=True)
class Table:
    """Made by ``open_table``."""

    _source: Source

    @property
    def columns(self) -> list[str]:
        return self._source.fields.names

    def find(self, *names: str) -> str | None:
        """The first of ``names`` that is a column, whatever its case, spaces and punctuation."""
        return next(filter(None, (look_up(name, self.columns) for name in names)), None)

    def role(self, role: str) -> str | None:
        """The column for ``caption``, ``image``, ``id`` or ``context``, by its usual names."""
        return self._source.roles.get(role) or find_column(role, self.columns)

    def rows(self) -> Iterator[Row | Reject]:
        """Every record in order, with every column; None where a record lacks one."""
        self._source.parts()  # settles the encoding
        names = [name for name in self.columns if name not in self._source.bulky]
        for records in self._source.scan(names):
            nulls = [None] * len(records.lines)
            columns = [as_python(records.columns.get(name, nulls)) for name in names]
            rows: list[Row | Reject] = [
                Row(line, dict(zip(names, cells, strict=True)))
                for line, *cells in zip(records.lines, *columns, strict=True)
            ]
            rows += records.rejects
            yield from sorted(rows, key=lambda row: row.line)


def open_table(path: StrPath | Location, reading: Reading | None = None) -> Table:
    """One file in any format that ``open_corpus`` reads. It needs no caption column."""
    location, reading = Location.of(path), reading or Reading()
    if not location.exists() or location.is_dir():
        raise InputError(f"{location} is not a file. Check the path.")
    reading = dataclasses.replace(reading, format=check_format(reading))
    return Table(open_source(location, location.name, reading))
