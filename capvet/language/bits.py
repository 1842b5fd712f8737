"""A set of token positions as the bits of one Python integer.

Intersecting two such sets, or moving one along by a token, takes microseconds for a whole batch.
"""

import numpy as np

from capvet.language.arrays import Bools, Ints

Bits = int


def pack(flags: Bools) -> Bits:
    """Bit n is ``flags[n]``."""
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def unpack(bits: Bits, length: int) -> Bools:
    """The reverse of `pack`."""
    packed = np.frombuffer(bits.to_bytes(length // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=length, bitorder="little").view(bool)


def positions(bits: Bits) -> Ints:
    """The bits that are set, in order."""
    return unpack(bits, bits.bit_length()).nonzero()[0]
