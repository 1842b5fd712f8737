"""Calibrating the detail check on labelled captions."""

import dataclasses
import os
from collections.abc import Sequence

import msgspec

from capvet.folders.location import Location
from capvet.folders.manifest import Manifest, read_summary, write_summary
from capvet.folders.output import open_output
from capvet.folders.shards import write_shard
from capvet.models.backends.backend import Backend
from capvet.models.details.calibration import CALIBRATION_FILE
from capvet.models.details.loading import with_details
from capvet.models.evaluation.trials import Trials, manifest_of, read_trials
from capvet.models.validators import load_validator, validator_identity
from capvet.pictures.ledger import RecordingStore, ledger_of, outdated_by
from capvet.report import write_report
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath
from capvet.schemas.results.training_summary import DetailsSummary
from capvet.schemas.settings import Reading
from capvet.schemas.settings.arguments import plain_arguments
from capvet.schemas.settings.precision import Precision
from capvet.schemas.validator import ValidatorChoice


@plain_arguments
def train_details(
    labelled: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    images: StrPath | None = None,
    validator: ValidatorChoice = None,
    details_model: StrPath | None = None,
    max_images: int = 500,
    from_scratch: bool = False,
    device: str = "auto",
    precision: Precision | None = None,
    overwrite: bool = False,
) -> DetailsSummary:
    """Calibrate the detail check, for ``Matching(details=True, details_model=out)`` to use.

    ``labelled`` is one or more of what ``evaluate`` takes: a pairs folder, of which the training
    split is read, a labels folder with truth labels, SugarCrepe's files or a table. The captions
    of ``max_images`` pictures of each are used. ``validator`` and ``details_model`` choose the
    models as they do for scoring. The fit starts from their present calibration, unless it is
    ``from_scratch``. Answers are cached, so an interrupted call loses little.

    >>> recipe = capvet.Recipe(splits=(1, 0, 0))
    >>> _ = capvet.build("examples/captions.csv", "pairs", recipe=recipe)
    >>> done = capvet.train_details("pairs", "own", images="examples/images", max_images=8)
    >>> list(done.corpora), done.sources
    (['pairs'], ('blip', 'detector'))
    """
    from capvet.models.details import training
    from capvet.models.details.fitting import fit

    if max_images < training.FOLDS:
        raise InputError(f"`max_images=` is {max_images}. Give {training.FOLDS} or more.")
    paths = [labelled] if isinstance(labelled, str | os.PathLike) else labelled
    places = [*dict.fromkeys(map(Location.of, paths))]
    corpora, root = _read(places, images)
    (backend := Backend(device, precision)).require()
    matcher = load_validator(validator, backend)
    checker = with_details(matcher, details_model, backend, every_source=True)
    start = checker.calibration.unfitted() if from_scratch else checker.calibration
    settings = {
        "validator": validator_identity(validator, backend),
        "details": checker.identity,
        "max_images": max_images,
        "from_scratch": from_scratch,
    }
    inputs = tuple(dataclasses.replace(t.fingerprint, name=name) for name, t in corpora.items())
    store = RecordingStore(root)
    with open_output(
        Location.of(out),
        Manifest("details", settings, inputs, images=root.uri),
        overwrite=overwrite,
        inputs=places,
        outdated=lambda output: outdated_by(root, output),
    ) as output:
        if output.finished:
            return read_summary(output.out, DetailsSummary)
        backend.announce("Pictures are judged")
        captions, given = [], 0
        for name, trials in corpora.items():
            rows = training.rows_of_some_images(trials, max_images)
            captions += training.labelled_captions(name, trials, rows, checker, store)
            given += len(rows)
        training.check_enough(captions, given)
        fitted = fit(captions, start)
        summary = DetailsSummary(
            model=checker.identity["name"],
            sources=tuple(each.name for each in checker.sources if fitted.weighs(each.name)),
            images=len({each.image for each in captions}),
            skipped=given - len(captions),
            corpora=training.cross_validate(captions, checker.calibration, start),
        )
        (output.out / CALIBRATION_FILE).write_json(msgspec.to_builtins(fitted), indent=None)
        write_shard(ledger_of(output.state, "captions"), store.take_ledger())
        write_summary(output.out, summary)
        output.finish(
            read=given, written=len(captions), rejected=summary.skipped, report=write_report
        )
    return summary


def _read(places: Sequence[Location], images: StrPath | None) -> tuple[dict[str, Trials], Location]:
    """Each corpus by a name of its own, and the folder of their pictures."""
    corpora, roots = {}, set()
    for place in places:
        stored = manifest_of(place)
        name = place.name if sum(each.name == place.name for each in places) == 1 else str(place)
        is_pairs = stored is not None and stored.kind == "pairs"
        corpora[name] = read_trials(place, "train" if is_pairs else None, Reading())
        roots.add(images or (stored and stored.images))
    if len(roots) != 1 or not (root := roots.pop()):
        raise InputError(
            "Training needs labelled captions whose pictures are all under one folder. "
            "Give that folder as `images=`."
        )
    return corpora, Location.of(root)
