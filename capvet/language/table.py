"""Turns captions into tokens with one dictionary look-up for each space-delimited chunk.

Captions reuse a small vocabulary. So each distinct chunk ("dog,") is cut once, each distinct token
is described once, and the rest is array indexing.
"""

import threading
from array import array
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from capvet.language import tokens, wordlists
from capvet.language.arrays import Ints, ranges
from capvet.language.words import Word, describe

#: The table starts again when its chunks hold more characters than this: about 100 MB in all.
MAX_CHARACTERS = 1_000_000

_EDGE_CHUNK = 0


class _Rows:
    """Rows of integers that are cheap both to append and to gather."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._cells = array("q")
        self.extend = self._cells.extend

    def __len__(self) -> int:
        return len(self._cells) // self._width

    def take(self, ids: Ints) -> Ints:
        """A copy of the given rows."""
        return np.frombuffer(self._cells, np.int64).reshape(-1, self._width).take(ids, axis=0)


class _Table(dict[str, int]):
    """Maps a chunk to its row in ``chunks``, adding the chunk if it is new."""

    def __init__(self) -> None:
        self.known_keys = len(wordlists.KEYS)
        self.characters = 0
        self.described: dict[str, Word] = {}
        self.word_ids: dict[str, int] = {}
        self.words = _Rows(len(Word._fields))
        self.pieces = _Rows(2)  # a word, and its offset in the chunk
        self.chunks = _Rows(3)  # its first piece, how many it has, and its length
        self.words.extend(Word())
        self.pieces.extend((0, 0))
        self.chunks.extend((0, 1, 0))

    def __missing__(self, chunk: str) -> int:
        pieces = [(self._word_id(token), offset) for offset, token in tokens.split(chunk)]
        self.chunks.extend((len(self.pieces), len(pieces), len(chunk)))
        self.pieces.extend(chain.from_iterable(pieces))
        self.characters += len(chunk) + 1
        self[chunk] = chunk_id = len(self) + 1
        return chunk_id

    def _word_id(self, token: str) -> int:
        if token not in self.word_ids:
            self.words.extend(describe(token, self.described))
            self.word_ids[token] = len(self.word_ids) + 1
        return self.word_ids[token]

    def is_stale(self) -> bool:
        """Whether it is full, or was filled before some rule's words had keys."""
        return self.characters > MAX_CHARACTERS or self.known_keys != len(wordlists.KEYS)


class Tokens(NamedTuple):
    """The tokens of a batch, end to end, with an edge token before and after each caption."""

    #: Where each caption's tokens begin, and then their total number.
    bounds: Ints
    #: Each token's offset in its caption.
    start: Ints
    #: Each token's row in ``words``.
    word: Ints
    #: The batch's distinct words: one array for each field of `Word`.
    words: Ints


_table = _Table()
_lock = threading.Lock()


def tokenize(captions: Sequence[str]) -> Tokens:
    """Cut one or more captions. What the table held before never shows in the result."""
    global _table
    # Two more spaces between captions make two empty chunks, which become the edges.
    chunks = f" {'   '.join(captions)} ".split(" ")
    per_caption = np.array([caption.count(" ") for caption in captions]) + 3
    ends = np.cumsum(per_caption)
    opens = ends - per_caption
    with _lock:
        if _table.is_stale():
            _table = _Table()
        ids = np.fromiter(map(_table.__getitem__, chunks), np.intp, len(chunks))
        ids[opens] = ids[ends - 1] = _EDGE_CHUNK
        first_piece, counts, lengths = _table.chunks.take(ids).T
        word_ids, offsets = _table.pieces.take(ranges(first_piece, counts)).T
        used = np.zeros(len(_table.words), bool)
        used[word_ids] = True
        words = _table.words.take(np.flatnonzero(used))

    position = np.cumsum(lengths + 1) - (lengths + 1)
    position -= np.repeat(position[opens + 1], per_caption)
    return Tokens(
        bounds=np.append(0, np.cumsum(counts)[ends - 1]),
        start=np.repeat(position, counts) + offsets,
        word=(np.cumsum(used) - 1)[word_ids],
        words=np.ascontiguousarray(words.T),
    )
