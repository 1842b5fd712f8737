"""The scoring job: one shard of scores for each work unit of a corpus."""

from __future__ import annotations

import dataclasses
import functools
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec

from capvet.beam_jobs.job import Job, Reporter
from capvet.beam_jobs.repeated_ids import count_repeated_ids
from capvet.beam_jobs.score_shard import ShardTask, score_shard, summarise_shard, widen_shard
from capvet.folders.location import Location
from capvet.folders.manifest import SUMMARY, Manifest
from capvet.folders.workspace import Receipt
from capvet.models.scorer import load_scorer
from capvet.ncam import SCORER_VERSION
from capvet.report.summarise import combine
from capvet.schemas.own_columns import extended
from capvet.schemas.settings import Matching, Reading, Running, Scoring
from capvet.schemas.summary import ScoreSummary
from capvet.sources import Corpus, Unit

log = logging.getLogger("capvet")


@dataclass(frozen=True)
class ScoreJob:
    """Everything that decides the rows of a scores folder."""

    corpus: Corpus
    reading: Reading
    scoring: Scoring
    matching: Matching | None
    sample: int | None

    def plan(self) -> Manifest:
        """The manifest to be. Making it checks the settings before anything is written."""
        settings = {
            "reading": dataclasses.asdict(self.reading),
            "scoring": load_scorer(self.scoring).identity,
            "sample": self.sample,
            "matching": None,
        }
        images = None
        if self.matching is not None:
            from capvet.models.validators.rows import match_identity

            settings["matching"] = match_identity(self.matching)
            images = Location.of(self.matching.images).uri
        return Manifest("scores", settings, self.corpus.fingerprints, SCORER_VERSION, images=images)

    def run(self, out: Location, running: Running, report: Reporter) -> Manifest:
        """Fill ``out``, or carry on with it, and give its manifest."""
        with Job(out, self.plan(), running, incremental=self.sample is None) as job:
            if job.finished:
                return job.finished
            tasks = _shard_tasks(job, self.corpus.units(job, self.sample))
            work = functools.partial(score_shard, scoring=self.scoring, records=self.corpus.schema)
            totals = _Totals.of(job.run("Scoring", work, tasks))
            self._widen_old_shards(job, tasks, totals.layouts)
            summary = self._match(job, tasks) if self.matching else totals.summary
            _warn(totals, tasks, out)
            (out / SUMMARY).write_json(msgspec.to_builtins(summary))
            return job.finish(
                read=summary.rows + totals.rejected,
                written=summary.rows,
                rejected=totals.rejected,
                report=report,
            )

    def _widen_old_shards(self, job: Job, tasks: Sequence[ShardTask], layouts: set[str]) -> None:
        """An added input may bring columns, and readers take the schema from the first shard."""
        if layouts != {str(self.corpus.schema)}:
            schema = extended(self.corpus.schema, load_scorer(self.scoring).schema)
            job.run("Adding columns", functools.partial(widen_shard, schema=schema), tasks)

    def _match(self, job: Job, tasks: Sequence[ShardTask]) -> ScoreSummary:
        from capvet.beam_jobs.match import add_match

        assert self.matching is not None
        add_match(job, [task.shard for task in tasks], self.matching)
        receipts = job.run("Summarising", summarise_shard, tasks)
        return functools.reduce(combine, map(_summary_in, receipts))


def _shard_tasks(job: Job, units: Sequence[Unit]) -> list[ShardTask]:
    """Number the units' shards. A unit keeps its number when inputs are added."""
    ledger = job.state / "numbers"
    numbers: dict[str, int] = ledger.read_json() if ledger.exists() else {}
    for unit in units:
        numbers.setdefault(unit.key, len(numbers))
    ledger.write_json(numbers)
    return [ShardTask(unit, numbers[unit.key], job.out, job.state) for unit in units]


def _summary_in(receipt: Receipt) -> ScoreSummary:
    return msgspec.convert(receipt["summary"], ScoreSummary)


@dataclass
class _Totals:
    summary: ScoreSummary = dataclasses.field(default_factory=ScoreSummary)
    rejected: int = 0
    crashed: int = 0
    layouts: set[str] = dataclasses.field(default_factory=set)

    @classmethod
    def of(cls, receipts: Iterable[Receipt]) -> _Totals:
        totals = cls()
        for receipt in receipts:
            totals.summary = combine(totals.summary, _summary_in(receipt))
            totals.rejected += receipt["rejected"]
            totals.crashed += receipt["crashed"]
            totals.layouts.add(receipt["layout"])
        return totals


def _warn(totals: _Totals, tasks: Sequence[ShardTask], out: Location) -> None:
    if totals.crashed:
        log.warning(
            "The scorer failed on %d captions, which is a bug in capvet. They are in %s/_rejects.",
            totals.crashed,
            out,
        )
    if repeated := count_repeated_ids(task.ids for task in tasks):
        log.warning(
            "At least %s rows repeat another row's id. All are kept, and row_id tells them apart.",
            f"{repeated:,}",
        )
