"""What every reader gives: a file's records under the file's own column names."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from capvet.folders.location import Location
from capvet.schemas.errors import InputError

#: A larger record, or one nested more deeply, is rejected unparsed.
MAX_RECORD_BYTES = 16 * 2**20
MAX_JSON_DEPTH = 100
#: A JSON file with more is refused: its keys are data, not the names of columns.
MAX_KEYS = 2_000
TOO_LARGE = f"larger than {MAX_RECORD_BYTES // 2**20} MiB"

#: A part of a file ends soon after it has this many records or bytes.
PART_RECORDS = 20_000
PART_BYTES = 4 * 2**20

#: A reject keeps this much of its record.
MAX_RAW = 2**16

#: One column: an Arrow array, or values as Python's parsers give them.
Values = Any


class NoCaptionsError(InputError):
    """A file holds something other than captions. In a folder, it is passed over."""


class Reject(NamedTuple):
    """A record that could not be used."""

    line: int
    reason: str
    raw: str

    @classmethod
    def of(cls, line: int, reason: str, raw: str | bytes) -> "Reject":
        """With the start of the record as valid text, whatever it held."""
        raw = raw[:MAX_RAW]
        data = raw.encode(errors="backslashreplace") if isinstance(raw, str) else raw
        return cls(line, reason, data.decode(errors="backslashreplace"))


class Records(NamedTuple):
    """Consecutive records. A column that none of them has may be left out."""

    lines: Sequence[int]
    columns: Mapping[str, Values]
    rejects: Sequence[Reject] = ()

    @classmethod
    def of(cls, rows: Sequence[tuple[int, Mapping[str, Any]] | Reject]) -> "Records":
        """From rejects, and pairs of a line and a record."""
        good = [row for row in rows if not isinstance(row, Reject)]
        names = dict.fromkeys(name for _, record in good for name in record)
        return cls(
            [line for line, _ in good],
            {name: [record.get(name) for _, record in good] for name in names},
            [row for row in rows if isinstance(row, Reject)],
        )


class Part(Protocol):
    """A picklable stretch of a file, which one worker reads."""

    @property
    def first(self) -> int:
        """The line of its first record."""

    @property
    def count(self) -> int:
        """About how many records it holds."""

    def read(self, columns: Sequence[str]) -> Iterator[Records]:
        """Its records, with at least those of ``columns`` that they have."""


class Source(ABC):
    """An input whose format is known."""

    #: Every column that any record has.
    fields: pa.Schema
    #: Which column plays which role, where the format says so and the names do not.
    roles: Mapping[str, str] = {}
    #: Columns of image bytes, which pass through only on request.
    bulky: frozenset[str] = frozenset()

    @abstractmethod
    def parts(self) -> Sequence[Part]:
        """The file cut up, by its content alone. Never empty."""

    def stage(self, parts: Sequence[Any], columns: Sequence[str], folder: Location) -> list[Part]:
        """``parts`` made quick to read from any process, by files in ``folder`` if need be."""
        return list(parts)

    def scan(self, columns: Sequence[str]) -> Iterator[Records]:
        """All the records in order, in this process."""
        for part in self.parts():
            yield from part.read(columns)


def text_fields(names: Sequence[str]) -> pa.Schema:
    """The schema of a table that has no types."""
    return pa.schema([(name, pa.string()) for name in names])
