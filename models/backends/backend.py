"""The choice of where a model runs, and in which arithmetic."""

from __future__ import annotations

from dataclasses import dataclass, replace

from capvet.models.backends import devices
from capvet.progress import log
from capvet.schemas.errors import require_extra
from capvet.schemas.settings.precision import Precision, check_device


@dataclass(frozen=True)
class Backend:
    """A device and a precision, as a user asks for them. `resolved` fills in the defaults."""

    device: str = "auto"
    precision: Precision | None = None

    def __post_init__(self) -> None:
        check_device(self.device, self.precision)

    def resolved(self) -> Backend:
        """Without ``auto``, and with a precision. A named device may be on another machine."""
        device = self.device
        if device == "auto":
            device = "cpu" if self.precision == "int8" else devices.best()
        return Backend(device, self.precision or ("int8" if device == "cpu" else "bfloat16"))

    def for_light_work(self) -> Backend:
        """With ``auto`` as the CPU, for work that is done sooner than PyTorch has started."""
        stays = self.device == "auto" and self.precision != "bfloat16"
        return replace(self, device="cpu") if stays else self

    @property
    def is_gpu(self) -> bool:
        return self.resolved().device != "cpu"

    @property
    def uses_torch(self) -> bool:
        """Otherwise ONNX Runtime runs the model."""
        return self.is_gpu or self.precision == "bfloat16"

    def announce(self, what: str, is_here: bool = True) -> None:
        """Tell the user where ``what`` happens."""
        chosen = self.resolved()
        where = devices.describe(chosen.device) if is_here else chosen.device
        how = f", in {chosen.precision} under PyTorch" if chosen.uses_torch else ""
        log.info("%s on %s%s.", what, where, how)

    def require(self) -> None:
        """Raise unless this machine has the device that is named, and what runs models on it."""
        if self.device not in ("auto", "cpu"):
            require_extra("torch", f"`device={self.device!r}`")
            devices.require(self.device)
        elif self.precision == "bfloat16":
            require_extra("torch", "`precision='bfloat16'`")
