"""A set of token positions as the bits of one Python integer.

Intersecting two such sets, or moving one along by a token, takes microseconds for a whole batch.
"""

import numpy as np
from numpy.typing import NDArray

from capvet.language.arrays import Bools, Ints

Bits = int

#: With fewer than one position in so many, it pays to work on those alone.
_SPARSE = 64
_BIT = (1 << np.arange(8)).astype(np.uint8)


def pack(flags: Bools) -> Bits:
    """Bit n is ``flags[n]``."""
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def pack_positions(at: Ints, length: int) -> Bits:
    """The bits at distinct positions."""
    if len(at) * _SPARSE > length:
        flags = np.zeros(length, bool)
        flags[at] = True
        return pack(flags)
    packed = np.zeros(length // 8 + 1, np.uint8)
    np.add.at(packed, at >> 3, _BIT[at & 7])
    return int.from_bytes(packed.tobytes(), "little")


def _bytes(bits: Bits, length: int) -> NDArray[np.uint8]:
    return np.frombuffer(bits.to_bytes(length // 8 + 1, "little"), np.uint8)


def unpack(bits: Bits, length: int) -> Bools:
    """The reverse of `pack`."""
    return np.unpackbits(_bytes(bits, length), count=length, bitorder="little").view(bool)


def are_set(bits: Bits, at: Ints, length: int) -> Bools:
    """For each position, whether its bit is set. One beyond ``length`` counts as the nearest."""
    at = np.minimum(np.maximum(at, 0), length - 1)
    return _bytes(bits, length)[at >> 3] & _BIT[at & 7] != 0


def positions(bits: Bits) -> Ints:
    """The bits that are set, in order. Only the bytes that hold one are unpacked."""
    packed = _bytes(bits, bits.bit_length())
    (used,) = (packed != 0).nonzero()
    (within,) = np.unpackbits(packed[used], bitorder="little").view(bool).nonzero()
    return used[within >> 3] << 3 | within & 7
