"""Where a model is run, and in which arithmetic."""

import re
from typing import Literal, get_args

from capvet.schemas.errors import InputError

Precision = Literal["int8", "bfloat16", "float32"]
PRECISIONS: tuple[Precision, ...] = get_args(Precision)


def check_device(device: str, precision: str | None = None) -> None:
    """Only the names are checked here. No ``precision`` leaves the choice to capvet."""
    if not (
        isinstance(device, str) and re.fullmatch("auto|cpu|mps|cuda(:(0|[1-9][0-9]*))?", device)
    ):
        raise InputError(f"`device=` is {device!r}. Give auto, cpu, cuda, cuda:N or mps.")
    if precision not in (None, *PRECISIONS):
        raise InputError(f"`precision=` is {precision!r}. Give int8, bfloat16 or float32.")
    if precision == "int8" and device not in ("auto", "cpu"):
        raise InputError(
            f"int8 runs only on a CPU, and `device=` is {device}. "
            "Leave out `precision=`, or give bfloat16 or float32."
        )
