"""Measuring a validator on true and false captions, or a scorer on labels."""

import contextlib

import msgspec

from capvet.beam_jobs.job import Job
from capvet.folders.location import Location
from capvet.folders.manifest import SUMMARY, Manifest, read_summary
from capvet.folders.shards import shard_name, write_shard
from capvet.models.compliance.evaluate import evaluate_labels
from capvet.models.evaluation import trials
from capvet.models.evaluation.measure import judge_trials, measure
from capvet.models.validators import load_validator, validator_identity
from capvet.report import write_report
from capvet.schemas.errors import InputError
from capvet.schemas.evaluation import Evaluation
from capvet.schemas.paths import StrPath
from capvet.schemas.settings import Reading, Running, Scoring
from capvet.schemas.training_summary import LabelEvaluation
from capvet.sources.images import ImageStore
from capvet.sources.sugarcrepe import sugarcrepe_files


def evaluate(
    source: StrPath,
    *,
    images: StrPath | None = None,
    validator: StrPath | None = None,
    split: str | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    reading: Reading = Reading(),
    scoring: Scoring = Scoring(),
) -> Evaluation | LabelEvaluation:
    """Measure a validator, or for a labels folder the scorer that ``scoring`` describes.

    For a validator, ``source`` is a pairs folder (its test split, unless ``split`` names another
    or ``all``), SugarCrepe's folder or one of its files, or a table of probe captions. ``out``
    keeps each row's match, and a report.
    """
    place = Location.of(source)
    if not place.exists():
        raise InputError(f"{place} does not exist. Give a pairs or labels folder, or a table.")
    sugarcrepe = sugarcrepe_files(place)
    stored = Manifest.load(place, "pairs", "labels") if place.is_dir() and not sugarcrepe else None
    if stored and stored.kind == "labels":
        if any(option is not None for option in (images, validator, split, out)):
            raise InputError(
                f"{place} holds labels, which measure a scorer. "
                "Leave out --images, --validator, --split and --out."
            )
        return evaluate_labels(place, scoring)
    if scoring != Scoring():
        raise InputError(
            f"{place} holds no labels, so it cannot measure a scorer. Leave out --model and the "
            "other scoring options; a trained validator goes after --validator."
        )
    if stored:
        chosen = trials.from_pairs(place, split or "test")
        images = images or stored.images
    elif split is not None:
        raise InputError(f"{place} is not a pairs folder, so it has no splits. Leave out --split.")
    else:
        chosen = (
            trials.from_sugarcrepe(sugarcrepe) if sugarcrepe else trials.from_table(place, reading)
        )
    if images is None:
        raise InputError("Measuring a validator needs the pictures. Add --images DIR.")
    return _evaluate_validator(chosen, ImageStore(Location.of(images)), validator, out, overwrite)


def _evaluate_validator(
    chosen: trials.Trials,
    images: ImageStore,
    validator: StrPath | None,
    out: StrPath | None,
    overwrite: bool,
) -> Evaluation:
    identity = validator_identity(validator)
    job = None
    if out is not None:
        plan = Manifest(
            "evaluation", {"validator": identity}, (chosen.fingerprint,), images=images.root.uri
        )
        job = Job(Location.of(out), plan, Running(overwrite=overwrite))
    with job or contextlib.nullcontext():
        if job and job.finished:
            return read_summary(job.out, Evaluation)
        judged = judge_trials(chosen, load_validator(validator), images)
        result = measure(judged, identity["name"])
        if job:
            write_shard(job.out / shard_name(0), judged.rows)
            (job.out / SUMMARY).write_json(msgspec.to_builtins(result))
            rows = len(judged.rows)
            job.finish(read=rows, written=rows, rejected=0, report=write_report)
    return result
