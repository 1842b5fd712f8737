"""Parsing the records of CSV, TSV and their kin."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from capvet.sources.quoting import Dialect
from capvet.sources.records import Records, Reject

_NUMBER_THEN_TEXT = re.compile(r" *(\d+)\s+(\S.*)", re.DOTALL)


@dataclass(frozen=True)
class TableParser:
    """Splits records into cells. It mends only the faults that have one reading."""

    dialect: Dialect
    names: tuple[str, ...]
    header: tuple[str, ...] = ()
    #: The last column is prose in a file that quotes nothing, so ", " is part of it.
    loose_prose: bool = False
    #: The last two columns are a number and prose, so a lost delimiter can be put back.
    numbered_prose: bool = False

    def __call__(self, lines: Sequence[int], texts: list[str]) -> Records:
        kept, rows, rejects = [], [], []
        split, width, header = self.dialect.split, len(self.names), list(self.header)
        blank = self.dialect.delimiter + " \t\x1a" + '"' * (width > 1)
        for line, text in zip(lines, texts, strict=True):
            if not text.strip(blank):
                continue
            cells, sound = split(text)
            if len(cells) != width:
                cells = self._mended(cells)
            if not sound and self.dialect.delimiter != "\t":
                rejects.append(Reject.of(line, "a quote is never closed", text))
            elif len(cells) != width:
                reason = f"{len(cells)} field{'s' * (len(cells) > 1)} where {width} are expected"
                rejects.append(Reject.of(line, reason, text))
            elif cells == header and width > 1:
                rejects.append(Reject.of(line, "repeats the header", text))
            else:
                kept.append(line)
                rows.append(cells)
        return Records(kept, dict(zip(self.names, zip(*rows, strict=True), strict=False)), rejects)

    def _mended(self, cells: list[str]) -> list[str]:
        width = len(self.names)
        if len(cells) < width:
            lost = len(cells) == width - 1 and self.numbered_prose
            found = _NUMBER_THEN_TEXT.fullmatch(cells[-1]) if lost else None
            return [*cells[:-1], *found.groups()] if found else cells
        surplus = cells[width:]
        if not "".join(surplus).strip():
            return cells[:width]
        if self.loose_prose and all(cell.startswith(" ") for cell in surplus):
            return [*cells[: width - 1], self.dialect.delimiter.join(cells[width - 1 :])]
        return cells
