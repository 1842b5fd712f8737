"""Plans a build, runs its stages, and sums them up."""

import dataclasses
import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from capvet.beam_jobs.building.annotations import StoredAnnotations
from capvet.beam_jobs.building.blocks import BlockBuilder, BlockTask, asks_the_picture
from capvet.beam_jobs.building.outcome import Outcome
from capvet.beam_jobs.building.reading import OWN_SPLIT, Sifter
from capvet.beam_jobs.building.split_lists import SplitLists
from capvet.beam_jobs.job import Job
from capvet.beam_jobs.portable import portable_matching, portable_scoring
from capvet.beam_jobs.regroup import PLACES, Spool, cut, groups, read_group, span_of_first, spooler
from capvet.beam_jobs.tasks import UnitTask
from capvet.folders.location import Location
from capvet.folders.manifest import REJECTS, SUMMARY, Manifest
from capvet.folders.output import Reporter
from capvet.folders.shards import list_shards, stream_shards
from capvet.models.gpt2.likelihood import load_language_model
from capvet.models.scorer import load_scorer
from capvet.ncam import SCORER_VERSION
from capvet.negatives import NEGATIVES_VERSION
from capvet.negatives.audit import AUDITED, SHORT_SAMPLE, audit_rows
from capvet.negatives.tables import load_tables
from capvet.schemas.errors import InputError
from capvet.schemas.own_columns import extended
from capvet.schemas.pair_summary import Audit, PairSummary
from capvet.schemas.pairs import SPLITS
from capvet.schemas.paths import StrPath
from capvet.schemas.recipe import Recipe
from capvet.schemas.settings import Matching, Reading, Running, Scoring
from capvet.sinks.thresholds import Thresholds
from capvet.sources import Corpus
from capvet.sources.inputs import find_inputs
from capvet.sources.streams import read_text

log = logging.getLogger("capvet")

#: A block has at most about so many captions and characters. A larger one balances better and
#: takes more memory.
BLOCK_CAPTIONS, _BLOCK_CHARACTERS = 26_000, 1_600_000
#: How much longer a block takes to build than its captions take to score.
_BUILDING_COST = 30
#: How much quicker it is to read captions than to score them.
_READING_SPEED = 5


@dataclass
class _Read:
    """What the first stage did."""

    units: int
    spools: list[Spool] = field(default_factory=list)
    records: int = 0
    kept: int = 0
    unnamed: int = 0
    set_aside: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class BuildJob:
    """Everything that decides the rows of a pairs folder."""

    corpus: Corpus
    recipe: Recipe
    reading: Reading
    scoring: Scoring
    matching: Matching | None

    def run(self, out: Location, running: Running, report: Reporter) -> Manifest:
        """Fill ``out``, or carry on with it, and give its manifest."""
        words, lists = self._words(), self._lists()
        with Job(out, self._plan(), running, inputs=self.corpus.locations) as job:
            if job.finished:
                return job.finished
            annotations = self._annotations(job)
            read = self._read(job, lists)
            outcome = self._build(job, read, words, annotations)
            self._check(outcome)
            if self._validating:
                from capvet.beam_jobs.match import add_match

                add_match(job, list_shards(job.out), self._validating)
            (job.out / SUMMARY).write_json(msgspec.to_builtins(self._summary(out, read, outcome)))
            self.corpus.check_unchanged()
            return job.finish(
                read=read.records,
                written=sum(outcome.rows.values()),
                rejected=read.records - read.kept + outcome.rejected,
                report=report,
            )

    @property
    def _images(self) -> Location | None:
        return None if self.matching is None else Location.of(self.matching.images)

    @property
    def _validating(self) -> Matching | None:
        """The settings for ``match``. Without a validator, images are only looked for."""
        matching = self.matching
        asked = matching is not None and (
            matching.details or matching.validator not in (None, "none")
        )
        return matching if asked else None

    @property
    def _choosing(self) -> Matching | None:
        """The settings with which pictures choose rows, for ``verify`` or a least ``match``."""
        recipe, matching = self.recipe, self.matching
        if not (recipe.verify or asks_the_picture(recipe.least_scores)):
            return None
        if matching is None or matching.validator == "none":
            asked = "`verify=True`" if recipe.verify else "That `minimum=`"
            raise InputError(
                f"{asked} needs the pictures and a validator. "
                "Add `images=`, and leave out `validator='none'`."
            )
        details = recipe.verify or any(name.endswith("details") for name in recipe.least_scores)
        return dataclasses.replace(matching, details=details, match_above=None)

    def _words(self) -> str:
        if self.recipe.words is None:
            return ""
        file = _side_file("words", self.recipe.words)
        load_tables(words := read_text(file), str(file))
        return words

    def _lists(self) -> SplitLists | None:
        if self.recipe.split_lists is None:
            return None
        return SplitLists.open([_side_file("split_lists", f) for f in self.recipe.split_lists])

    def _plan(self) -> Manifest:
        """The manifest to be. Making it checks the settings before anything is written."""
        recipe, choosing, scorer = self.recipe, self._choosing, load_scorer(self.scoring)
        scores = extended(pa.schema([]), scorer.schema)
        matching: dict[str, Any] | None = None
        verified_by = None
        if self.matching is not None:
            from capvet.models.validators.rows import match_identity, match_schema

            if choosing is not None:
                verified_by, scores = (
                    match_identity(choosing),
                    extended(scores, match_schema(choosing)),
                )
            only_files = dataclasses.replace(self.matching, validator="none")
            matching = match_identity(self._validating or only_files)
        by_content = {
            "minimum": Thresholds.of(recipe.least_scores, False, scores).minimum,
            "language_model": recipe.language_model
            and load_language_model(recipe.language_model).identity,
            "instances": recipe.instances and _digest("instances", recipe.instances),
            "words": recipe.words and _digest("words", recipe.words),
            "split_lists": recipe.split_lists
            and [_digest("split_lists", file) for file in recipe.split_lists],
        }
        settings = {
            "recipe": dataclasses.asdict(recipe) | by_content | {"kinds": recipe.negative_kinds},
            "negatives_version": NEGATIVES_VERSION,
            "reading": dataclasses.asdict(self.reading),
            "scoring": scorer.identity,
            "matching": matching,
            "verified_by": verified_by,
        }
        images = None if self._images is None else self._images.uri
        return Manifest("pairs", settings, self.corpus.fingerprints, SCORER_VERSION, images=images)

    def _annotations(self, job: Job) -> StoredAnnotations | None:
        if self.recipe.instances is None:
            return None
        stored = StoredAnnotations(Location.of(self.recipe.instances), job.scratch / "instances")
        job.run("Reading the instances", StoredAnnotations.write, [stored], items="images")
        return stored

    def _read(self, job: Job, lists: SplitLists | None) -> _Read:
        from capvet.beam_jobs import ReadCaptions
        from capvet.beam_jobs.transforms.step import Step

        units, folder = self.corpus.units(job), job.scratch / "spools"
        schema = self.corpus.schema
        tasks = [UnitTask(u, schema, n, u.size // _READING_SPEED) for n, u in enumerate(units)]
        own_split = self.recipe.splits is None and OWN_SPLIT in schema.names
        sift = Sifter(job.out, self.recipe.seed, self._images, lists, own_split)
        chain = ReadCaptions() | Step("SetAside", sift) | Step("SpoolByImage", spooler(folder))
        read = _Read(len(tasks))
        for task, receipt in zip(tasks, job.apply("Sorting", chain, tasks), strict=True):
            read.spools.append(Spool(folder / task.key, PLACES, receipt["size"]))
            read.records += receipt["rows"]
            read.kept += receipt["kept"]
            read.unnamed += receipt["unnamed"]
            read.set_aside.update(receipt["set_aside"])
        if not read.kept:
            cause = "".join(f": {why}" for why, _ in read.set_aside.most_common(1))
            raise InputError(
                f"None of the {read.records:,} records can be used{cause}. "
                f"See {job.out / REJECTS}, mend the input or the settings, "
                "and add `overwrite=True`."
            )
        if read.unnamed:
            log.warning(
                "%s captions name no image, so each is taken to have one of its own. "
                "If the corpus has image names, give `image_column=`.",
                f"{read.unnamed:,}",
            )
        return read

    def _build(
        self, job: Job, read: _Read, words: str, annotations: StoredAnnotations | None
    ) -> Outcome:
        from capvet.beam_jobs import WriteShards
        from capvet.beam_jobs.transforms.step import Step

        recipe, choosing = self.recipe, self._choosing
        if recipe.language_model is not None and Path(recipe.language_model).is_dir():
            recipe = dataclasses.replace(
                recipe, language_model=Path(recipe.language_model).resolve()
            )
        matching = self.matching and portable_matching(choosing or self.matching)
        build = BlockBuilder(recipe, words, portable_scoring(self.scoring), annotations, matching)
        chain = Step("GatherByImage", read_group) | Step("MakePairs", build) | WriteShards(job.out)
        receipts = job.apply(
            "Building", chain, self._blocks(job, read), encoders=choosing and choosing.encoders
        )
        return sum((msgspec.convert(each["outcome"], Outcome) for each in receipts), Outcome())

    def _blocks(self, job: Job, read: _Read) -> Sequence[BlockTask]:
        span = PLACES
        if self.recipe.max_images is not None:
            span = span_of_first(self.recipe.max_images, read.spools)
        characters = sum(spool.size for spool in read.spools)
        full = max(read.kept / BLOCK_CAPTIONS, characters / _BLOCK_CHARACTERS)
        spans = cut(span, max(math.ceil(full * len(span) / len(PLACES)), 1))
        return [
            BlockTask(group.costing(_BUILDING_COST), read.units + group.number)
            for group in groups(job, "block", read.spools, spans)
        ]

    def _check(self, outcome: Outcome) -> None:
        recipe = self.recipe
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
                "Lower `minimum=` or check `images=`, and add `overwrite=True`."
            )
        if not outcome.rows:
            raise InputError(
                f"The corpus gives no rows for the {recipe.suite} suite, which needs several "
                "images in a split and, for concatenated, two captions of each. Give a larger one."
            )

    def _summary(self, out: Location, read: _Read, outcome: Outcome) -> PairSummary:
        return PairSummary(
            counts=outcome.counts(self.recipe),
            images={split: outcome.images.get(split, 0) for split in SPLITS},
            set_aside=dict(read.set_aside + Counter(outcome.set_aside)),
            avoided_draws=outcome.avoided,
            shortfalls=tuple(outcome.shortfalls(self.recipe)),
            examples=outcome.examples,
            audit=_short_audit(out),
        )


def _short_audit(out: Location) -> Audit:
    """Audit the first shard of each split. Images are dealt at random, so these are a sample."""
    firsts = [shard for split in SPLITS for shard in list_shards(out, split)[:1]]
    audit = audit_rows(lambda: stream_shards(firsts, AUDITED), SHORT_SAMPLE)
    return dataclasses.replace(audit, sampled=audit.sampled or len(firsts) < len(list_shards(out)))


def _side_file(argument: str, path: StrPath) -> Location:
    file = Location.of(path)
    if not file.exists() or file.is_dir():
        raise InputError(f"`{argument}=` names {file}, which is not a file. Check the path.")
    return file


def _digest(argument: str, path: StrPath) -> str:
    return find_inputs([_side_file(argument, path).uri])[0].fingerprint.digest
