"""The first stage: a task streams a file, or a few small ones, into spools of Parquet."""

import base64
import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from capvet.folders.location import Location
from capvet.folders.workspace import Receipt
from capvet.schemas.settings import Reading
from capvet.sources import records as limits
from capvet.sources.bundles import open_sidecars
from capvet.sources.file import HEAD_ROWS, File
from capvet.sources.inputs import Input
from capvet.sources.readers import reader_of
from capvet.sources.records import NoCaptionsError, Records, Source
from capvet.sources.spools import Spool
from capvet.sources.survey import Layout, Survey

#: The driver looks into a larger file only if its format lets it stop after the first records.
_QUICKLY_READ = 2**20


@dataclass(frozen=True)
class Member:
    """An input of a corpus. As a ``Part``, it is all of that input or a stretch of it."""

    input: Input
    reading: Reading
    images: Location | None
    #: What its row ids start with.
    tag: str = ""
    stretch: range | None = None

    def _file(self) -> File:
        own = self.input
        reading = (
            Reading(format=own.page, encoding=self.reading.encoding) if own.page else self.reading
        )
        return File(own.location, own.path, reading, self.images)

    @contextlib.contextmanager
    def opened(self) -> Iterator[tuple[Source, File]]:
        """What was read counts only if the file has not been saved meanwhile."""
        file, sidecars = self._file(), self.input.sidecars
        try:
            yield open_sidecars(file, sidecars) if sidecars else reader_of(file).open(file), file
        finally:
            self.input.check_unchanged()

    def preview(self) -> Layout | None:
        """The layout as the first records show it, if they can be had quickly."""
        file = self._file()
        if self.input.sidecars:
            source = open_sidecars(file, self.input.sidecars)
        elif (reader := reader_of(file)).slow_start and file.location.info().size > _QUICKLY_READ:
            return None
        else:
            source = reader.open(file)
        return _first_look(source, file).layout()

    def read(self, columns: Sequence[str]) -> Iterator[Records]:
        with self.opened() as (source, _):
            if self.stretch is None or source.read is None:
                yield from source.scan(limits.UNIT_ROWS)
            else:
                yield from source.read(self.stretch, columns)


def _first_look(source: Source, file: File) -> Survey:
    survey = Survey(source, file)
    for records in source.scan(HEAD_ROWS):
        survey.add(records)
        if survey.caption is not None or source.fields is not None:
            break
    return survey


@dataclass(frozen=True)
class StageTask:
    key: str
    members: tuple[Member, ...]

    @property
    def size(self) -> int:
        return sum(member.input.fingerprint.size for member in self.members) // 8


@dataclass(frozen=True)
class Staged:
    """What the stage found in one input."""

    layout: Layout
    notes: list[str]
    #: The records of each spool, or else the stretches that need none.
    counts: list[int]
    stretches: list[range]
    record_size: float

    def to_json(self) -> dict[str, Any]:
        fields = base64.b64encode(self.layout.fields.serialize()).decode()
        layout = vars(self.layout) | {"fields": fields, "bulky": sorted(self.layout.bulky)}
        return vars(self) | {
            "layout": layout,
            "stretches": [[s.start, s.stop] for s in self.stretches],
        }

    @classmethod
    def from_json(cls, found: dict[str, Any]) -> "Staged":
        own = found["layout"]
        fields = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(own["fields"])))
        layout = Layout(fields, own["roles"], own["form"], frozenset(own["bulky"]))
        stretches = [range(*each) for each in found["stretches"]]
        return dataclasses.replace(cls(**found), layout=layout, stretches=stretches)


def spool_of(scratch: Location, member: Member, number: int) -> Spool:
    return Spool(scratch / "read" / f"{member.tag}-{number}.parquet")


def stage(task: StageTask, scratch: Location | None, count: bool = True) -> Receipt:
    """Without ``scratch`` nothing is copied, and ``counts`` are of the rows and rejects to be.

    Unless it must ``count``, it reads just the start of a file whose header names its columns.
    """
    found: list[dict[str, Any]] = []
    for member in task.members:
        try:
            found.append(_stage_one(member, scratch, count).to_json())
        except NoCaptionsError as error:
            if member.input.found_in is None:
                raise
            found.append({"passed_over": str(error)})
    return {"rows": sum(sum(each.get("counts", ())) for each in found), "inputs": found}


def _stage_one(member: Member, scratch: Location | None, count: bool) -> Staged:
    with member.opened() as (source, file):
        in_place = list(source.stretches) if scratch else []
        skims = bool(in_place) or (not count and source.fields is not None)
        survey = _first_look(source, file) if skims else Survey(source, file)
        counts = list(map(len, in_place)) if count else [1]
        for records in () if skims else source.scan(limits.UNIT_ROWS):
            survey.add(records)
            if scratch is None:
                counts.append(survey.rows_in(records))
            elif held := len(records.lines) + len(records.rejects):
                spool_of(scratch, member, len(counts)).write(records)
                counts.append(held)
        return Staged(survey.layout(), file.notes, counts, in_place, survey.record_size)
