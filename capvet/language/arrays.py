"""Names for the NumPy arrays that the scorer passes around, and two idioms for using them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Numbers = NDArray[Any]


def ranges(starts: Ints, counts: Ints) -> Ints:
    """``range(start, start + count)`` for each pair, end to end."""
    shift = (starts + counts - counts.cumsum()).repeat(counts)
    return shift + np.arange(len(shift))


def mix(values: Numbers, salt: Numbers | int = 0) -> Hashes:
    """Hash each value with a salt. The same on every machine and in every run."""
    mixed = values.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed += np.asarray(salt).astype(np.uint64)
    mixed ^= mixed >> np.uint64(31)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ (mixed >> np.uint64(29))
