"""Adds ``match`` and ``image_status`` to a job's shards.

Three stages: deal the rows into buckets by image, judge each bucket, and join the verdicts back.
So one task reads and encodes each image wherever its captions lie, and only the middle stage
holds a model. Texts that several buckets share are encoded once through the embedding cache.
"""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from capvet.beam_jobs.job import Job
from capvet.folders.location import Location
from capvet.folders.shards import open_shard, read_shard, write_shard
from capvet.folders.workspace import Receipt
from capvet.models.engine.usage import usage
from capvet.models.validators.loading import NO_VALIDATOR
from capvet.models.validators.rows import judge_rows, match_schema
from capvet.progress import log
from capvet.schemas.columns import IMAGE_STATUS_COLUMN
from capvet.schemas.own_columns import joined
from capvet.schemas.settings import Matching

_PLACE = [("shard", pa.int32()), ("row", pa.int32())]
_QUESTIONS = pa.schema([*_PLACE, ("image", pa.string()), ("caption", pa.string())])

# Small buckets move the progress bar and lose little to an interruption; many cost file opens.
_FEWEST_ROWS, _MOST_ROWS, _USUAL_BUCKETS = 64, 100_000, 500
# As `Task.size`: a row's share of the work, in bytes of text that take as long to score.
_COPYING, _DECODING, _ENCODING = 10, 2000, 20_000


def add_match(job: Job, shards: Sequence[Location], matching: Matching) -> None:
    """Rewrite each shard in place with ``image_status``, and ``match`` if there is a validator."""
    sizes = [_row_count(shard) for shard in shards]
    steps = _Steps(job.scratch / "match", tuple(shards), _bucket_count(sum(sizes)), matching)
    by_shard = [_Part(number, rows * _COPYING) for number, rows in enumerate(sizes)]
    judging = matching.validator != NO_VALIDATOR
    bucket_size = math.ceil(sum(sizes) / steps.buckets) * (_ENCODING if judging else _DECODING)
    by_bucket = [_Part(number, bucket_size) for number in range(steps.buckets)]

    job.run("Grouping by image", steps.deal, by_shard)
    if judging:
        receipts = job.run("Matching", steps.judge, by_bucket, workers=matching.encoders)
    else:
        receipts = job.run("Checking images", steps.judge, by_bucket)
    _tell(receipts, matching)
    job.run("Adding the verdicts", steps.join, by_shard)


@dataclass(frozen=True)
class _Part:
    """A shard or a bucket."""

    number: int
    size: int

    @property
    def key(self) -> str:
        return f"{self.number:05d}"


@dataclass(frozen=True)
class _Steps:
    scratch: Location
    shards: tuple[Location, ...]
    buckets: int
    matching: Matching

    def deal(self, shard: _Part) -> Receipt:
        """Write a shard's rows by bucket. A caption that is not to be judged is left null."""
        with open_shard(self.shards[shard.number]) as file:
            rows = file.read(columns=["image", "caption", "status", "ncam_min"], use_threads=False)
            if IMAGE_STATUS_COLUMN.name in file.schema_arrow.names:  # an earlier run matched it
                rows = rows.slice(0, 0)
        wanted = pc.not_equal(rows["status"], "empty")
        if self.matching.match_above is not None:
            threshold = pa.scalar(self.matching.match_above, rows["ncam_min"].type)
            wanted = pc.greater_equal(rows["ncam_min"], threshold)
        place = [np.full(len(rows), shard.number), np.arange(len(rows))]
        captions = pc.if_else(wanted, rows["caption"], None)
        questions = pa.table([*place, rows["image"], captions], schema=_QUESTIONS)
        names = rows["image"].to_pylist()
        buckets = [zlib.crc32((name or "").encode()) % self.buckets for name in names]
        _write_groups(self.scratch / f"questions-{shard.number}", questions, buckets, self.buckets)
        return {"rows": len(rows)}

    def judge(self, bucket: _Part) -> Receipt:
        """Judge a bucket's rows, and write the verdicts by shard."""
        rows = self._gather("questions", len(self.shards), bucket.number)
        before = usage.copy()
        found = judge_rows(self.matching, rows["image"].to_pylist(), rows["caption"].to_pylist())
        statuses = found["image_status"].to_pylist()
        verdicts = joined(rows.select(["shard", "row"]), found)
        file = self.scratch / f"verdicts-{bucket.number}"
        _write_groups(file, verdicts, rows["shard"].to_pylist(), len(self.shards))
        return {"rows": len(rows), "statuses": Counter(statuses), "encoded": usage - before}

    def join(self, shard: _Part) -> Receipt:
        """Put a shard's verdicts beside its rows, unless they are there already."""
        rows = read_shard(self.shards[shard.number])
        if IMAGE_STATUS_COLUMN.name not in rows.column_names:
            verdicts = self._gather("verdicts", self.buckets, shard.number).sort_by("row")
            added = verdicts.select(match_schema(self.matching).names)
            write_shard(self.shards[shard.number], joined(rows, added))
        return {"rows": len(rows)}

    def _gather(self, prefix: str, files: int, group: int) -> pa.Table:
        return pa.Table.from_batches(
            _read_group(self.scratch / f"{prefix}-{number}", group) for number in range(files)
        )


def _write_groups(file: Location, table: pa.Table, groups: Sequence[int], count: int) -> None:
    """An Arrow file with a batch for each group, any of which can be read without the others."""
    numbers = np.asarray(groups, np.int64)
    ordered = table.take(np.argsort(numbers, kind="stable"))
    rows = pa.record_batch([column.combine_chunks() for column in ordered], schema=table.schema)
    sizes = np.bincount(numbers, minlength=count)
    with file.create() as stream, pa.ipc.new_file(stream, table.schema) as writer:
        for start, size in zip(np.cumsum(sizes) - sizes, sizes, strict=True):
            writer.write_batch(rows.slice(start, size))


def _read_group(file: Location, group: int) -> pa.RecordBatch:
    with file.open() as stream:
        return pa.ipc.open_file(stream).get_batch(group)


def _row_count(shard: Location) -> int:
    with open_shard(shard) as file:
        return int(file.metadata.num_rows)


def _bucket_count(rows: int) -> int:
    usual = min(math.ceil(rows / _FEWEST_ROWS), _USUAL_BUCKETS)
    return max(usual, math.ceil(rows / _MOST_ROWS), 1)


def _tell(receipts: Iterable[Receipt], matching: Matching) -> None:
    statuses, encoded = Counter[str](), Counter[str]()
    for receipt in receipts:
        statuses.update(receipt["statuses"])
        encoded.update(receipt["encoded"])
    if encoded:
        log.info(
            "Encoded %d images and %d texts that were not in the cache, in %.1f s.",
            *(encoded["images"], encoded["texts"], encoded["milliseconds"] / 1000),
        )
    if statuses.keys() == {"missing"}:
        log.warning(
            "None of the images is in %s. Give as --images the folder that the `image` column's "
            "names are relative to.",
            matching.images,
        )
