"""Parsing the records of CSV, TSV and their kin."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from capvet.sources.records import Records, Reject
from capvet.sources.text.quoting import Dialect

_NUMBER_THEN_TEXT = re.compile(r" *(\d+)\s+(\S.*)", re.DOTALL)


@dataclass(frozen=True)
class TableParser:
    """Splits records into cells. It mends only the faults that have one reading."""

    dialect: Dialect
    names: tuple[str, ...]
    header: tuple[str, ...] = ()
    #: The one column of prose in a file that quotes nothing. A stray ", " belongs to it.
    loose_prose: int | None = None
    #: The last two columns are a number and prose, so a lost delimiter can be put back.
    numbered_prose: bool = False
    #: The column of Flickr8k's ``image#number``, from which an ``image`` column is made.
    tokens: str | None = None

    def __call__(self, lines: Sequence[int], texts: list[str]) -> Records:
        rejects: list[Reject] = []
        if (rows := self._at_once(texts)) is None:
            lines, rows, rejects = self._one_by_one(lines, texts)
        columns = dict(zip(self.names, zip(*rows, strict=True), strict=False))
        if self.tokens and rows:
            columns["image"] = tuple(token.rpartition("#")[0] for token in columns[self.tokens])
        return Records(lines, columns, rejects)

    @property
    def _blank(self) -> str:
        """What a row of no values is made of. In one column, ``""`` is an empty caption."""
        return self.dialect.delimiter + " \t\x1a" + '"' * (len(self.names) > 1)

    def _at_once(self, texts: list[str]) -> list[list[str]] | None:
        if len(self.names) == 1 or not all(map(str.strip, texts, itertools.repeat(self._blank))):
            return None
        rows = self.dialect.split_all(texts)
        regular = rows and set(map(len, rows)) == {len(self.names)}
        return rows if rows and regular and list(self.header) not in rows else None

    def _one_by_one(
        self, lines: Sequence[int], texts: list[str]
    ) -> tuple[list[int], list[list[str]], list[Reject]]:
        kept, rows, rejects = [], [], []
        width, header, blank = len(self.names), list(self.header), self._blank
        for line, text in zip(lines, texts, strict=True):
            if not text.strip(blank) or text == "```":
                continue
            cells, sound = self.dialect.split(text)
            if len(cells) != width:
                cells = self._mended(cells)
            if not sound and self.dialect.must_quote:
                rejects.append(Reject.of(line, "a quote is never closed", text))
            elif len(cells) != width:
                reason = f"{len(cells)} field{'s' * (len(cells) > 1)} where {width} are expected"
                rejects.append(Reject.of(line, reason, text))
            elif cells == header and width > 1:
                rejects.append(Reject.of(line, "repeats the header", text))
            else:
                kept.append(line)
                rows.append(cells)
        return kept, rows, rejects

    def _mended(self, cells: list[str]) -> list[str]:
        width = len(self.names)
        if len(cells) < width:
            lost = len(cells) == width - 1 and self.numbered_prose
            found = _NUMBER_THEN_TEXT.fullmatch(cells[-1]) if lost else None
            return [*cells[:-1], *found.groups()] if found else cells
        if not "".join(cells[width:]).strip():
            return cells[:width]
        if (start := self.loose_prose) is not None:
            stop = start + 1 + len(cells) - width
            if all(cell.startswith(" ") for cell in cells[start + 1 : stop]):
                prose = self.dialect.delimiter.join(cells[start:stop])
                return [*cells[:start], prose, *cells[stop:]]
        return cells
