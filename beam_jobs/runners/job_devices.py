"""The devices that a job's models run on."""

from dataclasses import dataclass

from capvet.models.backends import devices
from capvet.models.backends.backend import Backend
from capvet.models.scorer import text_backend
from capvet.schemas.settings import Matching, Scoring

#: Each has its own copy of the text model and of the GPU's runtime.
_WORKERS_A_GPU = 4


@dataclass(frozen=True)
class JobDevices:
    """A job's settings, as far as they say where its models run."""

    scoring: Scoring
    matching: Matching | None

    def require(self) -> None:
        """Raise unless this machine has each device that is named."""
        text_backend(self.scoring).require()
        if self.matching is not None:
            Backend(self.matching.device, self.matching.precision).require()

    def announce(self, is_here: bool) -> None:
        """Name the devices, unless all that runs is the text model as it does by default."""
        scoring, matching = self.scoring, self.matching
        sees = False
        if matching is not None and (sees := matching.runs_models):
            Backend(matching.device, matching.precision).announce("Pictures are judged", is_here)
        is_default = (scoring.device, scoring.precision) == ("auto", None)
        if (sees or not is_default) and not (scoring.fast or scoring.judge):
            text_backend(scoring).announce("The text model runs", is_here)

    @property
    def most_workers(self) -> int | None:
        """Unless the user says how many. Only a GPU that every worker loads sets a limit."""
        device = text_backend(self.scoring).resolved().device
        if device == "cpu":
            return None
        return _WORKERS_A_GPU * (devices.count(device) if device == "cuda" else 1)
