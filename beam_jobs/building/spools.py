"""Scratch files sorted by a hash, from which any range of it is read cheaply: a shuffle on disk."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from capvet.beam_jobs.job import Job
from capvet.folders.location import Location
from capvet.folders.shards import open_shard, shard_writer, stream_shards
from capvet.folders.workspace import Receipt
from capvet.negatives.hashing import HASH_RANGE

#: The column that spools are sorted by. It is their first.
PLACE = "_capvet_place"

#: No task reads more spools than this. Otherwise file opens would grow with the corpus squared.
FAN_IN = 64
_ROWS_PER_GROUP = 1024


@dataclass(frozen=True)
class Spool:
    """A file whose hashes all lie in ``span``."""

    file: Location
    span: range
    #: About its bytes of text.
    size: int


@dataclass(frozen=True)
class Slice:
    """A task: the rows of some spools whose hashes lie in ``span``."""

    number: int
    span: range
    spools: tuple[Spool, ...]
    size: int

    @property
    def key(self) -> str:
        return f"{self.number:05d}"

    def read(self) -> pa.Table:
        """The rows by hash, and those of one hash in the corpus's order."""
        return pa.concat_tables(map(self._part_of, self.spools)).sort_by(PLACE)

    def _part_of(self, spool: Spool) -> pa.Table:
        start, stop = self.span.start, self.span.stop
        with open_shard(spool.file) as file:
            bounds = (
                file.metadata.row_group(n).column(0).statistics for n in range(file.num_row_groups)
            )
            wanted = [
                n for n, known in enumerate(bounds) if known.min < stop and known.max >= start
            ]
            rows = file.read_row_groups(wanted, use_threads=False)
        return rows.filter((pc.field(PLACE) >= start) & (pc.field(PLACE) < stop))


def write_spool(file: Location, rows: pa.Table) -> None:
    with shard_writer(file, rows.schema) as writer:
        if len(rows):
            writer.write_table(rows.sort_by(PLACE), _ROWS_PER_GROUP)


def cut(span: range, parts: int) -> list[range]:
    """``span`` in equal parts."""
    edges = [span.start + len(span) * number // parts for number in range(parts + 1)]
    return list(itertools.starmap(range, itertools.pairwise(edges)))


def slices(spools: Sequence[Spool], spans: Sequence[range]) -> list[Slice]:
    """A task for each of ``spans``, which follow on from 0, with the spools that reach into it."""
    starts = np.array([span.start for span in spans])
    reaching: list[list[Spool]] = [[] for _ in spans]
    for spool in spools:
        if spool.span.start >= spans[-1].stop:
            continue
        first = np.searchsorted(starts, spool.span.start, "right") - 1
        for number in range(first, np.searchsorted(starts, spool.span.stop)):
            reaching[number].append(spool)
    return [_slice(n, span, reaching[n]) for n, span in enumerate(spans)]


def _slice(number: int, span: range, spools: Sequence[Spool]) -> Slice:
    size = sum(spool.size * min(len(span) / len(spool.span), 1) for spool in spools)
    return Slice(number, span, tuple(spools), round(size))


def regrouped(job: Job, spools: Sequence[Spool]) -> Sequence[Spool]:
    """Trade spools that span everything for as many narrow ones, until few share any hash."""
    for level in itertools.count(1):
        by_span: dict[range, list[Spool]] = {}
        for spool in spools:
            by_span.setdefault(spool.span, []).append(spool)
        if max(map(len, by_span.values())) <= FAN_IN:
            break
        merges = [_slice(n, *merge) for n, merge in enumerate(_merges(by_span))]
        merger = _Merger(job.scratch / f"spools-{level}")
        job.run(f"Grouping by image, pass {level}", merger, merges)
        spools = [Spool(merger.folder / merge.key, merge.span, merge.size) for merge in merges]
    return spools


def _merges(by_span: dict[range, list[Spool]]) -> Iterator[tuple[range, list[Spool]]]:
    for span, spools in by_span.items():
        together = math.ceil(len(spools) / math.ceil(len(spools) / FAN_IN))
        for part in cut(span, together):
            for first in range(0, len(spools), together):
                yield part, spools[first : first + together]


@dataclass(frozen=True)
class _Merger:
    folder: Location

    def __call__(self, merge: Slice) -> Receipt:
        rows = merge.read()
        write_spool(self.folder / merge.key, rows)
        return {"rows": len(rows)}


def span_of_first(images: int, spools: Sequence[Spool]) -> range:
    """The range that holds the lowest so many distinct hashes. Only those are held in memory."""
    lowest = np.empty(0, np.int64)
    for rows in stream_shards([spool.file for spool in spools], [PLACE], rows=1 << 17):
        lowest = np.union1d(lowest, rows[PLACE].to_numpy())[: images + 1]
    return range(int(lowest[images]) if len(lowest) > images else HASH_RANGE)
