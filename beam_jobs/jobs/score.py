"""The scoring job: one shard of annotated rows for each work unit of a corpus."""

import dataclasses
import functools
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from capvet.beam_jobs.annotators import annotators_for, identities
from capvet.beam_jobs.annotators.base import Annotating, Annotator
from capvet.beam_jobs.jobs.base import Job
from capvet.beam_jobs.jobs.grouped import run_grouped
from capvet.beam_jobs.portable import resources_of
from capvet.beam_jobs.runners.job_devices import JobDevices
from capvet.beam_jobs.stages import steps
from capvet.beam_jobs.stages.repeated_ids import count_repeated_ids, spill_ids
from capvet.beam_jobs.stages.steps import ShardTask, UnitTask
from capvet.beam_jobs.stages.task_batch import Steps, TaskBatch
from capvet.beam_jobs.stages.widening import widened
from capvet.folders.location import Location
from capvet.folders.manifest import REJECTS, Manifest, write_summary
from capvet.folders.output import Output, Reporter
from capvet.folders.shards import list_shards, shard_name, stream_shards
from capvet.folders.workspace import TaskResult
from capvet.ncam.scoring.scorer import SCORER_VERSION
from capvet.pictures.ledger import first_change, ledger_of
from capvet.report.summaries.summarise import combine
from capvet.schemas.columns.own import extended
from capvet.schemas.errors import InputError
from capvet.schemas.results.score_summary import ScoreSummary
from capvet.schemas.settings import Reading, Running
from capvet.sources import Corpus, Unit

log = logging.getLogger("capvet")


@dataclass(frozen=True)
class _ReadWith:
    """The corpus's schema when a unit was read, as text. An added input may change it."""

    schema: str


@dataclass
class _ScoreTotals:
    summary: ScoreSummary = field(default_factory=ScoreSummary)
    rejected: int = 0
    crashed: int = 0
    schemas: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, results: Iterable[TaskResult]) -> "_ScoreTotals":
        totals = cls()
        for result in results:
            totals.summary = combine(totals.summary, result.stats_of(ScoreSummary))
            totals.rejected += result.rejected
            totals.crashed += result.crashed
            totals.schemas.add(result.stats_of(_ReadWith).schema)
        return totals


@dataclass(frozen=True)
class ScoreJob:
    """Everything that decides the rows of a scores folder."""

    corpus: Corpus
    reading: Reading
    settings: Annotating
    sample: int | None

    @functools.cached_property
    def annotators(self) -> list[Annotator]:
        return annotators_for(self.settings)

    def plan(self) -> Manifest:
        """The manifest to be. Making it checks the settings before anything is written."""
        scoring, matching = self.settings.scoring, self.settings.matching
        settings = {"reading": dataclasses.asdict(self.reading), "sample": self.sample}
        return Manifest(
            "scores",
            settings | identities(self.annotators),
            self.corpus.fingerprints,
            SCORER_VERSION,
            images=None if matching is None else Location.of(matching.images).uri,
            resources=resources_of(scoring, matching),
            pages=self.corpus.pages,
        )

    def run(self, out: Location, running: Running, report: Reporter) -> Manifest:
        """Fill ``out``, or carry on with it, and give its manifest."""
        with Job(
            out,
            self.plan(),
            running,
            inputs=self.corpus.locations,
            incremental=self.sample is None,
            outdated=self._outdated,
            renew=True,
            models=JobDevices(self.settings.scoring, self.settings.matching),
        ) as job:
            if job.finished:
                return job.finished
            tasks = self._tasks(job, self.corpus.units(job, self.sample))
            totals = self._score(job, tasks)
            _refuse_no_rows(totals, job.out)
            if totals.schemas != {str(self.corpus.schema)}:
                self._widen_old_shards(job)
            rewritten = run_grouped(job, self.annotators)
            summary = totals.summary if rewritten is None else steps.summary_of(rewritten)
            summary = dataclasses.replace(summary, sampled_from=self.corpus.sampled_from)
            steps.warn_of_crashes(totals.crashed, job.out)
            _warn_of_repeated_ids(job, tasks, summary.rows)
            self.corpus.check_unchanged()
            write_summary(job.out, summary)
            return job.finish(
                read=summary.rows + totals.rejected,
                written=summary.rows,
                rejected=totals.rejected,
                report=report,
            )

    def _outdated(self, output: Output) -> str | None:
        if (matching := self.settings.matching) is None:
            return None
        ledgers = (ledger_of(output.state, shard.name) for shard in list_shards(output.out))
        return first_change(ledgers, Location.of(matching.images))

    def _tasks(self, job: Job, units: Sequence[Unit]) -> list[UnitTask]:
        """Number the units' shards. A unit keeps its number when inputs are added."""
        file = job.state / "numbers"
        numbers: dict[str, int] = file.read_json() if file.exists() else {}
        for key in numbers.keys() - {unit.key for unit in units}:  # its rows are another unit's
            for folder in (job.out, job.out / REJECTS):
                (folder / shard_name(numbers[key])).delete()
        for unit in units:
            numbers.setdefault(unit.key, len(numbers))
        file.write_json(numbers)
        return [UnitTask(unit, self.corpus.schema, numbers[unit.key], unit.size) for unit in units]

    def _score(self, job: Job, tasks: Sequence[UnitTask]) -> _ScoreTotals:
        chain: Steps = {
            "ReadCaptions": steps.read_task_unit,
            **steps.annotating(self.annotators),
            "Summarise": functools.partial(_summarise_unit, job.state / "ids"),
            "WriteShards": steps.writing_to(job.out),
        }
        return _ScoreTotals.of(job.apply("Scoring", chain, tasks, lasting=True))

    def _widen_old_shards(self, job: Job) -> None:
        """An added input may bring columns, and readers take the schema from the first shard."""
        added = (annotator.schema for annotator in steps.ungrouped(self.annotators))
        schema = functools.reduce(extended, added, self.corpus.schema)
        chain: Steps = {
            "ReadShard": steps.read_task_shard,
            "AddColumns": functools.partial(_widen, schema),
            "WriteShards": steps.writing_to(job.out),
        }
        tasks = [ShardTask.of(shard, n, 10) for n, shard in enumerate(list_shards(job.out))]
        job.apply("Adding columns", chain, tasks)


def _summarise_unit(ids: Location, batch: TaskBatch) -> TaskBatch:
    spill_ids(batch.rows, ids / batch.task.key)
    return steps.summarise_batch(batch).with_stats(_ReadWith(str(batch.task.schema)))


def _widen(schema: pa.Schema, batch: TaskBatch) -> TaskBatch:
    return batch.with_rows(widened(batch.rows, schema))


def _refuse_no_rows(totals: _ScoreTotals, out: Location) -> None:
    if totals.rejected and not totals.summary.rows:
        first = next(filter(len, stream_shards(list_shards(out / REJECTS)))).to_pylist()[0]
        raise InputError(
            f"None of the {totals.rejected:,} records can be read ({first['source']}, line "
            f"{first['line']}: {first['reason']}). They are in {out / REJECTS}. "
            "Repair the input, or say how to read it with `format=` or `delimiter=`."
        )


def _warn_of_repeated_ids(job: Job, tasks: Sequence[UnitTask], rows: int) -> None:
    if repeated := count_repeated_ids((job.state / "ids" / task.key for task in tasks), rows):
        log.warning(
            "At least %s rows repeat another row's id. All are kept, and row_id tells them apart.",
            f"{repeated:,}",
        )
