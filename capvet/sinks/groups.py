"""Finding the first or the best row of each group, in memory that does not grow with the rows."""

import tempfile
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from capvet.folders.location import Location
from capvet.folders.shuffle import RecordShuffle

#: How many rows are sorted in memory at once.
_BUCKET_ROWS = 250_000
_ENTRY = np.dtype([("key", np.uint64), ("row", np.int64), ("merit", np.float64), ("rank", np.int8)])


class Members(NamedTuple):
    """Some rows, by number, each with its group's key and its merit in that group."""

    rows: npt.NDArray[np.int64]
    keys: npt.NDArray[np.uint64]
    merits: npt.NDArray[np.float64] | float = 0.0
    #: It counts before the merit.
    ranks: npt.NDArray[np.int64] | int = 0


def on_disk(count: int, dtype: npt.DTypeLike) -> npt.NDArray[Any]:
    """An array of zeros in a temporary file, which goes when the array does."""
    with tempfile.TemporaryFile(prefix="capvet-") as file:
        # A sparse file would meet a full disk later, as a bus error that kills the process.
        for start in range(0, count + 1, _BUCKET_ROWS):
            file.write(np.zeros(min(_BUCKET_ROWS, count + 1 - start), dtype).tobytes())
        file.flush()
        return np.memmap(file, dtype, "r+")[:count]


def keys_of(values: pa.ChunkedArray, rows: npt.NDArray[np.int64]) -> npt.NDArray[np.uint64]:
    """A hash of each value. A row without one is a group of its own."""
    from pandas.util import hash_array

    texts = values.cast(pa.string()).fill_null("").to_numpy()
    hashes = hash_array(texts, categorize=False)
    return np.where(pc.is_null(values).to_numpy(), hash_array(rows), hashes)


def leaders(members: Iterable[Members], count: int) -> npt.NDArray[np.int64]:
    """For each of ``count`` rows, the best row of its group; of equals, the first.

    Each batch's own leaders are shuffled by key, and then compete. So few rows are ever sorted at
    once, even if all are of one group.
    """
    found = on_disk(count, np.int64)
    with tempfile.TemporaryDirectory(prefix="capvet-") as folder:
        shuffle = RecordShuffle(Location.of(folder), "key", _BUCKET_ROWS)
        for some in members:
            entries = np.empty(len(some.rows), _ENTRY)
            entries["row"], entries["key"], entries["merit"], entries["rank"] = some
            shuffle.add(_elect(entries, found))
        for entries in shuffle.read():
            _elect(entries, found)
    for start in range(0, count, _BUCKET_ROWS):
        found[start : start + _BUCKET_ROWS] = found[found[start : start + _BUCKET_ROWS]]
    return found


def _elect(entries: npt.NDArray[np.void], leader: npt.NDArray[np.int64]) -> npt.NDArray[np.void]:
    """Note the leader of each entry among these, and give the leaders."""
    order = (entries["row"], -entries["merit"], -entries["rank"], entries["key"])
    entries = entries[np.lexsort(order)]
    leads = np.ones(len(entries), np.bool_)
    leads[1:] = entries["key"][1:] != entries["key"][:-1]
    leader[entries["row"]] = entries["row"][leads][np.cumsum(leads) - 1]
    return entries[leads]
