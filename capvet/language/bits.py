"""A set of token positions, as one bit for each token.

Intersecting two such sets, or moving one along by a token, takes microseconds for a whole batch.
"""

import numpy as np
from numpy.typing import NDArray

from capvet.language.arrays import Bools, Ints, Numbers

#: Token n is bit n % 64 of element n // 64. There is always a spare element at the end.
Bits = NDArray[np.uint64]

_DTYPE = np.dtype("<u8")
_BIT = 1 << np.arange(64, dtype=_DTYPE)


def empty(length: int) -> Bits:
    """None of ``length`` tokens."""
    return np.zeros(length // 64 + 2, _DTYPE)


def pack(flags: Numbers) -> Bits:
    """The tokens whose flag is not zero."""
    bits, packed = empty(len(flags)), np.packbits(flags, bitorder="little")
    bits.view(np.uint8)[: len(packed)] = packed
    return bits


def pack_positions(at: Ints, length: int) -> Bits:
    """The tokens at distinct positions."""
    bits = empty(length)
    np.add.at(bits, at >> 6, _BIT.take(at & 63))
    return bits


def unpack(bits: Bits, length: int) -> Bools:
    """The reverse of `pack`."""
    return np.unpackbits(bits.view(np.uint8), count=length, bitorder="little").view(bool)


def are_set(bits: Bits, at: Ints, length: int) -> Bools:
    """For each position, whether its bit is set. One beyond ``length`` counts as the nearest."""
    if len(at) * 64 > length:
        return unpack(bits, length).take(at, mode="clip")
    at = np.minimum(np.maximum(at, 0), length - 1)
    return bits.take(at >> 6) & _BIT.take(at & 63) != 0


def positions(bits: Bits) -> Ints:
    """The bits that are set, in order. Where they are few, the empty stretches stay packed."""
    (used,) = (bits != 0).nonzero()
    if len(used) * 4 > len(bits):
        return unpack(bits, 64 * len(bits)).nonzero()[0]
    (within,) = unpack(bits.take(used), 64 * len(used)).nonzero()
    return used.take(within >> 6) << 6 | within & 63


def earlier(bits: Bits, by: int) -> Bits:
    """The tokens that stand ``by`` places, fewer than 64, before one of ``bits``."""
    if not by:
        return bits
    moved = bits >> np.uint64(by)
    moved[:-1] |= bits[1:] << np.uint64(64 - by)
    return moved


class Windows:
    """The 64 tokens from each of some positions on, so that each stretch is one integer."""

    def __init__(self, starts: Ints) -> None:
        self._starts = starts
        self._low, self._high = starts >> 6, (starts >> 6) + 1
        self._down = (starts & 63).astype(_DTYPE)
        self._up = 64 - self._down

    def __call__(self, bits: Bits) -> Bits:
        """An element for each window."""
        return bits.take(self._low) >> self._down | bits.take(self._high) << self._up

    def positions(self, within: Bits) -> Ints:
        """The tokens that are set in any window, in order."""
        found = positions(within)
        found = np.sort(self._starts.take(found >> 6) + (found & 63), kind="stable")
        return found[np.diff(found, prepend=-1) != 0]
