"""Work units: what the driver hands to a worker, and how the worker reads one."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from capvet.sources.assembly import Assembler, Batch
from capvet.sources.records import Part

_BATCH_ROWS = 4096


@dataclass(frozen=True)
class Share:
    """``wanted`` of the ``total`` records of a unit, evenly spread."""

    wanted: int
    total: int


@dataclass(frozen=True)
class Unit:
    """A stretch of one input. It pickles, and reads the same in any process."""

    #: Safe in a file's name, and unchanged when the corpus gains another input.
    key: str
    #: About how many bytes of captions it holds.
    size: int
    #: The name in the input's fingerprint.
    source: str
    assembler: Assembler
    part: Part
    share: Share | None = None


def read_unit(unit: Unit) -> Iterator[Batch]:
    """The unit's rows and rejects, in order, some thousands at a time."""
    columns = list(unit.assembler.columns.values())
    batches: Iterable[Batch] = map(unit.assembler, unit.part.read(columns))
    return _evened(batches if unit.share is None else _shared(batches, unit.share))


def _shared(batches: Iterable[Batch], share: Share) -> Iterator[Batch]:
    seen = 0
    for batch in batches:
        rows, rejects = len(batch.rows), len(batch.rejects)
        picks = [i for i in range(rows + rejects) if _is_picked(seen + i, share)]
        kept = [i for i in picks if i < rows]
        yield Batch(
            batch.rows.take(pa.array(kept, pa.int64())),
            batch.rejects.take(pa.array([i - rows for i in picks[len(kept) :]], pa.int64())),
            [batch.lines[i] for i in kept],
        )
        seen += rows + rejects


def _is_picked(index: int, share: Share) -> bool:
    """One record from each of ``wanted`` equal stretches.

    Its place in the stretch varies, or a step of five would take each image's first caption.
    """
    stretch = ((index + 1) * share.wanted - 1) // share.total
    start, stop = (n * share.total // share.wanted for n in (stretch, stretch + 1))
    return index == start + int((stretch + 1) * 0.6180339887 % 1 * (stop - start))


def _evened(batches: Iterable[Batch]) -> Iterator[Batch]:
    held: list[Batch] = []
    count = 0
    for batch in batches:
        held.append(batch)
        if (count := count + len(batch.rows) + len(batch.rejects)) >= _BATCH_ROWS:
            yield from _recut(held)
            held, count = [], 0
    if count:
        yield from _recut(held)


def _recut(batches: Sequence[Batch]) -> Iterator[Batch]:
    rows = pa.concat_tables(batch.rows for batch in batches).combine_chunks()
    rejects = pa.concat_tables(batch.rejects for batch in batches).combine_chunks()
    lines = list(itertools.chain.from_iterable(batch.lines for batch in batches))
    step = max(math.ceil(len(rows) / max(len(rows) // _BATCH_ROWS, 1)), 1)
    for start in range(0, max(len(rows), 1), step):
        stop = start + step
        yield Batch(rows[start:stop], rejects[:0] if start else rejects, lines[start:stop])
