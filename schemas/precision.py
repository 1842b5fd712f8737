"""The arithmetic in which a published model is run."""

from typing import Literal

Precision = Literal["int8", "float32"]
