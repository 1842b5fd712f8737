"""Names for the NumPy arrays that the scorer passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Numbers = NDArray[Any]
