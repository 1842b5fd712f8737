"""The stages of a build, and its summary."""

import dataclasses
import functools
import logging
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from capvet.beam_jobs.jobs.base import Job
from capvet.beam_jobs.jobs.build.annotations import StoredAnnotations
from capvet.beam_jobs.jobs.build.blocks import BlockBuilder, BlockTask
from capvet.beam_jobs.jobs.build.outcome import BlockStats
from capvet.beam_jobs.jobs.build.pictures import PictureFilter, add_facts
from capvet.beam_jobs.jobs.build.plan import BuildPlan
from capvet.beam_jobs.jobs.build.reading import OWN_SPLIT, ReadStats, RecordFilter
from capvet.beam_jobs.jobs.build.split_lists import SplitLists
from capvet.beam_jobs.jobs.copies import CopyFinder
from capvet.beam_jobs.jobs.grouped import partition_count, run_grouped
from capvet.beam_jobs.portable import portable_matching
from capvet.beam_jobs.runners.job_devices import JobDevices
from capvet.beam_jobs.stages import steps
from capvet.beam_jobs.stages.steps import UnitTask
from capvet.beam_jobs.stages.task_batch import Steps
from capvet.folders.location import Location
from capvet.folders.manifest import REJECTS, Manifest, write_summary
from capvet.folders.output import Output, Reporter
from capvet.folders.shards import list_shards, stream_shards
from capvet.folders.shuffle import ALL_KEYS, Spill, cut, partitions, span_of_first
from capvet.folders.workspace import Task, TaskResult
from capvet.negatives.audit.blind_audit import AUDITED, audit_rows
from capvet.pictures.ledger import outdated_by
from capvet.schemas.columns.pairs import SPLITS
from capvet.schemas.errors import InputError
from capvet.schemas.results.pair_summary import SHORT_SAMPLE, Audit, PairSummary
from capvet.schemas.settings import Running

log = logging.getLogger("capvet")

#: A block has at most about so many captions and characters. A larger one balances better and
#: takes more memory.
BLOCK_CAPTIONS, _BLOCK_CHARACTERS = 26_000, 1_600_000
#: How much longer a block takes to build than its captions take to score.
_BUILDING_COST = 30
#: As ``Task.size``: decoding and hashing a picture, for a character of its captions.
_HASHING_COST = 20
#: How much quicker it is to read captions than to score them.
_READING_SPEED = 5


@dataclass
class _ReadTotals:
    """The records that are left for the blocks, and those that were set aside on the way."""

    #: The tasks that have had a number for their file of rejects.
    units: int = 0
    spills: list[Spill] = field(default_factory=list)
    rejected: int = 0
    kept: int = 0
    unnamed: int = 0
    set_aside: Counter[str] = field(default_factory=Counter)

    def take(self, folder: Location, tasks: Sequence[Task], results: Iterable[TaskResult]) -> None:
        """Count a stage that set records aside, and spilled the rest to ``folder``."""
        self.spills, self.kept, self.units = [], 0, self.units + len(tasks)
        for task, result in zip(tasks, results, strict=True):
            stats = result.stats_of(ReadStats)
            self.spills.append(Spill(folder / task.key, ALL_KEYS, stats.characters))
            self.kept += result.rows
            self.rejected += result.rejected
            self.unnamed += stats.unnamed
            self.set_aside.update(stats.set_aside)


@dataclass(frozen=True)
class BuildJob:
    """Sorts the captions by image, and makes the pairs of each block of images."""

    plan: BuildPlan

    def run(self, out: Location, running: Running, report: Reporter) -> Manifest:
        """Fill ``out``, or carry on with it, and give its manifest."""
        words, lists = self.plan.words(), self.plan.lists()
        manifest, inputs = self.plan.manifest(), self.plan.corpus.locations
        models = JobDevices(self.plan.scoring, self.plan.choosing or self.plan.validating)
        with Job(
            out, manifest, running, inputs=inputs, outdated=self._outdated, models=models
        ) as job:
            if job.finished:
                return job.finished
            annotations = self._annotations(job)
            read = self._read(job, lists)
            outcome = self._build(job, read, words, annotations)
            self._check(outcome)
            run_grouped(job, self.plan.annotators)
            write_summary(job.out, self._summary(out, read, outcome))
            self.plan.corpus.check_unchanged()
            return job.finish(
                read=read.kept + read.rejected,
                written=sum(outcome.rows.values()),
                rejected=read.rejected + outcome.rejected,
                report=report,
            )

    def _outdated(self, output: Output) -> str | None:
        """One picture can change any row, since captions are dealt out as others' negatives."""
        return None if self.plan.images is None else outdated_by(self.plan.images, output)

    def _annotations(self, job: Job) -> StoredAnnotations | None:
        if self.plan.recipe.instances is None:
            return None
        stored = StoredAnnotations(
            Location.of(self.plan.recipe.instances), job.scratch / "instances"
        )
        job.run("Reading the instances", StoredAnnotations.write, [stored], items="images")
        return stored

    def _read(self, job: Job, lists: SplitLists | None) -> _ReadTotals:
        units, folder = self.plan.corpus.units(job), job.scratch / "spills"
        schema = self.plan.corpus.schema
        tasks = [UnitTask(u, schema, n, u.size // _READING_SPEED) for n, u in enumerate(units)]
        own_split = self.plan.recipe.splits is None and OWN_SPLIT in schema.names
        chain: Steps = {
            "ReadCaptions": steps.read_task_unit,
            "SetAside": RecordFilter(job.out, self.plan.recipe.seed, lists, own_split),
            "SpillByImage": steps.spilling_to(folder),
        }
        (read := _ReadTotals()).take(folder, tasks, job.apply("Sorting", chain, tasks))
        if read.kept and self.plan.images is not None:
            self._look_at_pictures(job, read, self.plan.images)
        if not read.kept:
            cause = "".join(f": {why}" for why, _ in read.set_aside.most_common(1))
            raise InputError(
                f"None of the {read.rejected:,} records can be used{cause}. "
                f"See {job.out / REJECTS}, correct the input or the settings, "
                "and add `overwrite=True`."
            )
        if read.unnamed and self.plan.images is None:
            log.warning(
                "%s captions name no image, so each is taken to have one of its own. "
                "If the corpus has image names, give `image_column=`.",
                f"{read.unnamed:,}",
            )
        return read

    def _look_at_pictures(self, job: Job, read: _ReadTotals, images: Location) -> None:
        """Hash each picture once, and sort the records again, so that copies share a block."""
        hashed, folder = job.scratch / "hashed", job.scratch / "spills-by-picture"
        spans = cut(ALL_KEYS, partition_count(read.kept))
        by_name = partitions(job, "Grouping by image", read.spills, spans)
        hashing: Steps = {
            "ReadPartition": steps.read_task_partition,
            "HashPictures": functools.partial(add_facts, images, job.state),
            "Spill": steps.spilling_to(hashed),
        }
        job.apply("Hashing pictures", hashing, [each.costing(_HASHING_COST) for each in by_name])
        files, seed = [hashed / each.key for each in by_name], self.plan.recipe.seed
        (finder := CopyFinder(files, job.scratch / "copies", seed, self.plan.exclude)).run(job)
        sorting: Steps = {
            "SetAside": PictureFilter(job.out, finder),
            "SpillByPicture": steps.spilling_to(folder),
        }
        tasks = [BlockTask(each, read.units + each.number) for each in by_name]
        read.take(folder, tasks, job.apply("Sorting by picture", sorting, tasks))

    def _build(
        self, job: Job, read: _ReadTotals, words: str, annotations: StoredAnnotations | None
    ) -> BlockStats:
        recipe, choosing = self.plan.recipe, self.plan.choosing
        if recipe.language_model is not None and Path(recipe.language_model).is_dir():
            recipe = dataclasses.replace(
                recipe, language_model=Path(recipe.language_model).resolve()
            )
        matching = self.plan.matching and portable_matching(choosing or self.plan.matching)
        scorer, *others = self.plan.annotators
        chain: Steps = {
            "ReadPartition": steps.read_task_partition,
            "MakePairs": BlockBuilder(
                recipe, words, scorer, annotations, matching, self.plan.backend
            ),
            **steps.annotating(others),
            "WriteShards": steps.writing_to(job.out),
        }
        encoders = choosing.encoders if choosing else None
        results = job.apply("Building", chain, self._blocks(job, read), "pairs", encoders=encoders)
        return sum((result.stats_of(BlockStats) for result in results), BlockStats())

    def _blocks(self, job: Job, read: _ReadTotals) -> Sequence[BlockTask]:
        span = ALL_KEYS
        if self.plan.recipe.max_images is not None:
            span = span_of_first(self.plan.recipe.max_images, read.spills)
        characters = sum(spill.size for spill in read.spills)
        full = max(read.kept / BLOCK_CAPTIONS, characters / _BLOCK_CHARACTERS)
        spans = cut(span, max(math.ceil(full * len(span) / len(ALL_KEYS)), 1))
        return [
            BlockTask(partition.costing(_BUILDING_COST), read.units + partition.number)
            for partition in partitions(job, "Grouping by block", read.spills, spans)
        ]

    def _check(self, outcome: BlockStats) -> None:
        recipe = self.plan.recipe
        if recipe.instances is not None and not outcome.annotated:
            message = f"{Location.of(recipe.instances)} has none of the corpus's images"
            if recipe.suite == "object-class":
                raise InputError(
                    f"{message}. Give the corpus's own file, and add `overwrite=True`."
                )
            log.warning("%s, so it has ruled nothing out.", message)
        if not outcome.rows and outcome.set_aside:
            reason = max(outcome.set_aside, key=outcome.set_aside.__getitem__)
            raise InputError(
                f"Every caption was set aside, most because {reason}. "
                "Lower `minimum=` or check the captions and `images=`, and add `overwrite=True`."
            )
        if not outcome.rows:
            raise InputError(
                f"The corpus gives no rows for the {recipe.suite} suite, which needs several "
                "images in a split and, for concatenated, two captions of each. Give a larger one."
            )

    def _summary(self, out: Location, read: _ReadTotals, outcome: BlockStats) -> PairSummary:
        return PairSummary(
            counts=outcome.counts(self.plan.recipe),
            images={split: outcome.images.get(split, 0) for split in SPLITS},
            set_aside=dict(read.set_aside + Counter(outcome.set_aside)),
            avoided_draws=outcome.avoided,
            shortfalls=tuple(outcome.shortfalls(self.plan.recipe)),
            examples=outcome.examples,
            audit=_short_audit(out),
        )


def _short_audit(out: Location) -> Audit:
    """Audit the first shard of each split. Images are dealt at random, so these are a sample."""
    firsts = [shard for split in SPLITS for shard in list_shards(out, split)[:1]]
    audit = audit_rows(lambda: stream_shards(firsts, AUDITED), SHORT_SAMPLE)
    return dataclasses.replace(audit, sampled=audit.sampled or len(firsts) < len(list_shards(out)))
