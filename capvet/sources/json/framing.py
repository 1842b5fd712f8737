"""Finding the members of a JSON array or object of any size, without parsing them.

A streaming parser could not say at which byte a member starts, so workers could not share a
file, and it would stop at the first bad one. This follows only quotes, brackets and commas.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from capvet.sources.records import Reject
from capvet.sources.streams import DamagedError
from capvet.sources.text.framing import Frames, Unfinished

_QUOTE, _OPEN, _CLOSE, _COMMA, _NEWLINE = 1, 2, 3, 4, 5
_KINDS = {
    '"': _QUOTE,
    "[": _OPEN,
    "{": _OPEN,
    "]": _CLOSE,
    "}": _CLOSE,
    ",": _COMMA,
    "\n": _NEWLINE,
}
_TABLE = bytes(_KINDS.get(chr(byte), 0) for byte in range(256))
_STEPS = np.array([0, 0, 1, -1, 0, 0], np.int8)

FOLLOWED = "more text follows the end of the JSON"
UNFINISHED = "the JSON is cut short, or a quote or bracket is never closed"

_Numbers = npt.NDArray[np.integer]


@dataclass
class _Scanner:
    """Keeps its place from one chunk to the next."""

    depth: int = 0
    in_string: bool = False
    escaping: bool = False

    def marks(self, chunk: bytes) -> tuple[_Numbers, _Numbers, _Numbers]:
        """Of each bracket and comma outside strings: its place, its kind and the depth after it."""
        if self.escaping:
            chunk = b"_" + chunk[1:]
        if b"\\" in chunk:
            chunk = chunk.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        self.escaping = chunk.endswith(b"\\")
        kinds = np.frombuffer(chunk.translate(_TABLE), np.uint8)
        places = np.flatnonzero(kinds != 0)
        kinds = kinds[places]
        quotes = kinds == _QUOTE
        inside = np.logical_xor.accumulate(quotes) ^ self.in_string
        if (inside & (breaks := kinds == _NEWLINE)).any():
            # No string spans lines, so in indented JSON a stray quote spoils only its record.
            inside ^= np.append(False, inside[breaks])[np.cumsum(breaks)]
        self.in_string = bool(inside[-1]) if len(inside) else self.in_string
        outside = np.flatnonzero(~(inside | quotes | breaks))
        places, kinds = places[outside], kinds[outside]
        depths = np.cumsum(_STEPS[kinds]) + self.depth
        self.depth = int(depths[-1]) if len(depths) else self.depth
        return places, kinds, depths


def depth_of(text: str) -> int:
    """How deeply a JSON text nests."""
    return int(_Scanner().marks(text.encode())[2].max(initial=0))


@dataclass(frozen=True)
class Members:
    """Frames what lies between a container's commas, from just after its opening bracket."""

    #: Objects follow one another with no container, as ``jq`` prints them.
    loose: bool = False
    #: Nothing may follow the container.
    alone: bool = False

    def __call__(self, chunks: Iterable[bytes], at: int, line: int) -> Iterator[Frames]:
        return (frames for frames, _ in self.with_starts(chunks, at, line))

    def with_starts(
        self, chunks: Iterable[bytes], at: int, line: int
    ) -> Iterator[tuple[Frames, list[int]]]:
        """The frames, and the offset of each record."""
        scanner, unfinished, chunks = _Scanner(), Unfinished(), iter(chunks)
        end, closed = at, False
        try:
            while not closed and (chunk := next(chunks, None)) is not None:
                cuts, closed = self._cuts(scanner, chunk)
                starts = np.append(0, cuts + 1)
                stops = [*(cuts + self.loose).tolist(), len(chunk)]
                pieces = [chunk[a:b] for a, b in zip(starts.tolist(), stops, strict=True)]
                if found := unfinished.complete(pieces):
                    offsets = np.append(end, at + starts[1:-1])
                    end, after = at + int(starts[-1]), line + len(found)
                    yield Frames(range(line, after), found, end, after), offsets.tolist()
                    line = after
                at += len(chunk)
            if closed and not self.alone:
                return
            rest = bytes(unfinished) + next(chunks, b"")
        except DamagedError as error:
            fault, rest = str(error), bytes(unfinished)
        else:
            if (closed or self.loose) and not rest.strip(b"`; \t\r\n\0\x1a"):
                return
            fault = FOLLOWED if closed else UNFINISHED
        yield Frames((), [], end, line, Reject.of(line, fault, rest)), []

    def _cuts(self, scanner: _Scanner, chunk: bytes) -> tuple[_Numbers, bool]:
        """Where members end in ``chunk``, and whether the last of them ends the container."""
        places, kinds, depths = scanner.marks(chunk)
        ends = (depths == 0) & (kinds == (_CLOSE if self.loose else _COMMA))
        if not len(beyond := np.flatnonzero(depths < 0)):
            return places[ends], False
        last = beyond[0]
        return np.append(places[:last][ends[:last]], places[last]), True
