"""How often words are used in descriptions of pictures, and in web text.

The counts are kept by hash and on a log scale. ``python -m bench.fit`` writes them.
"""

import zlib
from functools import cache

import numpy as np

from capvet.ncam.text.wordlists import DATA

USAGE_FILE = DATA / "usage.npz"
USAGE_SLOTS = 1 << 20


def slot_of(word: str) -> int:
    """Where the counts of ``word`` are kept."""
    return zlib.crc32(word.encode("utf-8", "replace")) % USAGE_SLOTS


@cache
def _levels() -> tuple[bytes, bytes]:
    with np.load(USAGE_FILE) as stored:
        return stored["descriptions"].tobytes(), stored["web"].tobytes()


def usage(word: str) -> tuple[int, int]:
    """The base-2 logarithms of the word's two counts, rounded down; 0 if it is hardly seen."""
    descriptions, web = _levels()
    slot = slot_of(word)
    return descriptions[slot], web[slot]
