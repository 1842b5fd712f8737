"""Printing for people and for programs. Users' text stays text."""

import dataclasses
import io
import json
import re
import sys
from collections.abc import Iterable, Sequence

from capvet.cli.flags import with_flags
from capvet.schemas.columns.details import DETAILS_STATUSES, SERVED_MODEL_CAN

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[-+]?[\d.,]+%?|-|")


def set_encodings() -> None:
    """Write files and pipes in UTF-8, whatever the locale. A terminal shows what it can."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def printable(text: str) -> str:
    """``text`` on one line and of the same length, with nothing that a terminal would obey."""
    return _CONTROL.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns, those of numbers to the right."""
    body = [[printable(str(cell)) for cell in row] for row in rows]
    lines = [list(header), *body]
    widths = [max(len(line[i]) for line in lines) for i in range(len(header))]
    numeric = [all(_NUMBER.fullmatch(row[i]) for row in body) for i in range(len(header))]
    for line in lines:
        cells = zip(line, widths, numeric, strict=True)
        print("  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in cells).rstrip())


def unsupported(kinds: Iterable[str]) -> str:
    """Why the details of such pictures are not checked, and what would check them."""
    reason = DETAILS_STATUSES["unsupported_kind"].removesuffix(".")
    return with_flags(f"{reason} ({', '.join(kinds)}). {SERVED_MODEL_CAN}")


def print_json(value: object) -> None:
    """Print a dataclass or plain data as JSON."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = dataclasses.asdict(value)
    print(json.dumps(value, indent=2, allow_nan=False))
