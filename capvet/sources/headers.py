"""Where a table's header is, and what the columns are when it has none."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean

from capvet.folders.location import Location
from capvet.schemas.errors import InputError
from capvet.schemas.settings import Reading
from capvet.sources.names import (
    SYNONYMS,
    candidates,
    given_columns,
    is_image,
    is_key,
    is_token,
    look_up,
)
from capvet.sources.records import NoCaptionsError

#: A table's first rows that are not blank.
Rows = Sequence[Sequence[str]]

_MAX_TITLE_ROWS = 20
_NUMBER = re.compile(r"[-+]?[\d.,]+")


def mostly(test: Callable[[str], object], cells: Sequence[str]) -> bool:
    """Whether four in five of ``cells`` pass, which leaves room for broken records."""
    return bool(cells) and sum(bool(test(cell)) for cell in cells) >= 0.8 * len(cells)


def usual_width(rows: Rows) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def columns_of(rows: Rows, width: int) -> list[list[str]]:
    """The cells of each column that are not blank, in the rows that have ``width`` cells."""
    full = [row for row in rows if len(row) == width]
    return [[cell for row in full if (cell := row[i].strip())] for i in range(width)]


def named_header(rows: Rows, reading: Reading) -> int | None:
    """The index of a header of several columns that is known by its names, under any titles."""
    scores = {}
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        cells = [cell.strip() for cell in row if cell.strip()]
        if any(map(is_image, cells)) and len(cells) > 1:
            break  # the data has begun
        roles = roles_named(cells, reading)
        below = [len(other) >= len(row) for other in rows[index + 1 :]]
        fits = sum(below) >= 0.6 * len(below)
        if index == 0:
            prose = any(cell.startswith(" ") and not _is_heading(cell) for cell in row)
            known = len(roles) > 1 or ("caption" in roles and fits and not prose)
        else:
            known = fits and (
                len(roles) > 1 or ("caption" in roles and all(map(_is_heading, cells)))
            )
        if len(row) > 1 and known:
            scores[index] = (len(roles), len(cells))
    return max(scores, key=lambda index: scores[index], default=None)


def roles_named(cells: Sequence[str], reading: Reading) -> set[str]:
    """The roles for which one of ``cells`` is a name."""
    given = given_columns(reading)
    return {
        role
        for role in SYNONYMS
        if candidates(role, cells) or (role in given and look_up(given[role], cells))
    }


def guess_header(rows: Rows, reading: Reading) -> int | None:
    """The index of the header of a table that has no names that we know, if it has one."""
    if reading.header is False:
        return None
    found = _unknown_header(rows) if usual_width(rows) > 1 else None
    return 0 if found is None and reading.header else found


def _unknown_header(rows: Rows) -> int | None:
    """A header is unlike the rows below it."""
    width = usual_width(rows)
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        cells = [cell.strip() for cell in row if cell.strip()]
        if len(row) != width or len(cells) <= width / 2 < width - 1:
            continue
        keys = [mostly(is_key, column) for column in columns_of(rows[index + 1 :], width)]
        if any(keys) and not any(map(is_key, cells)) and len(cells) == width:
            return index
        if not all(_is_heading(cell, words=3) for cell in cells):
            return None
        unlike = any(key and not is_key(cell.strip()) for cell, key in zip(row, keys, strict=True))
        return index if unlike or all(" " not in cell for cell in cells) else None
    return None


def mean_words(cells: Sequence[str]) -> float:
    return fmean(len(cell.split()) for cell in cells) if cells else 0


def guess_roles(
    rows: Rows, names: Sequence[str], reading: Reading, location: Location
) -> dict[str, str]:
    """The roles in a table without a header, from what its columns hold."""
    given = {role: look_up(name, names) for role, name in given_columns(reading).items()}
    columns = dict(zip(names, columns_of(rows, len(names)), strict=True))
    columns = {name: cells for name, cells in columns.items() if name not in given.values()}
    images = [name for name, cells in columns.items() if mostly(is_image, cells)]
    roles = {"image": images[0]} if images and "image" not in given else {}
    if tokens := [name for name, cells in columns.items() if mostly(is_token, cells)]:
        roles["id"] = tokens[0]
    if "caption" in given:
        return roles
    words = {n: mean_words(c) for n, c in columns.items() if c and not mostly(is_key, c)}
    ranked = sorted(words, key=lambda name: -words[name])
    if not ranked and len(names) > 1:
        raise NoCaptionsError(
            f"{location} has no header and no column of text. "
            "Give the captions' column by number, as in --caption-column 2."
        )
    if len(ranked) > 1 and words[ranked[1]] > max(words[ranked[0]] / 3, 2):
        raise InputError(
            f"{location} has no header, and {ranked[0]} and {ranked[1]} both hold text. "
            f"Name one with --caption-column, as in --caption-column {ranked[0]}."
        )
    return roles | {"caption": (ranked or names)[0]}


def _is_heading(cell: str, words: int = 6) -> bool:
    ends_like_prose = " " in cell and cell.endswith((".", "!"))
    return not (
        len(cell.split()) > words or ends_like_prose or _NUMBER.fullmatch(cell) or is_image(cell)
    )
