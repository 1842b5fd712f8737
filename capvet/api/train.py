"""Training: a compliance model from labels, and a validator from pairs."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import TypeVar

import msgspec

from capvet.folders.location import Location
from capvet.folders.manifest import MANIFEST, SUMMARY, Fingerprint, Manifest, write_summary
from capvet.folders.output import Output, open_output
from capvet.folders.resume import conflict
from capvet.folders.shards import write_shard
from capvet.models.backends.backend import Backend
from capvet.models.compliance.encoder.checker import TextModelChecker
from capvet.models.compliance.encoder.start import start_from
from capvet.models.compliance.labelled import Labelled, scored_by, split_rows
from capvet.models.compliance.metrics import compare
from capvet.models.compliance.model import encoder_file
from capvet.models.compliance.presets import PRESETS
from capvet.models.scorer import load_scorer, text_backend
from capvet.models.training.arrays import digest_of
from capvet.models.training.stream import Split
from capvet.ncam.scoring.scorer import SCORER_VERSION
from capvet.pictures import ImageStore
from capvet.pictures.ledger import RecordingStore, ledger_of, outdated_by
from capvet.report import write_report
from capvet.schemas.errors import InputError, require_extra
from capvet.schemas.paths import StrPath
from capvet.schemas.results.label_summary import LabelSummary
from capvet.schemas.results.training_summary import ComplianceSummary, ValidatorSummary
from capvet.schemas.settings import Scoring
from capvet.schemas.settings.arguments import plain_arguments
from capvet.schemas.settings.training import ComplianceTraining, ValidatorTraining

log = logging.getLogger("capvet")

T = TypeVar("T")

#: With more of the ratings than this left as they were pre-filled, training warns.
_NEARLY_ALL = 0.95


@plain_arguments
def train_compliance(
    labels: StrPath,
    out: StrPath,
    *,
    training: ComplianceTraining = ComplianceTraining(),
    scoring: Scoring = Scoring(),
    overwrite: bool = False,
) -> ComplianceSummary:
    """Train on a labels folder, for ``Scoring(model=out)`` to use.

    The preset ``encoder`` fine-tunes the text model, and the others train a network for each
    guideline. ``scoring`` gives the config, tagger and grammar checker that it will be used with.
    The same call resumes an interrupted run, and a higher ``tune`` extends a finished search.

    >>> _ = capvet.label_import("examples/labels.csv", "labels")
    >>> training = capvet.ComplianceTraining(epochs=2)
    >>> list(capvet.train_compliance("labels", "model", training=training).splits)
    ['train', 'validation', 'test']
    >>> capvet.check("A red car.", scoring=capvet.Scoring(model="model")).status
    'ok'
    """
    if scoring.model is not None:
        raise InputError("Training starts from the built-in scorer. Leave out `model=`.")
    text_backend(scoring).require()
    if training.preset == "encoder":
        return _train_text_model(
            Location.of(labels), Location.of(out), training, scoring, overwrite
        )
    require_extra("models", "Training the ten networks")
    folder, scorer = Location.of(labels), load_scorer(scoring)
    labelled = Labelled.read(folder, scorer)
    _warn_of_prefill(folder)
    splits = split_rows(labelled.rows)
    features = dict(PRESETS[training.preset].features)
    settings = _recorded(training) | {"scoring": scorer.identity, "features": features}
    plan = Manifest("compliance", settings, (labelled.fingerprint,), SCORER_VERSION)
    earlier = None if overwrite else _shorter_search(Location.of(out), plan)
    afresh = overwrite or bool(earlier)
    with open_output(Location.of(out), plan, overwrite=afresh, inputs=[folder]) as output:
        if output.finished:
            return _summary(output.out, ComplianceSummary)
        from capvet.models.compliance.train import Trainer
        from capvet.models.training.plots import plot_compliance

        trainer = Trainer(splits, training, output.out, output.scratch, scorer)
        if earlier:
            trainer.take_up(earlier)
        summary = trainer.run()
        plot_compliance(summary, output.out)
        _finish(output, summary, labelled.unscored)
    return summary


def _train_text_model(
    labels: Location, out: Location, training: ComplianceTraining, scoring: Scoring, overwrite: bool
) -> ComplianceSummary:
    require_extra("torch", "Training a text model")
    if scoring.fast:
        raise InputError(
            "`fast=True` leaves out the text model that is to be trained. Leave it out."
        )
    if scoring.precision == "int8":
        raise InputError(
            "A text model is not trained in int8. Leave out `precision=`: it will score in int8 "
            "whatever it was trained in."
        )
    builtin, rules = load_scorer(scoring), load_scorer(dataclasses.replace(scoring, fast=True))
    labelled = Labelled.read(labels, rules)
    _warn_of_prefill(labels)
    splits, start = split_rows(labelled.rows), start_from(training.encoder)
    settings = _recorded(training) | {
        "start": start.digest,
        "learning_rate": training.learning_rate or start.learning_rate,
        "scoring": rules.identity,
    }
    plan = Manifest("compliance", settings, (labelled.fingerprint,), SCORER_VERSION)
    with open_output(out, plan, overwrite=overwrite, inputs=[labels]) as output:
        if output.finished:
            return _summary(output.out, ComplianceSummary)
        from capvet.models.compliance.encoder.train import EncoderTrainer

        backend = Backend(scoring.device, scoring.precision)
        backend.announce("The text model is trained")
        trainer = EncoderTrainer(start, splits, training, _checkpoint(output), backend)
        weights, curve = trainer.run()
        weights.write(file := encoder_file(output.out))
        test, trained = (
            splits["test"],
            rules.then(TextModelChecker.trained(file, text_backend(scoring))),
        )
        figures = compare(test, scored_by(builtin, test), scored_by(trained, test))
        sizes = {name: len(rows) for name, rows in splits.items()}
        summary = ComplianceSummary(training.preset, sizes, {}, figures, curve)
        _finish(output, summary, labelled.unscored)
    return summary


def _recorded(training: ComplianceTraining) -> dict[str, object]:
    """The settings, less the path of a text model's start, which may move."""
    chosen = {name: getattr(training, name) for name in ("preset", "tune", "seed")}
    return chosen | {"epochs": training.epoch_count}


@plain_arguments
def train_validator(
    pairs: StrPath,
    out: StrPath,
    *,
    images: StrPath | None = None,
    training: ValidatorTraining = ValidatorTraining(),
    overwrite: bool = False,
) -> ValidatorSummary:
    """Train a validator on a pairs folder, for ``Matching(validator=out)`` to use.

    ``images`` is by default the folder that the pairs were built with. The test split is not
    read. The same call resumes an interrupted run.

    >>> recipe = capvet.Recipe(positives=1, max_images=10, splits=(1, 1, 0))
    >>> _ = capvet.build("examples/captions.csv", "pairs", recipe=recipe)
    >>> training = capvet.ValidatorTraining(epochs=2)
    >>> done = capvet.train_validator("pairs", "own", images="examples/images", training=training)
    >>> len(done.curve.validation_loss)
    2
    """
    require_extra("models", "Training a validator")
    (backend := Backend(training.device, training.precision)).require()
    from capvet.models.training.design import design, recorded

    folder = Location.of(pairs)
    built = Manifest.load(folder, "pairs")
    if (images := images or built.images) is None:
        raise InputError("Training a validator needs the pictures. Add `images=`.")
    store = ImageStore(Location.of(images))
    train, validation = Split.of(folder, "train"), Split.of(folder, "validation")
    shards = train.shards + validation.shards
    fingerprint = Fingerprint("pairs", sum(s.info().size for s in shards), digest_of(shards))
    data = {"settings": built.settings, "inputs": msgspec.to_builtins(built.inputs)}
    plan = Manifest("validator", recorded(training) | {"pairs": data}, (fingerprint,))
    designed = design(training, train)

    def outdated(output: Output) -> str | None:
        has_learned = _checkpoint(output).exists() or (output.out / MANIFEST).exists()
        return outdated_by(store.root, output) if has_learned else None

    with open_output(
        Location.of(out), plan, overwrite=overwrite, inputs=[folder, store.root], outdated=outdated
    ) as output:
        if output.finished:
            return _summary(output.out, ValidatorSummary)
        from capvet.models.training.loop import TrainingData, ValidatorTrainer
        from capvet.models.training.plots import plot_validator

        if designed.spec.siglip is not None:
            backend.announce("Pictures are encoded")
        if not (checkpoint := _checkpoint(output)).exists():
            _record_pictures(output, store.root, (train, validation))
        summary = ValidatorTrainer(
            designed, TrainingData(train, validation, store), training, checkpoint
        ).run(output.out)
        designed.spec.write(output.out)
        plot_validator(summary, output.out)
        _finish(output, summary, summary.skipped)
    return summary


def _record_pictures(output: Output, images: Location, splits: Sequence[Split]) -> None:
    """Before the first epoch, so that a resumed run notices a changed picture too."""
    store = RecordingStore(images)
    for name in {name for split in splits for name in split.texts("image")}:
        store.read(name)
    write_shard(ledger_of(output.state, "pairs"), store.take_ledger())


def _checkpoint(output: Output) -> Location:
    return output.scratch / "checkpoint.npz"


def _summary(folder: Location, kind: type[T]) -> T:
    try:
        return msgspec.json.decode((folder / SUMMARY).read_bytes(), type=kind)
    except (FileNotFoundError, msgspec.DecodeError) as error:
        raise InputError(
            f"{folder / SUMMARY} is missing or damaged. Make it again with `overwrite=True`."
        ) from error


def _shorter_search(out: Location, plan: Manifest) -> ComplianceSummary | None:
    """The model in ``out``, if ``plan`` differs from it only in asking for more trials."""
    if not (out / MANIFEST).exists() or (earlier := Manifest.load(out)).kind != plan.kind:
        return None
    tune = plan.settings["tune"]
    raised = dataclasses.replace(earlier, settings=earlier.settings | {"tune": tune})
    if earlier.settings["tune"] >= tune or conflict(raised, plan):
        return None
    return _summary(out, ComplianceSummary)


def _warn_of_prefill(labels: Location) -> None:
    share = _summary(labels, LabelSummary).prefill_share
    if share >= _NEARLY_ALL:
        log.warning(
            "%.1f%% of the ratings are pre-filled values left unchanged, so the model will mostly "
            "learn the scorer's own opinion. Push some tasks blank to get unbiased labels.",
            100 * share,
        )


def _finish(output: Output, summary: ComplianceSummary | ValidatorSummary, unused: int) -> None:
    write_summary(output.out, summary)
    used = sum(summary.splits.values())
    output.finish(read=used + unused, written=used, rejected=unused, report=write_report)
