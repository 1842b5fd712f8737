"""The job's plan and its stages."""

import dataclasses
import functools
import hashlib
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from capvet.beam_jobs.fixing.columns import unjudged
from capvet.beam_jobs.fixing.corrections import Corrections
from capvet.beam_jobs.fixing.rows import Changes, RowFixer
from capvet.beam_jobs.job import Job
from capvet.beam_jobs.parcel import Parcel
from capvet.beam_jobs.portable import portable_scoring
from capvet.beam_jobs.score import note_summary, noted_summary, summary_of
from capvet.beam_jobs.tasks import ShardTask, read_task_shard
from capvet.folders.location import Location
from capvet.folders.manifest import REJECTS, Manifest, read_summary, write_summary
from capvet.folders.output import Reporter
from capvet.folders.shards import list_shards
from capvet.models.scorer import load_scorer
from capvet.ncam import SCORER_VERSION
from capvet.report.summarise import combine
from capvet.schemas.config import Config
from capvet.schemas.settings import Matching, Running, Scoring
from capvet.schemas.summary import ScoreSummary

log = logging.getLogger("capvet")

#: In the folder's summary, beside the figures of its rows: the `Changes` of the job that made it.
CHANGES = "changes"
#: As `Task.size`: a row is read whole and scored about twice.
_ROW_COST = 200


@dataclass(frozen=True)
class FixJob:
    """Everything that decides the rows of a fixed folder."""

    source: Location
    manifest: Manifest
    unsafe: bool
    corrections: Corrections
    scoring: Scoring
    matching: Matching | None

    @functools.cached_property
    def _fixer(self) -> RowFixer:
        """It goes by the config and the tagger that the folder was scored with, unless told."""
        stored = self.manifest.settings.get("scoring") or {}
        scoring = portable_scoring(self.scoring)
        if scoring.tagger == Scoring().tagger:
            scoring = dataclasses.replace(scoring, tagger=stored.get("tagger", scoring.tagger))
        if stored.get("model") and scoring.model is None:
            self._warn_of_other_scores("a trained model", "`model=`")
        if stored.get("grammar_checker") == "languagetool" and scoring.languagetool is None:
            self._warn_of_other_scores("LanguageTool", "`languagetool=`")
        config = msgspec.convert(stored.get("config", {}), Config)
        return RowFixer(
            scoring, config, self.unsafe, self.corrections, self.manifest.kind == "pairs"
        )

    def _warn_of_other_scores(self, what: str, setting: str) -> None:
        log.warning(
            "%s was scored with %s, and is scored again without. Give %s for comparable scores.",
            *(self.source, what, setting),
        )

    def plan(self) -> Manifest:
        """The manifest to be. It names the corpus's files, as the source's does."""
        source = json.dumps(dataclasses.asdict(self.manifest) | {"images": None}, sort_keys=True)
        settings = self.manifest.settings | {
            "scoring": load_scorer(self._fixer.scoring, self._fixer.config).identity,
            "fix": {
                "source": hashlib.sha256(source.encode()).hexdigest()[:32],
                "unsafe": self.unsafe,
                "corrections": self.corrections.digest,
                "judged_again": self.matching is not None,
                "earlier": self.manifest.settings.get("fix"),
            },
        }
        images = self.manifest.images
        if self.matching is not None:
            from capvet.models.validators.rows import match_identity

            settings["matching"] = match_identity(self.matching)
            if (self.manifest.settings.get("matching") or {}).get(
                "details"
            ) and not self.matching.details:
                log.warning("%s has details, which are left out. Add `details=True`.", self.source)
            images = Location.of(self.matching.images).uri
        return Manifest(
            self.manifest.kind, settings, self.manifest.inputs, SCORER_VERSION, images=images
        )

    def run(
        self,
        out: Location,
        running: Running,
        report: Reporter,
        summarise_pairs: Callable[[Location], object],
    ) -> Manifest:
        """Fill ``out``, or carry on with it, and give its manifest."""
        with Job(out, self.plan(), running, inputs=[self.source]) as job:
            if job.finished:
                return job.finished
            changes, summary = self._mend(job)
            if self.matching is not None:
                from capvet.beam_jobs.match import add_match

                receipts = add_match(job, list_shards(job.out), self.matching, note_summary)
                summary = summary_of(receipts)
                changes = dataclasses.replace(changes, match_kept=0, match_lost=0)
            for shard in list_shards(self.source / REJECTS):
                (job.out / REJECTS / shard.name).write_bytes(shard.read_bytes())
            figures = summarise_pairs(job.out) if self._fixer.are_pairs else self._sampled(summary)
            write_summary(job.out, msgspec.to_builtins(figures) | {CHANGES: changes})
            read, rejected = self.manifest.read, self.manifest.rejected
            return job.finish(read=read, written=summary.rows, rejected=rejected, report=report)

    def _mend(self, job: Job) -> tuple[Changes, ScoreSummary]:
        from capvet.beam_jobs import WriteShards
        from capvet.beam_jobs.transforms.step import Step

        shards = enumerate(list_shards(self.source))
        tasks = [ShardTask.of(shard, number, _ROW_COST) for number, shard in shards]
        mend = functools.partial(_mend_parcel, self._fixer, self.matching is not None)
        chain = (
            Step("ReadShard", read_task_shard)
            | Step("FixCaptions", mend)
            | Step("Summarise", note_summary)
            | WriteShards(job.out)
        )
        changes, summary = Changes(), ScoreSummary()
        for receipt in job.apply("Fixing", chain, tasks):
            changes = changes.plus(msgspec.convert(receipt[CHANGES], Changes))
            summary = combine(summary, noted_summary(receipt))
        return changes, summary

    def _sampled(self, summary: ScoreSummary) -> ScoreSummary:
        before = read_summary(self.source, ScoreSummary)
        return dataclasses.replace(summary, sampled_from=before.sampled_from)


def _mend_parcel(fixer: RowFixer, judged_again: bool, parcel: Parcel) -> Parcel:
    rows, changes = fixer(parcel.rows)
    parcel = parcel.holding(unjudged(rows) if judged_again else rows)
    return parcel.noting(**{CHANGES: msgspec.to_builtins(changes)})
