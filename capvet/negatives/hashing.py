"""Hashes that are the same in every process, for choices seeded by content and for features."""

import hashlib

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

#: ``stable_hash`` is below this.
HASH_RANGE = 1 << 62

_MULTIPLIER = np.int64(0x2545F4914F6CDD1D)


def stable_hash(*parts: object) -> int:
    """A number that depends only on how ``parts`` print."""
    text = "\0".join(map(str, parts)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest()) % HASH_RANGE


def combined(*parts: Ints | int) -> Ints:
    """One well-mixed number for each tuple of numbers."""
    key = np.zeros(1, dtype=np.int64)
    for part in parts:
        key = (key + part + 1) * _MULTIPLIER
        key ^= key >> 29
    return key
