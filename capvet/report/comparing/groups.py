"""Batches of scored rows, each row with its group and its picture."""

from __future__ import annotations

import difflib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.util import hash_array

from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.folders.shards import schema_of_shard
from capvet.report.summaries.rows import (
    own_rows,
    stream_rows,
    without_copied_verdicts,
)
from capvet.report.summaries.settings import has_copied_verdicts, switched_off
from capvet.schemas.columns.details import ABSTENTIONS
from capvet.schemas.columns.own import PREFIXED_ON_CLASH, own_name
from capvet.schemas.errors import InputError
from capvet.schemas.results.score_summary import SOUND_STATUSES

_MOST_GROUPS = 5000
_NO_VALUE = "(no value)"


@dataclass(frozen=True)
class ComparedFolder:
    """A scores folder, under the shortest name that tells it from the others."""

    name: str
    location: Location
    manifest: Manifest
    #: The rules and guidelines that were not checked.
    off: set[str]

    @property
    def shards(self) -> list[Location]:
        return [self.location / name for name in self.manifest.shards]

    @classmethod
    def all(cls, locations: Sequence[Location]) -> list[ComparedFolder]:
        if twice := next((each for each in locations if locations.count(each) > 1), None):
            raise InputError(f"{twice} is given twice. Give each folder once.")
        manifests = [Manifest.load(location, "scores") for location in locations]
        names, steps = [location.name for location in locations], 1
        while len(set(names)) < len(names):
            steps += 1
            names = ["/".join(location.uri.split("/")[-steps:]) for location in locations]
        return list(map(cls, names, locations, manifests, map(switched_off, manifests)))


@dataclass(frozen=True)
class Batch:
    """Some rows of one folder, with capvet's columns under their own names."""

    folder: ComparedFolder
    rows: pa.Table
    #: For each row, the index of its group.
    groups: NDArray[np.int32]
    #: For each row, a hash that is equal for the captions of one picture.
    pictures: NDArray[np.uint64]

    @functools.cached_property
    def scored(self) -> NDArray[np.bool_]:
        return np.asarray(self.rows["ncam_mean"].is_valid())

    @functools.cached_property
    def unscored(self) -> NDArray[np.bool_]:
        """The captions that are empty, too long or not English, and so tell a listener nothing."""
        return ~np.asarray(pc.is_in(self.rows["status"], pa.array(SOUND_STATUSES)))

    @property
    def abstained(self) -> NDArray[np.bool_]:
        """The captions whose details were asked for, and could not be checked."""
        if "details_status" not in self.rows.column_names:
            return np.zeros(len(self.rows), np.bool_)
        return np.asarray(pc.is_in(self.rows["details_status"], pa.array(ABSTENTIONS)))


class Groups:
    """The folders, or the values of the column ``by`` in each, numbered as they are met."""

    def __init__(self, folders: Sequence[ComparedFolder], by: str | None) -> None:
        self.folders, self.by = folders, by
        self._numbers: dict[str, int] = {}
        for folder in folders:
            if by is None:
                self._number(folder.name)
            else:
                _check_column(folder, by)

    @property
    def names(self) -> list[str]:
        return list(self._numbers)

    def all_have(self, column: str) -> bool:
        """Whether every folder has this column of capvet's."""
        schemas = (schema_of_shard(folder.shards[0]) for folder in self.folders)
        return all(own_name(schema, column) for schema in schemas)

    def batches(self) -> Iterator[Batch]:
        for folder in self.folders:
            for stored in stream_rows(folder.shards, [self.by] if self.by else []):
                copied = has_copied_verdicts(folder.manifest)
                rows = own_rows(without_copied_verdicts(stored) if copied else stored)
                yield Batch(folder, rows, self._groups_of(stored, folder), _pictures_of(rows))

    def _groups_of(self, stored: pa.Table, folder: ComparedFolder) -> NDArray[np.int32]:
        if self.by is None:
            return np.full(len(stored), self._number(folder.name), np.int32)
        values = (
            stored[self.by].cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
        )
        prefix = f"{folder.name}: " if len(self.folders) > 1 else ""
        numbers = [self._number(prefix + (v or _NO_VALUE)) for v in values.dictionary.to_pylist()]
        return np.array(numbers, np.int32)[values.indices.to_numpy()]

    def _number(self, name: str) -> int:
        number = self._numbers.setdefault(name, len(self._numbers))
        if number == _MOST_GROUPS:
            raise InputError(
                f"The column '{self.by}' has more than {_MOST_GROUPS:,} values. "
                "As `by=`, give one that names a model, a prompt or a source."
            )
        return number


def _check_column(folder: ComparedFolder, by: str) -> None:
    schema = schema_of_shard(folder.shards[0])
    if by not in schema.names:
        lowered = {name.lower(): name for name in schema.names}
        close = difflib.get_close_matches(by.lower(), lowered, n=1)
        others = [name for name in schema.names if not name.startswith(("ncam_", "f_"))]
        if by in PREFIXED_ON_CLASH:
            remedy = "Run `capvet score` on its source again, into a new folder."
        else:
            remedy = (
                f"Did you mean '{lowered[close[0]]}'?" if close else f"It has: {', '.join(others)}."
            )
        raise InputError(f"{folder.location} has no column '{by}'. {remedy}")
    kind = schema.field(by).type
    if pa.types.is_nested(kind) or "binary" in str(kind):
        raise InputError(
            f"The column '{by}' of {folder.location} holds {kind}. "
            "As `by=`, give one of text or numbers."
        )


def _pictures_of(rows: pa.Table) -> NDArray[np.uint64]:
    """A row that names no picture shares one only with itself in another folder, as after a fix."""
    text = rows["original_caption" if "original_caption" in rows.column_names else "caption"]
    itself = pc.binary_join_element_wise("", rows["row_id"], text.fill_null(""), "\n")
    names = pc.coalesce(rows["image"], itself)
    return hash_array(names.to_numpy(), categorize=False)
