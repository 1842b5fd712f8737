"""The faults that a gate on a scores folder counts, each with the place where it can be mended."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow.compute as pc

from capvet.folders.location import Location
from capvet.folders.shards import list_shards, stream_shards
from capvet.schemas.guidelines import VIOLATION_SCORE
from capvet.schemas.own_columns import own_name

_FAILING = (pc.field("status") == "empty") | (pc.field("ncam_min") <= VIOLATION_SCORE)


@dataclass(frozen=True)
class Violation:
    """A rule that a row breaks, or its lack of a caption."""

    file: str
    line: int
    #: A rule's id, or ``missing`` for a row without a caption.
    rule: str
    hint: str


def violations_in(folder: Location) -> Iterator[Violation]:
    """Each violation of a scores folder, in the order of its rows."""
    for rows in stream_shards(list_shards(folder)):
        file, line = (own_name(rows.schema, name) for name in ("origin_file", "origin_line"))
        for row in rows.filter(_FAILING).to_pylist():
            for rule, hint in _faults(row).items():
                yield Violation(row[file], row[line], rule, hint)


def _faults(row: dict[str, Any]) -> dict[str, str]:
    if row["status"] == "empty":
        image = f"The image {row['image']}" if row["image"] else "This image"
        return {"missing": f"{image} has no caption. Describe it, or mark it as decorative."}
    return {
        finding["rule"]: finding["hint"]
        for finding in row["findings"]
        if row[f"ncam_{finding['guideline']}"] <= VIOLATION_SCORE
    }
