"""Finding where records start and end, without parsing them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from capvet.sources.records import MAX_RECORD_BYTES, Reject
from capvet.sources.streams import DamagedError


class Frames(NamedTuple):
    """Whole records, and the place after them, from which reading can start afresh."""

    lines: Sequence[int]
    records: list[bytes]
    end: int
    next_line: int
    #: What follows ``end``, if the file breaks off there.
    broken: Reject | None = None


#: Takes chunks of bytes, their offset in the file and the number of their first record.
Framing = Callable[[Iterable[bytes], int, int], Iterator[Frames]]


class Unfinished:
    """The record in which a chunk ends. No more of it is held than shows that it is too large."""

    def __init__(self) -> None:
        self._held = bytearray()

    def __bytes__(self) -> bytes:
        return bytes(self._held)

    def complete(self, pieces: list[bytes]) -> list[bytes]:
        """The whole records, given the next chunk cut at the end of each."""
        if len(self._held) <= MAX_RECORD_BYTES:
            self._held += pieces[0]
        if len(pieces) == 1:
            return []
        records, self._held = [bytes(self), *pieces[1:-1]], bytearray(pieces[-1])
        return records


@dataclass(frozen=True)
class Lines:
    """A record a line. A line keeps the CR of a CRLF, for a quoted field may need it."""

    newline: bytes = b"\n"

    def __call__(self, chunks: Iterable[bytes], at: int, line: int) -> Iterator[Frames]:
        unfinished, end = Unfinished(), at
        try:
            for chunk in chunks:
                at += len(chunk)
                pieces = chunk.split(self.newline)
                if found := unfinished.complete(pieces):
                    end, after = at - len(pieces[-1]), line + len(found)
                    yield Frames(range(line, after), found, end, after)
                    line = after
        except DamagedError as error:
            yield Frames((), [], end, line, Reject.of(line, str(error), bytes(unfinished)))
        else:
            if last := bytes(unfinished):
                yield Frames((line,), [last], at, line + 1)
