"""Measuring a validator on true and false captions, or a scorer on labels."""

import functools
from typing import Any

from capvet.folders.location import Location
from capvet.folders.manifest import Manifest, read_summary, write_summary
from capvet.folders.output import open_output
from capvet.folders.shards import shard_name, write_shard
from capvet.models.backends.backend import Backend
from capvet.models.compliance.evaluate import evaluate_labels
from capvet.models.evaluation import trials
from capvet.models.evaluation.measure import judge_trials, measure
from capvet.models.scorer import with_device
from capvet.models.validators.rows import backend_of, judge_identity, validator_of
from capvet.pictures.ledger import RecordingStore, ledger_of, outdated_by
from capvet.progress import log
from capvet.report import write_report
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath
from capvet.schemas.results.evaluation import Evaluation
from capvet.schemas.results.training_summary import LabelEvaluation
from capvet.schemas.settings import Matching, Reading, Scoring
from capvet.schemas.settings.precision import Precision
from capvet.schemas.validator import ValidatorChoice


def evaluate(
    source: StrPath,
    *,
    images: StrPath | None = None,
    validator: ValidatorChoice = None,
    details: bool = False,
    details_model: StrPath | None = None,
    precision: Precision | None = None,
    device: str = "auto",
    split: str | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    reading: Reading = Reading(),
    scoring: Scoring = Scoring(),
) -> Evaluation | LabelEvaluation:
    """Measure a validator, or for a labels folder the scorer that ``scoring`` describes.

    For a validator, ``source`` is a pairs folder (its test split, unless ``split`` names another
    or ``all``), SugarCrepe's folder or one of its files, or a table of probe captions. With
    ``images``, ``validator`` or ``details`` it may also be a labels folder with truth labels.
    ``out`` keeps each row's match, and a report. With ``details`` the figures are of
    ``match_details``, and say how well the doubts fall on the words that make a caption false.

    >>> from pathlib import Path
    >>> from PIL import Image
    >>> Image.new("RGB", (64, 64), "red").save("red.png")
    >>> _ = Path("probes.csv").write_text("image,caption,negative\\nred.png,A red wall,A blue wall")
    >>> class SeesRed:
    ...     name = "sees-red"
    ...     def judge(self, pairs):
    ...         return [0.9 if "red" in caption else 0.1 for image, caption in pairs]
    >>> result = capvet.evaluate("probes.csv", images=".", validator=SeesRed())
    >>> result.kind_balanced_accuracy.value
    1.0
    """
    Backend(device, precision).require()
    place = Location.of(source)
    stored = trials.manifest_of(place)
    is_labels = stored is not None and stored.kind == "labels"
    if is_labels and not (details or images is not None or validator is not None):
        if any(option is not None for option in (details_model, split, out)):
            raise InputError(
                f"{place} holds labels, which measure a scorer. Leave out `split=` "
                "and `out=`, or add `images=` to measure a validator on its truth labels."
            )
        return evaluate_labels(place, with_device(scoring, device, precision))
    if scoring not in (Scoring(), Scoring(device=device, precision=precision)):
        raise InputError(
            f"Here {place} measures a validator, and not a scorer. Leave out `model=` and the "
            "other scoring options; a trained validator is given as `validator=`."
        )
    chosen = trials.read_trials(place, split, reading)
    images = images or (stored.images if stored else None)
    if images is None:
        raise InputError(
            "Measuring a validator needs the pictures. Give their folder as `images=`."
        )
    matching = Matching(
        images=images,
        validator=validator,
        details=details,
        details_model=details_model,
        precision=precision,
        device=device,
    )
    if stored and (verifier := stored.settings.get("verified_by")):
        _warn_if_chosen_by(verifier, judge_identity(matching))
    return _evaluate_validator(chosen, place, matching, out, overwrite)


def _warn_if_chosen_by(verifier: dict[str, Any], judge: dict[str, Any]) -> None:
    for part, identity in judge.items():
        if identity["name"] == verifier.get(part, {}).get("name"):
            log.warning(
                "These rows were chosen by %s when they were built with `verify=True`, "
                "so its accuracy on them is too high.",
                identity["name"],
            )
            return


def _evaluate_validator(
    chosen: trials.Trials,
    source: Location,
    matching: Matching,
    out: StrPath | None,
    overwrite: bool,
) -> Evaluation:
    images, identity = RecordingStore(Location.of(matching.images)), judge_identity(matching)
    if matching.runs_models:
        backend_of(matching).announce("Pictures are judged")
    name = " with ".join(dict.fromkeys(part["name"] for part in identity.values()))
    if out is None:
        return measure(judge_trials(chosen, validator_of(matching), images), name)
    plan = Manifest("evaluation", identity, (chosen.fingerprint,), images=images.root.uri)
    outdated = functools.partial(outdated_by, images.root)
    with open_output(
        Location.of(out), plan, overwrite=overwrite, inputs=[source], outdated=outdated
    ) as output:
        if output.finished:
            return read_summary(output.out, Evaluation)
        judged = judge_trials(chosen, validator_of(matching), images)
        result, rows = measure(judged, name), len(judged.rows)
        write_shard(output.out / shard_name(0), judged.rows)
        write_shard(ledger_of(output.state, shard_name(0)), images.take_ledger())
        write_summary(output.out, result)
        output.finish(read=rows, written=rows, rejected=0, report=write_report)
    return result
