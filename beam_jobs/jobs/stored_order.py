"""The stage that puts rows in the order of their pictures inside tar, EPUB and Parquet files.

Each later task then reads one stretch of a file. By a hash of their names, every task would seek
through every file.
"""

import dataclasses
import functools
import math
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from capvet.beam_jobs.jobs.base import Job
from capvet.beam_jobs.stages import steps
from capvet.beam_jobs.stages.task_batch import Steps, TaskBatch
from capvet.folders.location import Location
from capvet.folders.shuffle import PARTITION_KEY, Partition, Spill, cut
from capvet.pictures import ImageStore

#: Finding a picture in a tar takes so many times as long as moving its row.
_SCANNING_COST = 20


def in_stored_order(
    job: Job, images: Location, by_container: Sequence[Partition], rows: int
) -> list[Partition]:
    """From partitions that hold whole containers to ones of about so many ``rows``."""
    folder = job.scratch / "stored-order"
    chain: Steps = {
        "ReadPartition": steps.read_task_partition,
        "KeyByPlace": functools.partial(_key_by_place, images),
        "SpillByPlace": steps.spilling_to(folder),
    }
    tasks = [each.costing(_SCANNING_COST) for each in by_container]
    counts = [each.rows for each in job.apply("Finding pictures in their files", chain, tasks)]
    size_of_row = sum(each.size for each in by_container) / sum(counts)
    found: list[Partition] = []
    for task, count in zip(tasks, counts, strict=True):
        spill = Spill(folder / task.key, range(count), round(count * size_of_row))
        for span in cut(spill.span, math.ceil(count / rows)) if count else ():
            found.append(Partition.of(len(found), span, [spill]))
    # Tasks of one size are dealt out in order, so a worker goes through a file from its start.
    size = sum(each.size for each in found) // len(found)
    return [dataclasses.replace(each, size=size) for each in found]


def _key_by_place(images: Location, batch: TaskBatch) -> TaskBatch:
    """A row's key becomes the number of rows whose pictures lie before its own."""
    names = batch.rows["image"]
    order = pa.array(ImageStore(images).in_order(names.unique().to_pylist()), names.type)
    places = pc.subtract(pc.rank(pc.index_in(names, order), tiebreaker="min"), 1)
    return batch.with_rows(batch.rows.set_column(0, PARTITION_KEY, places.cast(pa.int64())))
