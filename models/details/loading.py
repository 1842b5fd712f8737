"""The detail check that a user's settings ask for. This is the one list of sources of evidence."""

from collections.abc import Callable

from capvet.models.backends.backend import Backend
from capvet.models.details.calibration import DetailCalibration, Uncalibrated
from capvet.models.details.checker import DetailChecker
from capvet.models.details.evidence import EvidenceSource
from capvet.models.details.sources.blip import BlipSource
from capvet.models.details.sources.served import ServedSource
from capvet.models.pretrained.blip.model import load_blip
from capvet.models.validators.base import Validator
from capvet.models.validators.served import EndpointValidator
from capvet.schemas.paths import StrPath

#: Loaders of the sources that stand beside BLIP or a served model. One gives None if its extra is
#: not installed. A calibration asks only the sources that it was fitted with.
FURTHER_SOURCES: list[Callable[[Backend], EvidenceSource | None]] = []


def with_details(
    validator: Validator, model: StrPath | None = None, backend: Backend = Backend()
) -> DetailChecker:
    """``validator``, checking details too. It raises if it cannot, and loads no weights.

    An endpoint answers for itself, unless a BLIP ``model`` is named.
    """
    further = further_sources(backend)
    if model is None and isinstance(validator, EndpointValidator):
        served = ServedSource(validator)
        return DetailChecker(validator, [served, *further], Uncalibrated(), served.is_on_topic)
    blip = load_blip(model, backend)
    calibration = DetailCalibration.find(blip.checkpoint)
    return DetailChecker(validator, [BlipSource(blip), *further], calibration)


def further_sources(backend: Backend = Backend()) -> list[EvidenceSource]:
    """Those of `FURTHER_SOURCES` that are installed."""
    return [source for load in FURTHER_SOURCES if (source := load(backend))]
