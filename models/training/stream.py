"""Streams one split of a pairs folder in batches, so that memory does not grow with its size."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from capvet.folders.location import Location
from capvet.folders.shards import list_shards, open_shard, stream_shards
from capvet.schemas.errors import InputError

_COLUMNS = ("image", "caption", "label", "kind", "weight")

#: Rows are shuffled this many at a time. They are text only: images are read batch by batch.
_SHUFFLED_ROWS = 100_000
# Lengths are blurred by this share, so that each epoch puts other rows together.
_LENGTH_SPREAD = 0.1


@dataclass(frozen=True)
class Split:
    """The shards of one split."""

    shards: tuple[Location, ...]
    rows: int

    @classmethod
    def of(cls, folder: Location, name: str) -> Split:
        shards, rows = list_shards(folder, name), 0
        for shard in shards:
            with open_shard(shard) as file:
                rows += file.metadata.num_rows
        if not rows:
            raise InputError(
                f"{folder} has no pairs in its {name} split. "
                "Build it from more images, with `splits=` such as 70:15:15."
            )
        return cls(tuple(shards), rows)

    def texts(self, column: str) -> Iterator[str]:
        """The values of a text column, nulls aside."""
        for table in stream_shards(self.shards, [column]):
            yield from table[column].drop_null().to_pylist()

    def batches(
        self, size: int, seed: Sequence[int] | None = None, by_length: bool = False
    ) -> Iterator[pa.Table]:
        """Every row once: in the stored order, or in one that ``seed`` alone decides."""
        random = None if seed is None else np.random.default_rng(seed)
        order = range(len(self.shards)) if random is None else random.permutation(len(self.shards))
        for pool in _pools([self.shards[place] for place in order]):
            if random is not None and by_length:
                yield from map(pool.take, _of_like_length(pool, size, random))
            else:
                rows = pool if random is None else pool.take(random.permutation(len(pool)))
                yield from (rows.slice(start, size) for start in range(0, len(rows), size))


def _of_like_length(pool: pa.Table, size: int, random: np.random.Generator) -> list[np.ndarray]:
    """The rows of each batch. Its captions are of about one length, so that little is padding."""
    lengths = pc.utf8_length(pool["caption"]).fill_null(0).to_numpy()
    order = np.argsort(lengths * random.lognormal(0, _LENGTH_SPREAD, len(pool)))
    batches = np.split(order, range(size, len(pool), size))
    return [batches[at] for at in random.permutation(len(batches))]


def _pools(shards: Sequence[Location]) -> Iterator[pa.Table]:
    pool: list[pa.Table] = []
    for table in stream_shards(shards, _COLUMNS):
        pool.append(table)
        if sum(map(len, pool)) >= _SHUFFLED_ROWS:
            yield pa.concat_tables(pool)
            pool = []
    if pool:
        yield pa.concat_tables(pool)
