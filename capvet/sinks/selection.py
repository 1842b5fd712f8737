"""Which rows are exported."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from capvet.folders.location import Location
from capvet.folders.shards import stream_shards
from capvet.schemas.errors import InputError

Unique = Literal["corpus", "image"]
Mask = npt.NDArray[np.bool_]

#: How many rows are sorted in memory at once when duplicates are sought.
_BUCKET_ROWS = 500_000
_ENTRY = np.dtype([("key", np.uint64), ("row", np.int64)])


@dataclass(frozen=True)
class Thresholds:
    """The least value of some score columns. A row without a score does not reach it."""

    minimum: Mapping[str, float]
    failing: bool

    @classmethod
    def of(cls, minimum: Mapping[str, float], failing: bool, schema: pa.Schema) -> "Thresholds":
        """With each name as ``schema`` has it: ``grammar`` stands for ``ncam_grammar``."""
        if failing and not minimum:
            raise InputError("--failing needs a threshold to fail. Add one, such as --min 0.8.")
        scores = [name for name in schema.names if name.startswith("ncam_") or name == "match"]
        found: dict[str, float] = {}
        for name, least in minimum.items():
            column = name if name in scores else f"ncam_{name}"
            if column not in scores:
                known = ", ".join(score.removeprefix("ncam_") for score in scores) or "none"
                remedy = "Score with --images" if name == "match" else "Give one of those"
                raise InputError(f"The folder has no score '{name}' (it has: {known}). {remedy}.")
            if not 0 <= least <= 1:
                raise InputError(f"The threshold for {name} is {least}. Give a score from 0 to 1.")
            found[column] = max(least, found.get(column, 0))
        return cls(found, failing)

    def select(self, rows: pa.Table) -> Mask:
        passes = np.ones(len(rows), np.bool_)
        for name, least in self.minimum.items():
            # In the column's own precision, or a score of 0.7 would fall short of 0.7.
            reached = pc.greater_equal(rows[name], pa.scalar(least, rows[name].type))
            passes &= reached.fill_null(False).to_numpy()
        return passes != self.failing


def first_of_each(
    shards: Sequence[Location], count: int, thresholds: Thresholds, unique: Unique
) -> npt.NDArray[np.uint8]:
    """A bit for each of ``count`` rows: whether it is the first selected row with its caption.

    The hashes are dealt into files by value, so that only one file's worth is ever sorted.
    """
    bits = np.zeros(count // 8 + 1, np.uint8)
    buckets = count // _BUCKET_ROWS + 1
    with tempfile.TemporaryDirectory(prefix="capvet-") as folder:
        for entries in _entries(shards, thresholds, unique):
            homes = entries["key"] % np.uint64(buckets)
            for home in np.unique(homes):
                with Path(folder, str(home)).open("ab") as file:
                    file.write(entries[homes == home].tobytes())
        for path in Path(folder).iterdir():
            entries = np.fromfile(path, _ENTRY)
            rows = entries["row"][np.unique(entries["key"], return_index=True)[1]]
            np.bitwise_or.at(bits, rows // 8, (1 << rows % 8).astype(np.uint8))
    return bits


def marked(bits: npt.NDArray[np.uint8], start: int, count: int) -> Mask:
    """The bits of ``count`` rows from ``start`` on."""
    rows = np.arange(start, start + count)
    return (bits[rows // 8] >> rows % 8 & 1).astype(np.bool_)


def _entries(
    shards: Sequence[Location], thresholds: Thresholds, unique: Unique
) -> Iterator[npt.NDArray[np.void]]:
    start = 0
    columns = ["caption_hash", "image", *thresholds.minimum]
    for rows in stream_shards(shards, columns, rows=2**16):
        entries = np.empty(len(rows), _ENTRY)
        entries["key"] = rows["caption_hash"].fill_null(0).to_numpy().view(np.uint64)
        entries["row"] = np.arange(start, start + len(rows))
        if unique == "image":
            from pandas.util import hash_array

            entries["key"] ^= hash_array(rows["image"].fill_null("").to_numpy(), categorize=False)
        start += len(rows)
        yield entries[thresholds.select(rows)]
