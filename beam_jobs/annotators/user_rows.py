"""An annotator's columns among a user's own: in a data frame, or in the dicts of a pipeline.

Unlike a shard's columns these have no metadata, so capvet's are known by the company they keep.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, get_args

import pyarrow as pa

from capvet.beam_jobs.annotators.base import Annotator
from capvet.language.tokenizer import without_surrogates
from capvet.language.values import text_of_value
from capvet.pictures.store import Status
from capvet.schemas import columns
from capvet.schemas.columns.details import (
    DETAILS_COLUMNS,
    DETAILS_STATUS_COLUMN,
    IMAGE_KIND_COLUMN,
    MATCH_CLAIMS_COLUMN,
    MATCH_DETAILS_COLUMN,
    VERDICTS,
)
from capvet.schemas.columns.features import FEATURE_COLUMNS
from capvet.schemas.columns.fixes import FIX_COLUMNS
from capvet.schemas.columns.own import own_field, own_key
from capvet.schemas.columns.pages import PAGE_COLUMNS
from capvet.schemas.columns.problems import (
    DUPLICATE_OF_COLUMN,
    IMAGE_GROUP_COLUMN,
    PICTURE_COLUMNS,
    PROBLEMS_COLUMN,
)
from capvet.sources.columns.merging import source_names

_READ = (
    *columns.RECORD_COLUMNS,
    columns.CONTEXT_COLUMN,
    *columns.ORIGIN_COLUMNS,
    columns.IMAGE_ROLE_COLUMN,
    *PAGE_COLUMNS,
)
_SCORED = (*columns.SCORE_COLUMNS, columns.USEFULNESS_COLUMN, *FEATURE_COLUMNS)
_MATCHED = (columns.MATCH_COLUMN, columns.IMAGE_STATUS_COLUMN)
_JUDGED = (IMAGE_KIND_COLUMN, *DETAILS_COLUMNS)
_PICTURED = (columns.IMAGE_STATUS_COLUMN, *PICTURE_COLUMNS)
_COPIES = (IMAGE_GROUP_COLUMN, DUPLICATE_OF_COLUMN)
#: The columns that a scores folder can have.
DECLARED = columns.schema_of(
    (
        *(*_READ, *_SCORED, *_MATCHED, *_JUDGED, *PICTURE_COLUMNS),
        *(*_COPIES, PROBLEMS_COLUMN, *FIX_COLUMNS),
    )
)


@dataclass(frozen=True)
class UserColumns:
    """The user's names for what an annotator reads and gives."""

    #: For each column that it reads, the user's name, if the rows have it.
    inputs: dict[str, Any]
    #: A name for each column that it gives. One that the rows have already is replaced.
    outputs: list[Any]
    #: The user's columns that make way for these.
    renamed: dict[str, str]
    #: The verdicts that no longer hold for a row whose caption it changes.
    verdicts: list[str]

    @classmethod
    def of(
        cls,
        annotator: Annotator,
        row: Mapping[Any, Any],
        named: Mapping[str, Hashable | None],
        replace: bool,
    ) -> "UserColumns":
        """For rows like ``row``. ``named`` has the columns that the user chose, as the caption's.

        With ``replace``, capvet's earlier columns are replaced, and not kept as the user's own.
        """
        chosen = {name: key for name, key in named.items() if key is not None}
        own: dict[str, Any] = _own_keys(row) | chosen
        schema, replaced = annotator.schema, own if replace else {}
        theirs = [key for key in row if key not in {replaced.get(name) for name in schema.names}]
        outputs = [replaced.get(field.name, own_field(field, theirs).name) for field in schema]
        verdicts = [own[name] for name in VERDICTS if name in own]
        inputs = {name: own.get(name) for name in annotator.reads}
        return cls(inputs, outputs, source_names(theirs, outputs), verdicts)

    def read(self, values_of: Callable[[Any], Iterable[Any]], count: int) -> pa.Table:
        """The annotator's input, given the values of a column by the user's name for it."""
        return pa.table(
            {
                name: pa.nulls(count) if key is None else _array(name, key, values_of(key))
                for name, key in self.inputs.items()
            }
        )


def changed_captions(before: pa.Table, after: pa.Table) -> list[bool]:
    """For each row, whether the columns that an annotator gave hold another caption."""
    if "caption" not in after.column_names:
        return [False] * len(before)
    captions = zip(before["caption"].to_pylist(), after["caption"].to_pylist(), strict=True)
    return [old != new for old, new in captions]


def is_scored(row: Mapping[Any, Any]) -> bool:
    """Whether ``row`` has capvet's score columns."""
    return all(own_key(row, column.name) in row for column in columns.SCORE_COLUMNS)


def foreign_keys(row: Mapping[Any, Any]) -> set[str]:
    """The user's own columns in ``row`` that have the name of a validator's."""
    return {column.name for column in _JUDGED} - set(_own_keys(row).values())


def _own_keys(row: Mapping[Any, Any]) -> dict[str, Any]:
    """The key of each of capvet's columns in ``row``."""

    def has(names: Iterable[str]) -> bool:
        return all(own_key(row, name) in row for name in names)

    has_scores, is_pictured = is_scored(row), has(column.name for column in _PICTURED)
    is_matched = has(["match"]) and str(row.get("image_status")) in get_args(Status)
    groups = [
        (_READ, has(("row_id", "origin_line"))),
        ((*_SCORED, PROBLEMS_COLUMN), has_scores),
        (_PICTURED, is_pictured),
        (_COPIES, has_scores and has(column.name for column in _COPIES)),
        (FIX_COLUMNS, has_scores and has(column.name for column in FIX_COLUMNS)),
        ((*_MATCHED, MATCH_DETAILS_COLUMN, MATCH_CLAIMS_COLUMN), is_matched),
        ((IMAGE_KIND_COLUMN,), is_matched and is_pictured),
        ((DETAILS_STATUS_COLUMN,), is_matched and has(["match_details"])),
    ]
    keys = {c.name: own_key(row, c.name) for group, is_own in groups if is_own for c in group}
    return {name: key for name, key in keys.items() if key in row}


def _array(name: str, key: Hashable, values: Iterable[Any]) -> pa.Array:
    if (kind := DECLARED.field(name).type) != pa.string():
        return pa.array(list(values), kind, from_pandas=True)
    texts = [text_of_value(value, key) for value in values]
    try:
        return pa.array(texts, kind)
    except UnicodeEncodeError:  # half of a surrogate pair, which Arrow cannot hold
        return pa.array([text and without_surrogates(text) for text in texts], kind)
