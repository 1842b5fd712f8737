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


def capped(start: bytes, more: bytes) -> bytes:
    """A growing record, of which no more is held than shows that it is too large."""
    return start if len(start) > MAX_RECORD_BYTES else start + more


@dataclass(frozen=True)
class Lines:
    """A record a line. A line keeps the CR of a CRLF, for a quoted field may need it."""

    newline: bytes = b"\n"

    def __call__(self, chunks: Iterable[bytes], at: int, line: int) -> Iterator[Frames]:
        rest, end = b"", at
        try:
            for chunk in chunks:
                at += len(chunk)
                found = chunk.split(self.newline)
                found[0] = capped(rest, found[0])
                rest = found.pop()
                if found:
                    end, after = at - len(rest), line + len(found)
                    yield Frames(range(line, after), found, end, after)
                    line = after
        except DamagedError as error:
            yield Frames((), [], end, line, Reject.of(line, str(error), rest))
        else:
            if rest:
                yield Frames((line,), [rest], at, line + 1)
