"""The start of a text file, from which its format is told."""

import codecs
import functools
import itertools
import re
from dataclasses import dataclass

from capvet.sources.decoding import glimpse
from capvet.sources.streams import CHUNK_BYTES, ByteStream

#: How many records are looked at.
HEAD_ROWS = 300

_SEP_LINE = re.compile(rb'"?sep=([^\r\n])"?\1*(?:\r\n|\r|\n)', re.IGNORECASE)


@dataclass(frozen=True)
class Head:
    """What follows any byte-order mark and ``sep=`` line: its offset is ``start``."""

    stream: ByteStream
    data: bytes
    start: int
    #: The number of its first line.
    first: int
    newline: bytes
    #: As a ``sep=`` line gives it.
    delimiter: str | None

    @classmethod
    def of(cls, stream: ByteStream) -> "Head":
        data = stream.head()
        start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
        unquoted = re.sub(rb'"[^"]*"', b"", data) if b"\n" in data else data
        newline = b"\r" if unquoted.count(b"\r") > 4 * unquoted.count(b"\n") else b"\n"
        if sep := _SEP_LINE.match(data, start):
            return cls(stream, data[sep.end() :], sep.end(), 2, newline, glimpse(sep[1]))
        return cls(stream, data[start:], start, 1, newline, None)

    @functools.cached_property
    def whole_lines(self) -> bytes:
        """``data`` without the line in which a long file's head ends, if it has others."""
        if len(self.data) < CHUNK_BYTES // 4:
            return self.data
        return self.data[: self.data.rfind(self.newline) + 1] or self.data

    def texts(self) -> list[str]:
        """The first lines that are not blank."""
        found = (glimpse(line).rstrip("\r") for line in self.whole_lines.split(self.newline))
        return list(itertools.islice(filter(str.strip, found), HEAD_ROWS))

    def offset_of(self, line: int) -> int:
        before = self.data.split(self.newline)[: line - self.first]
        return self.start + min(sum(len(text) + 1 for text in before), len(self.data))
