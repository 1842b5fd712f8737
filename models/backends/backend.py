"""The choice of where a model runs, and in which arithmetic."""

from __future__ import annotations

from dataclasses import dataclass

from capvet.schemas.settings.precision import Precision, check_device


@dataclass(frozen=True)
class Backend:
    """A device and a precision, as a user asks for them. `resolved` fills in the defaults."""

    device: str = "auto"
    precision: Precision | None = None

    def __post_init__(self) -> None:
        check_device(self.device, self.precision)

    def resolved(self) -> Backend:
        """With a device that this process has, and a precision."""
        return Backend("cpu", self.precision or "int8")

    @property
    def is_gpu(self) -> bool:
        return self.resolved().device != "cpu"
