"""Opening a folder that ``capvet train validator`` made."""

from capvet.folders.location import Location
from capvet.models.backends.backend import Backend
from capvet.models.training.spec import WEIGHTS_FILE, NetworkSpec, trained_identity
from capvet.models.validators.base import Validator

__all__ = ["load_trained", "trained_identity"]


def load_trained(folder: Location, backend: Backend = Backend()) -> Validator:
    """The validator in a finished model folder."""
    from capvet.models.training.validator import TrainedValidator

    return TrainedValidator(
        NetworkSpec.load(folder).at(backend), folder / WEIGHTS_FILE, backend.device
    )
