"""A set of token positions, as one bit for each token.

Intersecting two such sets, or moving one along by a token, takes microseconds for a whole batch.
"""

import numpy as np
from numpy.typing import NDArray

from capvet.language.arrays import Bools, Ints, Numbers

#: Token n is bit n % 64 of element n // 64. There is always a spare bit after the last token.
Bits = NDArray[np.uint64]

_DTYPE = np.dtype("<u8")
_BIT = 1 << np.arange(64, dtype=_DTYPE)


def empty(length: int) -> Bits:
    """None of ``length`` tokens."""
    return np.zeros(length // 64 + 1, _DTYPE)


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


def around(bits: Bits) -> Ints:
    """The places of the elements that hold a token, and of those beside them."""
    used = bits != 0
    near = used.copy()
    near[1:] |= used[:-1]
    near[:-1] |= used[1:]
    return near.nonzero()[0]


def narrowed(bits: Bits, places: Ints) -> int:
    """Some of the elements, end to end, as one integer."""
    return int.from_bytes(bits.take(places).tobytes(), "little")


def widened(number: int, elements: int) -> Bits:
    """The reverse of `narrowed`."""
    return np.frombuffer(number.to_bytes(8 * elements, "little"), _DTYPE)


class Wide:
    """Bits with the operators of the integer that they spell. A shift is by less than 64."""

    def __init__(self, bits: Bits) -> None:
        self.bits = bits

    def __bool__(self) -> bool:
        return bool(np.count_nonzero(self.bits))

    def __and__(self, other: "Wide") -> "Wide":
        return Wide(self.bits & other.bits)

    def __or__(self, other: "Wide") -> "Wide":
        return Wide(self.bits | other.bits)

    def __lshift__(self, by: int) -> "Wide":
        moved = self.bits << np.uint64(by)
        moved[1:] |= self.bits[:-1] >> 64 - by
        return Wide(moved)

    def __rshift__(self, by: int) -> "Wide":
        moved = self.bits >> np.uint64(by)
        moved[:-1] |= self.bits[1:] << 64 - by
        return Wide(moved)
