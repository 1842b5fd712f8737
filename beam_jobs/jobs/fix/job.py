"""The fixing job's plan and its stages."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from capvet.beam_jobs.annotators import annotators_for
from capvet.beam_jobs.annotators.base import Annotating, Annotator
from capvet.beam_jobs.annotators.corrections import Corrections
from capvet.beam_jobs.annotators.fixing import FixAnnotator
from capvet.beam_jobs.annotators.matching import MatchAnnotator
from capvet.beam_jobs.jobs.base import Job
from capvet.beam_jobs.jobs.fix.details import fix_details
from capvet.beam_jobs.jobs.fix.shards import Changes, Rematching, ShardFixer
from capvet.beam_jobs.jobs.grouped import run_grouped
from capvet.beam_jobs.portable import resources_of
from capvet.beam_jobs.runners.job_devices import JobDevices
from capvet.beam_jobs.stages import steps
from capvet.beam_jobs.stages.steps import ShardTask
from capvet.beam_jobs.stages.task_batch import Steps
from capvet.folders.location import Location
from capvet.folders.manifest import MANIFEST, REJECTS, Manifest, read_summary, write_summary
from capvet.folders.output import Output, Reporter
from capvet.folders.owner import Folder
from capvet.folders.resume import earlier_job
from capvet.folders.shards import list_shards, shard_number
from capvet.models.training.arrays import digest_of
from capvet.ncam.scoring.scorer import SCORER_VERSION
from capvet.pictures.ledger import all_ledgers, first_change, ledger_of, outdated_by
from capvet.report.summaries.summarise import combine
from capvet.schemas.errors import InputError
from capvet.schemas.results.score_summary import ScoreSummary
from capvet.schemas.settings import Matching, Running

#: In the folder's summary, beside the figures of its rows: the `Changes` of the job that made it.
CHANGES = "changes"
#: As `Task.size`: a row is read whole and scored about twice.
_ROW_COST = 200


@dataclass(frozen=True)
class FixJob:
    """Everything that decides the rows of a fixed folder, with the source's own settings."""

    source: Location
    manifest: Manifest
    unsafe: bool
    corrections: Corrections
    settings: Annotating

    @property
    def matching(self) -> Matching | None:
        return self.settings.matching

    @functools.cached_property
    def annotators(self) -> list[Annotator]:
        """Those of a scoring job. Except for pairs, the fixer takes the scorer's place."""
        scorer, *others = annotators_for(self.settings)
        if self.manifest.kind == "scores":
            fixer = FixAnnotator.of(self.settings)
            scorer = dataclasses.replace(fixer, unsafe=self.unsafe, corrections=self.corrections)
        return [scorer, *others]

    def plan(self) -> Manifest:
        """The manifest to be. It names the corpus's files, as the source's does."""
        settings = self.manifest.settings | {
            **{annotator.name: annotator.identity for annotator in self.annotators},
            "fix": {
                "source": _digest(self.source),
                "unsafe": self.unsafe,
                "corrections": self.corrections.digest,
                "earlier": self.manifest.settings.get("fix"),
            },
        }
        images = self.manifest.images
        if self.matching is not None:
            images = Location.of(self.matching.images).uri
        return Manifest(
            self.manifest.kind,
            settings,
            self.manifest.inputs,
            SCORER_VERSION,
            images=images,
            resources=resources_of(self.settings.scoring, self.matching),
            pages=self.manifest.pages,
        )

    def run(
        self,
        out: Location,
        running: Running,
        report: Reporter,
        summarise_pairs: Callable[[Location], object],
    ) -> Manifest:
        """Fill ``out``, or carry on with it, and give its manifest."""
        plan, are_pairs = self.plan(), self.manifest.kind == "pairs"
        if not running.overwrite:
            self._check_same_source(out, plan)
        corrections = self.corrections if are_pairs else None
        fixer = ShardFixer(self.annotators[0], corrections, self._rematching(plan))
        with Job(
            out,
            plan,
            running,
            inputs=[self.source],
            outdated=self._outdated,
            models=JobDevices(self.settings.scoring, self.matching),
        ) as job:
            if job.finished:
                return job.finished
            if self.matching is not None:
                self._take_ledgers(job, self.matching)
                fixer = dataclasses.replace(fixer, details=self._fix_details(job, self.matching))
            changes, summary, crashed = self._fix(job, fixer)
            for shard in list_shards(self.source / REJECTS):
                (job.out / REJECTS / shard.name).write_bytes(shard.read_bytes())
            if _digest(self.source) != plan.settings["fix"]["source"]:
                raise InputError(
                    f"{self.source} changed while it was being fixed. "
                    "Fix it again, with `overwrite=True`."
                )
            if (rewritten := run_grouped(job, self.annotators)) is not None:
                summary = steps.summary_of(rewritten)
            steps.warn_of_crashes(crashed, job.out)
            figures = summarise_pairs(job.out) if are_pairs else self._sampled(summary)
            write_summary(job.out, msgspec.to_builtins(figures) | {CHANGES: changes})
            read, rejected = self.manifest.read, self.manifest.rejected + crashed
            return job.finish(read=read, written=summary.rows, rejected=rejected, report=report)

    def _check_same_source(self, out: Location, plan: Manifest) -> None:
        earlier = earlier_job(out)
        fixed = earlier and earlier.settings.get("fix")
        if out != self.source and fixed and fixed["source"] != plan.settings["fix"]["source"]:
            raise InputError(
                f"{out} was fixed from other rows than {self.source} holds. "
                "Add `overwrite=True` to replace it, or choose another `out=`."
            )

    def _rematching(self, plan: Manifest) -> Rematching:
        """An unchanged caption keeps its verdicts only if this job would give it the same."""
        if self.matching is None:
            return "none"
        stored, planned = self.manifest.settings, plan.settings
        scorers = [
            (each.scorer_version, each.settings.get("scoring")) for each in (self.manifest, plan)
        ]
        same_rows = self.matching.match_above is None or scorers[0] == scorers[1]
        return "changed" if same_rows and stored.get("matching") == planned["matching"] else "all"

    def _outdated(self, output: Output) -> str | None:
        if self.matching is None or not (output.out / MANIFEST).exists():
            return None
        return outdated_by(Location.of(self.matching.images), output)

    def _take_ledgers(self, job: Job, matching: Matching) -> None:
        """The source's ledgers vouch for the verdicts that stay. Without, every row is judged."""
        for ledger in all_ledgers(Folder.at(self.source).work):
            if not (copy := ledger_of(job.state, ledger.name)).exists():
                copy.write_bytes(ledger.read_bytes())
        images = Location.of(matching.images)
        if self._uses_claims and (reason := first_change(all_ledgers(job.state), images)):
            raise InputError(
                f"Since {self.source} was scored, {reason}, so its claims cannot put a caption "
                "right. Score it again first."
            )

    @property
    def _uses_claims(self) -> bool:
        return self.unsafe and bool((self.manifest.settings.get("matching") or {}).get("details"))

    def _fix_details(self, job: Job, matching: Matching) -> dict[str, list[Location]] | None:
        fixer = self.annotators[0]
        if not (self._uses_claims and matching.details and isinstance(fixer, FixAnnotator)):
            return None
        checking = dataclasses.replace(fixer, matcher=MatchAnnotator.of_matching(matching))
        return fix_details(job, list_shards(self.source), checking)

    def _fix(self, job: Job, fixer: ShardFixer) -> tuple[Changes, ScoreSummary, int]:
        """The changes, the figures of the new rows, and how many rows crashed the fixer."""
        # A task's number names its file of rejects, which must not be one of the source's.
        taken = (shard_number(shard.name) for shard in list_shards(self.source / REJECTS))
        shards = enumerate(list_shards(self.source), max(taken, default=0) + 1)
        tasks = [ShardTask.of(shard, number, _ROW_COST) for number, shard in shards]
        chain: Steps = {
            "ReadShard": steps.read_task_shard,
            "FixCaptions": fixer,
            **steps.annotating(self.annotators[1:]),
            "Summarise": steps.summarise_batch,
            "WriteShards": steps.writing_to(job.out),
        }
        changes, summary, crashed = Changes(), ScoreSummary(), 0
        for result in job.apply("Fixing", chain, tasks):
            changes = changes.plus(result.stats_of(Changes))
            summary = combine(summary, result.stats_of(ScoreSummary))
            crashed += result.crashed
        return changes, summary, crashed

    def _sampled(self, summary: ScoreSummary) -> ScoreSummary:
        before = read_summary(self.source, ScoreSummary)
        return dataclasses.replace(summary, sampled_from=before.sampled_from)


def _digest(folder: Location) -> str:
    """Of a finished folder's rows, which its settings and inputs do not decide."""
    return Manifest.load(folder).digest or digest_of(list_shards(folder))
