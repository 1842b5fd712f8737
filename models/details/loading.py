"""The detail check that a user's settings ask for. This is the one list of sources of evidence."""

import functools
import os
from collections.abc import Callable

import msgspec

from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.models.backends.backend import Backend
from capvet.models.details.calibration import CALIBRATION_FILE, SHIPPED, DetailCalibration
from capvet.models.details.checker import DetailChecker, OnTopic
from capvet.models.details.evidence import EvidenceSource
from capvet.models.details.sources.blip import BlipSource
from capvet.models.details.sources.detector import load_detector_source
from capvet.models.details.sources.ocr import load_ocr
from capvet.models.details.sources.served import ServedSource
from capvet.models.details.topic import may_be_on_topic
from capvet.models.pretrained.blip.model import load_blip
from capvet.models.pretrained.siglip.encoder import load_encoder
from capvet.models.validators.base import Validator, warn_once
from capvet.models.validators.image_kinds import WithImageKinds
from capvet.models.validators.loading import is_capvets
from capvet.models.validators.served import EndpointValidator
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath

#: Loaders of the sources that stand beside BLIP or a served model, by name. One gives None if its
#: extra is not installed.
FURTHER_SOURCES: dict[str, Callable[[Backend], EvidenceSource | None]] = {
    "detector": load_detector_source,
    "ocr": load_ocr,
}
#: These need no calibration. Another is asked only under one that was fitted with it.
_CALIBRATED_ALREADY = ("ocr",)


def with_details(
    validator: Validator,
    model: StrPath | None = None,
    backend: Backend = Backend(),
    *,
    every_source: bool = False,
) -> DetailChecker:
    """``validator``, checking details too. It raises if it cannot, and loads no weights.

    ``model`` is a BLIP model or a folder from ``train details``. Without one, an endpoint answers
    for itself. ``every_source`` is for fitting: it asks those that the calibration lacks too.
    """
    trained = None if model is None else _trained(Location.of(model))
    first: EvidenceSource
    on_topic: OnTopic
    if trained.weighs(ServedSource.name) if trained else _answers_itself(validator, model):
        first, calibration = _served(validator, trained, model)
        validator, on_topic = first, first.on_topic
    else:
        first, calibration = _blip(trained, model, backend, warns=not every_source)
        on_topic = functools.partial(may_be_on_topic, validator)
        validator = WithImageKinds(validator, lambda: load_encoder(None, backend))
    further = (
        load(backend)
        for name, load in FURTHER_SOURCES.items()
        if every_source or name in _CALIBRATED_ALREADY or calibration.weighs(name)
    )
    return DetailChecker(validator, [first, *filter(None, further)], calibration, on_topic)


def _answers_itself(validator: Validator, model: StrPath | None) -> bool:
    return model is None and isinstance(validator, EndpointValidator)


def _trained(folder: Location) -> DetailCalibration | None:
    if not is_capvets(folder):
        return None
    Manifest.load(folder, "details")
    return DetailCalibration.read(folder / CALIBRATION_FILE)


def _served(
    validator: Validator, trained: DetailCalibration | None, folder: StrPath | None
) -> tuple[ServedSource, DetailCalibration]:
    if isinstance(validator, EndpointValidator):
        source, name = ServedSource(validator), validator.identity["name"]
        digest = validator.identity.get("fingerprint", "")
        if trained is None:
            return source, DetailCalibration(name, digest, sources=())
        if trained.model == name:
            if trained.digest != digest:
                warn_once(
                    f"The server describes {name} otherwise than when the details were calibrated. "
                    "If it is another model, run `capvet train details` again."
                )
            return source, trained
    assert trained is not None
    raise InputError(
        f"{os.fspath(folder or '')} was fitted to the served model {trained.model}. Give that "
        "model's URL as `validator=`, or run `capvet train details` again."
    )


def _blip(
    trained: DetailCalibration | None, model: StrPath | None, backend: Backend, warns: bool
) -> tuple[BlipSource, DetailCalibration]:
    """A BLIP model's folder may hold a calibration of its own."""
    blip = load_blip(trained.model if trained else model, backend)
    checkpoint = blip.checkpoint
    own = checkpoint.folder / CALIBRATION_FILE
    found = trained or DetailCalibration.read(Location.of(own if own.is_file() else SHIPPED))
    if warns and found.digest != checkpoint.digest:
        warn_once(
            f"The details were calibrated for other weights than those of {checkpoint.name}, so "
            "they are a rough guide. `capvet train details` calibrates them again."
        )
    where = checkpoint.name if "/" in checkpoint.name else str(checkpoint.folder)
    return BlipSource(blip), msgspec.structs.replace(found, model=where, digest=checkpoint.digest)
