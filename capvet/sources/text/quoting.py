"""Quoted fields in delimited text.

The ``csv`` module lets one stray quote swallow every line up to the next. Here a record spans
lines only if it is well formed and those lines do not look like records themselves.
"""

import csv
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from capvet.sources.decoding import glimpse
from capvet.sources.names import is_image, is_key
from capvet.sources.records import MAX_RECORD_BYTES
from capvet.sources.text.framing import Frames, Lines

MAX_RECORD_LINES = 10_000

Quotes = Literal["all", "needed", "none"]

_DOUBLED = r'[^"]*+(?:""[^"]*+)*+'
_BACKSLASHED = r'[^"\\]*+(?:\\.[^"\\]*+)*+'
_NEEDS_QUOTES = re.compile('[",|\t\r\n]')


@dataclass(frozen=True)
class Dialect:
    """How a table's cells are written."""

    #: Empty for a table of one column.
    delimiter: str
    newline: bytes = b"\n"
    #: Which quotes around a cell are the file's and not the text's. Many TSVs never quote.
    quotes: Quotes = "all"
    #: Whether spaces follow each delimiter.
    padded: bool = False

    @property
    def must_quote(self) -> bool:
        """Prose seldom holds a tab or a pipe, so files that use those often quote nothing."""
        return self.delimiter not in ("\t", "|")

    def split(self, record: str) -> tuple[list[str], bool]:
        """The cells, and whether each opening quote was closed. Others are kept as text."""
        if '"' not in record or self.quotes == "none":
            cells = record.split(self.delimiter) if self.delimiter else [record]
            return [cell.lstrip(" ") for cell in cells] if self.padded else cells, True
        cells, sound = [], True
        for cell in _cell_pattern(self.delimiter, self.padded).finditer(record):
            doubled, backslashed, bare, delimiter = cell.groups()
            if doubled is not None:
                plain = self.quotes == "needed" and doubled and not _NEEDS_QUOTES.search(doubled)
                cells.append(f'"{doubled}"' if plain else doubled.replace('""', '"'))
            elif backslashed is not None:  # as Spark and MySQL write them
                cells.append(re.sub(r'\\(["\\])', r"\1", backslashed))
            else:
                cells.append(bare)
                sound = sound and not (bare.startswith('"') and bare.count('"') % 2)
            if not delimiter:
                break
        return cells, sound

    def split_all(self, records: list[str]) -> list[list[str]] | None:
        """As ``split`` would, and several times quicker; None if any record is irregular."""
        if not self.delimiter or self.padded:
            return None
        if self.quotes == "none" or not any('"' in record for record in records):
            return [record.split(self.delimiter) for record in records]
        if self.quotes == "needed":
            return None
        try:
            rows = list(csv.reader(records, delimiter=self.delimiter, strict=True))
        except csv.Error:
            return None
        spaced_quote = re.search('\0 +"', "\0" + "\0".join(itertools.chain.from_iterable(rows)))
        return None if spaced_quote or len(rows) != len(records) else rows

    def __call__(self, chunks: Iterable[bytes], at: int, line: int) -> Iterator[Frames]:
        """Frame records, each of which may span lines."""
        held: list[bytes] = []
        last = Frames((), [], at, line)
        for last in Lines(self.newline)(chunks, at, line):
            lines = held + last.records
            frames, held = self._join(lines, last, final=last.broken is not None)
            yield frames
        if held:
            yield self._join(held, last, final=True)[0]

    def _join(self, lines: list[bytes], upto: Frames, final: bool) -> tuple[Frames, list[bytes]]:
        """The records among ``lines``, and the last lines if their quote may yet be closed."""
        first = upto.next_line - len(lines)
        odd = [i for i, line in enumerate(lines) if line.count(b'"') % 2]
        numbers: list[int] = []
        records: list[bytes] = []
        done, stop = 0, len(lines)
        for opens, closes in zip(odd, [*odd[1:], None], strict=False):
            if opens < done or self.quotes == "none":
                continue
            if closes is None:
                stop = opens if not final and _fits(lines[opens:]) else stop
            elif self._is_one_record(span := lines[opens : closes + 1]):
                numbers += range(first + done, first + opens + 1)
                records += [*lines[done:opens], self.newline.join(span)]
                done = closes + 1
        numbers += range(first + done, first + stop)
        held = lines[stop:]
        end = upto.end - sum(len(line) + 1 for line in held)
        return Frames(numbers, records + lines[done:stop], end, first + stop, upto.broken), held

    def _is_one_record(self, span: Sequence[bytes]) -> bool:
        if not _fits(span):
            return False
        lines = [glimpse(line).removesuffix("\r") for line in span]
        cells = _cell_pattern(self.delimiter, self.padded).findall("\n".join(lines))
        if any("\n" in bare for _, _, bare, _ in cells):
            return False
        return not self._look_like_records([line for line in lines if line])

    def _look_like_records(self, lines: Sequence[str]) -> bool:
        if not self.delimiter or not all(self.delimiter in line for line in lines):
            return False
        rows = [line.split(self.delimiter) for line in lines]
        if not self.must_quote and len({len(row) for row in rows}) == 1:
            # A sound record whose middle cell has a line break splits evenly too.
            return not (rows[0][-1].startswith('"') and rows[-1][0].endswith('"'))
        edges = zip(*((row[0], row[-1]) for row in rows), strict=True)
        return any(all(is_key(cell) or is_image(cell.strip()) for cell in edge) for edge in edges)


def _fits(lines: Sequence[bytes]) -> bool:
    return len(lines) <= MAX_RECORD_LINES and sum(map(len, lines)) <= MAX_RECORD_BYTES


@functools.cache
def _cell_pattern(delimiter: str, padded: bool) -> re.Pattern[str]:
    mark = re.escape(delimiter)
    bare, end = (f"[^{mark}]*+", rf"{mark}|\Z") if delimiter else (".*+", r"\Z")
    quoted = f' *+"(?:({_DOUBLED})"|({_BACKSLASHED})") *+'
    return re.compile(f"(?:{quoted}|{' *+' * padded}({bare}))({end})", re.DOTALL)
