"""The stage that fixes what pictures contradict, and checks each new text against its picture.

It holds the models and takes seconds a caption, so its tasks are a few rows each and not a shard.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from capvet.beam_jobs.annotators.fixing import CAPTION_SCHEMA, FixAnnotator
from capvet.beam_jobs.annotators.guard import annotate
from capvet.beam_jobs.jobs.base import Job
from capvet.beam_jobs.jobs.grouped import partition_count
from capvet.beam_jobs.stages.task_batch import TaskBatch
from capvet.folders.location import Location
from capvet.folders.shards import open_shard, read_shard, write_shard
from capvet.folders.workspace import TaskResult
from capvet.schemas.columns.own import own_columns, stored_names


@dataclass(frozen=True)
class _RowsTask:
    shard: Location
    rows: range
    size: int

    @property
    def key(self) -> str:
        return f"{self.rows.start:010}-{self.shard.name}"


def fix_details(
    job: Job, shards: Sequence[Location], fixer: FixAnnotator
) -> dict[str, list[Location]]:
    """For each shard's name, the files that hold its new captions and their history, in order."""
    assert fixer.matcher is not None
    folder = job.scratch / "fixed-details"
    tasks = list(_tasks(shards, fixer.matcher.cost))
    chain = {"FixDetails": functools.partial(_fix, fixer, folder)}
    job.apply("Fixing details", chain, tasks, encoders=fixer.matcher.workers)
    files: dict[str, list[Location]] = {shard.name: [] for shard in shards}
    for task in tasks:
        files[task.shard.name].append(folder / task.key)
    return files


def _tasks(shards: Sequence[Location], cost: int) -> Iterator[_RowsTask]:
    counts = []
    for shard in shards:
        with open_shard(shard) as file:
            counts.append(file.metadata.num_rows)
    step = max(math.ceil(sum(counts) / partition_count(sum(counts))), 1)
    for shard, count in zip(shards, counts, strict=True):
        for start in range(0, count, step):
            rows = range(start, min(start + step, count))
            yield _RowsTask(shard, rows, len(rows) * cost)


def _fix(fixer: FixAnnotator, folder: Location, batch: TaskBatch) -> TaskBatch:
    task = batch.task
    with open_shard(task.shard) as file:
        columns = stored_names(file.schema_arrow, fixer.reads)
    rows = read_shard(task.shard, columns).slice(task.rows.start, len(task.rows))
    annotated = annotate(fixer, own_columns(rows, fixer.reads))
    annotated.warn()
    write_shard(folder / task.key, annotated.columns.select(CAPTION_SCHEMA.names))
    return TaskBatch(task, result=TaskResult(len(rows)))


def read_fixed(files: Sequence[Location]) -> pa.Table:
    """The columns of ``CAPTION_SCHEMA`` that ``fix_details`` made for one shard."""
    return pa.concat_tables([CAPTION_SCHEMA.empty_table(), *map(read_shard, files)])
