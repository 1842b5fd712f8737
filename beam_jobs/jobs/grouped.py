"""Running grouped annotators over a job's shards.

A pass has three stages. The columns that its annotators read are shuffled by their key, annotated,
and shuffled back to their shards. So one task reads each picture wherever its captions lie, and
only the middle stage holds a model. Pictures inside a tar or Parquet file are shuffled by that
file, and then put in its order.

For picture annotators each shard has a ledger of the pictures behind its columns. A row is
annotated if it has no values yet, or if its picture is not the one in the ledger.
"""

import dataclasses
import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from capvet.beam_jobs.annotators.base import Annotator, PictureAnnotator
from capvet.beam_jobs.jobs.base import Job
from capvet.beam_jobs.jobs.copies import add_image_groups
from capvet.beam_jobs.jobs.stored_order import in_stored_order
from capvet.beam_jobs.stages import steps
from capvet.beam_jobs.stages.steps import ShardTask
from capvet.beam_jobs.stages.task_batch import Steps, TaskBatch
from capvet.folders.location import Location
from capvet.folders.shards import list_shards, open_shard, read_shard, write_shard
from capvet.folders.shuffle import ALL_KEYS, PARTITION_KEY, Partition, Spill, cut, partitions
from capvet.folders.workspace import TaskResult
from capvet.models.backends.usage import usage
from capvet.negatives.hashing import stable_hash
from capvet.pictures import ImageStore
from capvet.pictures.facts import HashingStore
from capvet.pictures.ledger import LEDGER, changed_pictures, first_change, ledger_of
from capvet.progress import log
from capvet.schemas.columns.own import joined, own_columns, stored_names, with_columns
from capvet.schemas.columns.problems import IMAGE_GROUP_COLUMN
from capvet.schemas.errors import ServiceError

#: A row's way back: the partition key of its shard, and its number there.
_SHARD, _ROW = "_capvet_shard", "_capvet_row"
#: Its picture's row of the ledger, which travels back with it.
_SEEN = [f"_capvet_{name}" for name in LEDGER.names]

# Small partitions move the progress bar and lose little to an interruption; many cost file opens.
_FEWEST_ROWS, _MOST_ROWS, _USUAL_PARTITIONS = 64, 100_000, 500
_FEWEST_A_WORKER = 4
#: A row's share of ``Task.size`` in the stages that only move it.
_COPYING_COST = 20


def run_grouped(job: Job, annotators: Sequence[Annotator]) -> Iterator[TaskResult] | None:
    """Run the first grouped annotator and all after it on the job's shards, if there is one.

    The results are those of the last rewriting of the shards, each with its ``ScoreSummary``.
    """
    runs = [list(run) for _, run in itertools.groupby(annotators, _pass_of)]
    if sum(isinstance(run[0], PictureAnnotator) for run in runs) > 1:
        raise ValueError("Picture annotators share one ledger, so they must stand together.")
    results = None
    for run, later in itertools.pairwise([*runs, []]):
        if run[0].group_by == IMAGE_GROUP_COLUMN.name:
            add_image_groups(job)
        if run[0].group_by is not None:
            results = _GroupedPass(run, steps.ungrouped(later), job.state).run(job)
    return results


def _pass_of(annotator: Annotator) -> tuple[str | None, bool]:
    return annotator.group_by, isinstance(annotator, PictureAnnotator)


@dataclass(frozen=True)
class _JoinTask(ShardTask):
    answers: Partition


@dataclass(frozen=True)
class _SortStats:
    has_containers: bool


@dataclass(frozen=True)
class _PassStats:
    """The work that annotating a partition took."""

    usage: dict[str, int]
    pictures: int
    missing: int


@dataclass(frozen=True)
class _GroupedPass:
    """Annotators that share a key. Its methods that take a batch run in the workers."""

    annotators: Sequence[Annotator]
    #: The ungrouped annotators after them, which run as the shards are rewritten.
    following: Sequence[Annotator]
    state: Location

    def run(self, job: Job) -> Iterator[TaskResult]:
        shards, before = list_shards(job.out), job.stages_run
        results = self._run_once(job, shards)
        ledgers = (ledger_of(self.state, shard.name) for shard in shards)
        if self._images and (reason := first_change(ledgers, self._images)):
            log.info("Since the job began, %s. Its rows are judged again.", reason)
            job.rewind(before)
            return self._run_once(job, shards)
        return results

    def _run_once(self, job: Job, shards: Sequence[Location]) -> Iterator[TaskResult]:
        tasks = [ShardTask.of(shard, number, _COPYING_COST) for number, shard in enumerate(shards)]
        spans = cut(ALL_KEYS, len(tasks))
        inputs, has_containers = self._sort(job, tasks, spans)
        is_whole = sum(each.size for each in inputs) == sum(task.size for task in tasks)
        answers = self._annotate(job, self._by_key(job, inputs, has_containers), is_whole)
        by_shard = partitions(job, f"Grouping by shard after {self._name}", answers, spans)
        joins = [
            _JoinTask(task.shard, task.number, task.size, partition)
            for task, partition in zip(tasks, by_shard, strict=True)
        ]
        chain: Steps = {
            "JoinColumns": self._join,
            **steps.annotating(self.following),
            "Summarise": steps.summarise_batch,
            "WriteShards": steps.writing_to(job.out),
            "WriteLedger": self._write_ledger,
        }
        return job.apply(f"Adding the columns of {self._name}", chain, joins)

    def _sort(
        self, job: Job, tasks: Sequence[ShardTask], spans: Sequence[range]
    ) -> tuple[list[Spill], bool]:
        """The spills, and whether any of their pictures is inside a container."""
        folder = job.scratch / f"{self._name}-inputs"
        read = functools.partial(self._read_inputs, spans)
        chain: Steps = {"ReadColumns": read, "SpillByKey": steps.spilling_to(folder)}
        results = list(job.apply(f"Sorting by {self._key} for {self._name}", chain, tasks))
        spills = [
            Spill(folder / task.key, ALL_KEYS, result.rows * _COPYING_COST)
            for task, result in zip(tasks, results, strict=True)
        ]
        return spills, any(result.stats_of(_SortStats).has_containers for result in results)

    def _by_key(self, job: Job, inputs: Sequence[Spill], has_containers: bool) -> list[Partition]:
        """The partitions to annotate."""
        rows = sum(each.size for each in inputs) // _COPYING_COST
        count = self._partition_count(job, rows)
        title = f"Grouping by {self._key} for {self._name}"
        if not (self._images and has_containers):
            return partitions(job, title, inputs, cut(ALL_KEYS, count))
        spans = cut(ALL_KEYS, max(len(inputs), math.ceil(rows / _MOST_ROWS)))
        by_container = partitions(job, title, inputs, spans)
        return in_stored_order(job, self._images, by_container, math.ceil(rows / count))

    def _partition_count(self, job: Job, rows: int) -> int:
        """It is stored, since a job may resume on another device or with other workers."""
        if not (file := job.scratch / f"{self._name}-partitions").exists():
            worthwhile = math.ceil(rows / max(each.fewest_rows for each in self.annotators))
            fewest = _FEWEST_A_WORKER * (self._workers or 1)
            file.write_json(min(partition_count(rows), max(worthwhile, fewest)))
        return int(file.read_json())

    def _annotate(self, job: Job, by_key: Sequence[Partition], is_whole: bool) -> list[Spill]:
        cost = max(sum(each.cost for each in self.annotators) // _COPYING_COST, 1)
        folder = job.scratch / f"{self._name}-answers"
        chain: Steps = {
            "ReadPartition": steps.read_task_partition,
            "Annotate": self._answer,
            "SpillByShard": steps.spilling_to(folder),
        }
        title = max(self.annotators, key=lambda each: each.cost).title
        tasks = [partition.costing(cost) for partition in by_key]
        results = job.apply(title, chain, tasks, encoders=self._workers)
        _report((result.stats_of(_PassStats) for result in results), self._images, is_whole)
        return [Spill(folder / each.key, ALL_KEYS, each.size) for each in by_key]

    def _read_inputs(self, spans: Sequence[range], batch: TaskBatch) -> TaskBatch:
        """Of a shard's rows that are to be annotated, the columns that are read."""
        names = dict.fromkeys([self._key, *(n for each in self.annotators for n in each.reads)])
        with open_shard(batch.task.shard) as file:
            columns = stored_names(file.schema_arrow, names)
            rows = file.read(columns=columns, use_threads=False)
        rows = rows.add_column(0, _ROW, [np.arange(len(rows))])
        rows = rows.filter(self._outdated(batch.task, rows["image"])) if self._images else rows
        values = own_columns(rows, [self._key])[0].to_pylist()
        containers = (
            list(map(ImageStore(self._images).container_of, values)) if self._images else []
        )
        values = [c.uri if c else value for value, c in itertools.zip_longest(values, containers)]
        keys = {
            PARTITION_KEY: pa.array(map(stable_hash, values), pa.int64()),
            _SHARD: np.full(len(rows), spans[batch.task.number].start, np.int64),
        }
        schema = pa.schema([*pa.table(keys).schema, *rows.schema])
        batch = batch.with_stats(_SortStats(any(containers)))
        return batch.with_rows(pa.table([*keys.values(), *rows.columns], schema=schema))

    def _outdated(self, task: ShardTask, images: pa.ChunkedArray) -> pa.ChunkedArray:
        """For each row of a shard, whether the ledger fails to vouch for its columns."""
        assert self._images is not None
        with open_shard(task.shard) as file:
            stored = stored_names(file.schema_arrow, self._names)
        ledger = ledger_of(self.state, task.key)
        if len(stored) < len(self._names) or not ledger.exists():
            return pa.repeat(True, len(images))
        changed = changed_pictures(ledger, ImageStore(self._images))
        outdated, rows = (
            pc.is_in(images, pa.array(changed, pa.string())),
            read_shard(task.shard, stored),
        )
        for annotator in self.annotators:
            nulls = map(pc.is_null, own_columns(rows, annotator.schema.names).columns)
            outdated = pc.or_(outdated, functools.reduce(pc.and_, nulls))
        return outdated

    def _answer(self, batch: TaskBatch) -> TaskBatch:
        """A partition's new columns, keyed by their shards."""
        rows, before, ledger = batch.rows, usage.copy(), LEDGER.empty_table()
        store = HashingStore(self._images) if self._images else None
        for annotator in self.annotators:
            if store and isinstance(annotator, PictureAnnotator):
                annotator = dataclasses.replace(annotator, pictures=store)
            if len(rows):
                columns = annotator.annotate(own_columns(rows, annotator.reads))
            else:
                columns = annotator.schema.empty_table()
            rows = with_columns(rows, columns)
        answers = pa.table({PARTITION_KEY: rows[_SHARD], _ROW: rows[_ROW]})
        answers = joined(answers, own_columns(rows, self._names))
        if store:
            ledger = store.take_ledger()
            seen = ledger.take(pc.index_in(rows["image"], ledger["image"]))
            answers = joined(answers, seen.rename_columns(_SEEN))
        missing = ledger["digest"].to_pylist().count("missing")
        return batch.with_rows(answers).with_stats(_PassStats(usage - before, len(ledger), missing))

    def _join(self, batch: TaskBatch) -> TaskBatch:
        """A shard's rows with the new values, and with the old ones for rows that got none."""
        rows, answers = read_shard(batch.task.shard), batch.task.answers.read().sort_by(_ROW)
        columns = own_columns(answers, self._names)
        if len(columns) < len(rows):
            order = np.arange(len(rows))
            order[answers[_ROW].to_numpy()] = len(rows) + np.arange(len(columns))
            old = own_columns(rows, self._names).cast(columns.schema)
            columns = pa.concat_tables([old, columns]).take(order)
        seen = answers.select(_SEEN).rename_columns(LEDGER.names) if self._images else None
        return dataclasses.replace(batch.with_rows(with_columns(rows, columns)), pictures=seen)

    def _write_ledger(self, batch: TaskBatch) -> TaskBatch:
        """After the shard, so that a ledger never vouches for a value that was not written."""
        if (seen := batch.pictures) is not None:
            if (file := ledger_of(self.state, batch.task.key)).exists():
                seen = pa.concat_tables([seen, read_shard(file)])
            write_shard(file, seen.take(pc.index_in(batch.rows["image"].unique(), seen["image"])))
        return batch

    @property
    def _name(self) -> str:
        return self.annotators[0].name

    @property
    def _workers(self) -> int | None:
        return min(filter(None, (each.workers for each in self.annotators)), default=None)

    @property
    def _key(self) -> str:
        return str(self.annotators[0].group_by)

    @property
    def _names(self) -> list[str]:
        return [name for annotator in self.annotators for name in annotator.schema.names]

    @property
    def _images(self) -> Location | None:
        first = self.annotators[0]
        return first.pictures.root if isinstance(first, PictureAnnotator) else None


def partition_count(rows: int) -> int:
    """How many partitions so many rows are annotated in."""
    usual = min(math.ceil(rows / _FEWEST_ROWS), _USUAL_PARTITIONS)
    return max(usual, math.ceil(rows / _MOST_ROWS), 1)


def _report(stats: Iterable[_PassStats], images: Location | None, is_whole: bool) -> None:
    """Say what the models did. If they saw all the rows, an endpoint must have answered some."""
    used, pictures, missing = Counter[str](), 0, 0
    for each in stats:
        used.update(each.usage)
        pictures, missing = pictures + each.pictures, missing + each.missing
    if is_whole and used["asked"] and not used["answered"]:
        raise ServiceError(
            f"The endpoint judged none of the {used['asked']} captions: it refused them, or "
            "answered neither yes nor no. Check its log, and run again with `overwrite=True`."
        )
    if used.keys() - {"asked", "answered"}:
        log.info(
            "Encoded %d images and %d texts that were not in the cache, in %.1f s.",
            *(used["images"], used["texts"], used["milliseconds"] / 1000),
        )
    if pictures and missing == pictures:
        log.warning(
            "None of the images is in %s. Give as `images=` the folder that the `image` column's "
            "names are relative to.",
            images,
        )
