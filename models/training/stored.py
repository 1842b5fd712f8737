"""Opening a folder that ``capvet train validator`` made."""

from capvet.folders.location import Location
from capvet.models.training.blueprint import WEIGHTS_FILE, Blueprint, trained_identity
from capvet.models.validators.base import Validator

__all__ = ["load_trained", "trained_identity"]


def load_trained(folder: Location) -> Validator:
    """The validator in a finished model folder."""
    from capvet.models.training.validator import TrainedValidator

    return TrainedValidator(Blueprint.load(folder), folder / WEIGHTS_FILE)
