"""From what the user gave as ``validator=`` to the validator itself."""

import functools
import os
from collections.abc import Callable
from typing import NamedTuple

from capvet.folders.location import Location
from capvet.folders.manifest import MANIFEST, STATE
from capvet.models.backends.backend import Backend
from capvet.models.validators.base import Identity, Validator
from capvet.schemas.errors import InputError, require_extra
from capvet.schemas.validator import ValidatorChoice

#: As a validator: check the image files, and judge nothing.
NO_VALIDATOR = "none"


class _Found(NamedTuple):
    identity: Identity
    load: Callable[[], Validator]


def validator_identity(choice: ValidatorChoice, backend: Backend = Backend()) -> Identity:
    """What a manifest records. It raises for a bad ``choice``, and loads no weights."""
    return _find(choice, backend).identity


def load_validator(choice: ValidatorChoice = None, backend: Backend = Backend()) -> Validator:
    """The default validator, or that of a SigLIP model, a trained folder, a URL or an object."""
    return _find(choice, backend).load()


def _find(choice: ValidatorChoice, backend: Backend) -> _Found:
    if not (choice is None or isinstance(choice, str | os.PathLike)):
        from capvet.models.validators.custom import GuardedValidator

        guarded = GuardedValidator(choice)
        return _Found(guarded.identity, lambda: guarded)

    text = None if choice is None else os.fspath(choice)
    if text == NO_VALIDATOR:
        raise InputError("`validator='none'` judges nothing. Name a validator, or leave it out.")
    if text is not None and is_endpoint(text):
        from capvet.models.validators.served import EndpointValidator

        endpoint = EndpointValidator.connect(text)
        return _Found(endpoint.identity, lambda: endpoint)

    if text is not None and is_capvets(folder := Location.of(text)):
        require_extra("models", "A trained validator")
        from capvet.models.training.stored import load_trained, trained_identity

        load = functools.partial(load_trained, folder, backend)
        return _Found(trained_identity(folder, backend), load)

    from capvet.models.pretrained.siglip.encoder import load_encoder
    from capvet.models.validators.calibrated import CalibratedValidator

    calibrated = CalibratedValidator(load_encoder(text, backend))
    return _Found(calibrated.identity, lambda: calibrated)


def is_endpoint(choice: str) -> bool:
    return choice.lower().startswith(("http://", "https://"))


def is_capvets(folder: Location) -> bool:
    """Whether capvet wrote the folder, or began to. The folder's own loader then checks it."""
    return (folder / MANIFEST).exists() or (folder / STATE).exists()
