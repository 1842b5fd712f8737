"""The devices that a job's models run on."""

from dataclasses import dataclass

from capvet.models.backends import devices
from capvet.models.backends.backend import Backend
from capvet.models.scorer import text_backend
from capvet.progress import log
from capvet.schemas.settings import Matching, Scoring

#: Each has its own copy of the text model and of the GPU's runtime.
_WORKERS_A_GPU = 4


@dataclass(frozen=True)
class Placement:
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
        text, images = text_backend(self.scoring), self._images
        is_default = (self.scoring.device, self.scoring.precision) == ("auto", None)
        said = {"Pictures are judged": images}
        if not (self.scoring.fast or self.scoring.judge or (is_default and images is None)):
            said["The text model runs"] = text
        for what, backend in said.items():
            if backend is not None:
                chosen = backend.resolved()
                where = devices.describe(chosen.device) if is_here else chosen.device
                how = f", in {chosen.precision} under PyTorch" if chosen.uses_torch else ""
                log.info("%s on %s%s.", what, where, how)

    @property
    def most_workers(self) -> int | None:
        """Unless the user says how many. Only a GPU that every worker loads sets a limit."""
        device = text_backend(self.scoring).resolved().device
        if device == "cpu":
            return None
        return _WORKERS_A_GPU * (devices.count(device) if device == "cuda" else 1)

    @property
    def _images(self) -> Backend | None:
        matching = self.matching
        if matching is None or not matching.runs_models:
            return None
        return Backend(matching.device, matching.precision)
