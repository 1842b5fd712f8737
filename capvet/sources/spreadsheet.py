"""Excel workbooks."""

import contextlib
import datetime
import itertools
import logging
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from capvet.schemas.errors import InputError
from capvet.schemas.settings import Reading
from capvet.sources import headers
from capvet.sources.memory import MemorySource
from capvet.sources.names import column_names
from capvet.sources.records import NoCaptionsError, Records, Source
from capvet.sources.streams import ByteStream
from capvet.sources.text.head import HEAD_ROWS

log = logging.getLogger("capvet")

#: The rows that are not blank, by number.
_Sheet = dict[int, list[str]]


def open_workbook(stream: ByteStream, reading: Reading) -> Source:
    """Every visible sheet that has a caption column, or else the longest sheet."""
    sheets = {title: rows for title, rows in _load(stream).items() if rows}
    if not sheets:
        raise NoCaptionsError(f"{stream.location} is empty. Give a file that holds captions.")
    tops = {title: _caption_header(rows, reading) for title, rows in sheets.items()}
    chosen = {title: top for title, top in tops.items() if top is not None}
    if not chosen:
        title = max(sheets, key=lambda title: len(sheets[title]))
        return _unnamed_source(sheets[title], reading, stream)
    if len(sheets) > 1:
        log.info("%s: reading the sheets %s.", stream.location, ", ".join(chosen))
    rows, before = [], 0
    for title, top in chosen.items():
        names, found = _records(sheets[title], top)
        extra = {column_names([*names, "sheet"])[-1]: title} if len(chosen) > 1 else {}
        rows += [(before + number, record | extra) for number, record in found]
        before += max(sheets[title])
    return MemorySource(_or_empty(rows, names))


def _head(sheet: _Sheet) -> list[list[str]]:
    return list(itertools.islice(sheet.values(), HEAD_ROWS))


def _caption_header(sheet: _Sheet, reading: Reading) -> int | None:
    """The index of a header that names a caption column."""
    if reading.header is False:
        return None
    rows = _head(sheet)
    tops = range(len(rows[:3])) if len(rows[0]) == 1 else [headers.named_header(rows, reading)]
    named = (top for top in tops if top is not None)
    return next(
        (top for top in named if "caption" in headers.roles_named(rows[top], reading)), None
    )


def _unnamed_source(sheet: _Sheet, reading: Reading, stream: ByteStream) -> Source:
    rows = _head(sheet)
    top = None if reading.header is False else headers.named_header(rows, reading)
    top = headers.guess_header(rows, reading) if top is None else top
    names, found = _records(sheet, top)
    roles = headers.guess_roles(rows, names, reading, stream.location) if top is None else {}
    return MemorySource(_or_empty(found, names), roles)


def _or_empty(rows: list[tuple[int, dict[str, str]]], names: list[str]) -> Records:
    return Records.of(rows) if rows else Records((), dict.fromkeys(names, ()))


def _records(sheet: _Sheet, top: int | None) -> tuple[list[str], list[tuple[int, dict[str, str]]]]:
    rows = list(sheet.items())
    names = column_names([""] * len(rows[0][1]) if top is None else rows[top][1])
    body = rows if top is None else rows[top + 1 :]
    return names, [(number, dict(zip(names, cells, strict=True))) for number, cells in body]


def _load(stream: ByteStream) -> dict[str, _Sheet]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            sheets = dict(_sheets(stream, computed=False))
            if any(c.startswith("=") for s in sheets.values() for row in s.values() for c in row):
                for title, computed in _sheets(stream, computed=True):
                    _fill_formulas(sheets[title], computed)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, SyntaxError) as error:
        raise InputError(
            f"{stream.location} is damaged, or is not an xlsx workbook ({error}). If it is a "
            "zip archive, unpack it; else save it as xlsx or CSV."
        ) from error
    return {title: _without_blank_columns(sheet) for title, sheet in sheets.items()}


def _sheets(stream: ByteStream, computed: bool) -> Iterator[tuple[str, _Sheet]]:
    import openpyxl

    with (
        stream.open() as file,
        contextlib.closing(
            openpyxl.load_workbook(file, read_only=True, data_only=computed)
        ) as book,
    ):
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # many writers state them wrongly
                rows = ([_text(cell) for cell in row] for row in sheet.iter_rows(values_only=True))
                yield sheet.title, {n: row for n, row in enumerate(rows, 1) if "".join(row).strip()}


def _fill_formulas(sheet: _Sheet, computed: _Sheet) -> None:
    """A formula that no spreadsheet has computed stays as it is: it may be a caption."""
    for number, values in computed.items():
        pairs = itertools.zip_longest(values, sheet[number], fillvalue="")
        sheet[number] = [value or formula for value, formula in pairs]


def _without_blank_columns(sheet: _Sheet) -> _Sheet:
    used = sorted({i for row in sheet.values() for i, cell in enumerate(row) if cell})
    return {n: [row[i] if i < len(row) else "" for i in used] for n, row in sheet.items()}


def _text(cell: Any) -> str:
    """As the cell reads in a spreadsheet, but for number formats."""
    if isinstance(cell, str):
        from openpyxl.utils.escape import unescape

        return unescape(cell)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    if hasattr(cell, "ref"):  # an array formula
        return "="
    return "" if cell is None else str(cell)
