"""Validators that ``capvet train validator`` makes. Importing this does not load TensorFlow."""

from capvet.folders.location import Location
from capvet.models.trained.blueprint import WEIGHTS_FILE, Blueprint, trained_identity
from capvet.models.validators.base import Validator

__all__ = ["load_trained", "trained_identity"]


def load_trained(folder: Location) -> Validator:
    """The validator in a finished model folder."""
    from capvet.models.trained.validator import TrainedValidator

    return TrainedValidator(Blueprint.load(folder), folder / WEIGHTS_FILE)
