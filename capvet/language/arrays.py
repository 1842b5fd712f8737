"""Names for the NumPy arrays that the scorer passes around, and an idiom for using them."""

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
