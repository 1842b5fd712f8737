"""Clashes between the name of a source's column and one of capvet's.

There are two rules, and a new column takes the second:

1. A column of format version 1 keeps its name, and the source's becomes ``source_<name>``.
2. A column in `PREFIXED_ON_CLASH` becomes ``capvet_<name>``, and the source's keeps its name, so
   that a new column never renames one that users already read. The field's metadata holds the
   bare name, so that a source's ``usefulness`` is never taken for ours.
"""

from collections.abc import Collection, Iterable

import pyarrow as pa

#: The columns that capvet has added since format version 1.
PREFIXED_ON_CLASH = (
    "usefulness",
    "origin_file",
    "origin_line",
    "image_role",
    "page_placement",
    "page_source",
    "page_review",
    "match_details",
    "match_claims",
    "details_status",
    "original_caption",
    "fixes",
    "problems",
    "image_kind",
    "image_width",
    "image_height",
    "image_hash",
    "image_fingerprint",
    "image_group",
    "duplicate_of",
)

_KEY = b"capvet"


def own_field(field: pa.Field, taken: Collection[str]) -> pa.Field:
    """One of capvet's fields as it is stored beside the columns ``taken``."""
    if field.name not in PREFIXED_ON_CLASH:
        return field
    name = field.name
    while name in taken:
        name = f"capvet_{name}"
    return field.with_name(name).with_metadata({_KEY: field.name})


def is_own_field(field: pa.Field) -> bool:
    """Whether a stored field is one of the `PREFIXED_ON_CLASH` columns, and not a source's."""
    return _KEY in (field.metadata or {})


def unprefixed(field: pa.Field) -> pa.Field:
    """A stored field under the name that it has when nothing is in its way."""
    return field.with_name(field.metadata[_KEY].decode()) if is_own_field(field) else field


def own_name(schema: pa.Schema, name: str) -> str | None:
    """The name under which ``schema`` has capvet's column ``name``, if it has it."""
    if name not in PREFIXED_ON_CLASH:
        return name if name in schema.names else None
    return next((f.name for f in schema if (f.metadata or {}).get(_KEY) == name.encode()), None)


def own_key(keys: Collection[str], name: str) -> str:
    """The key of capvet's column ``name`` in a dict, which has no metadata to tell it by."""
    while f"capvet_{name}" in keys:
        name = f"capvet_{name}"
    return name


def own_column(rows: pa.Table, name: str) -> pa.ChunkedArray | None:
    """capvet's column ``name``, if ``rows`` have it."""
    stored = own_name(rows.schema, name)
    return None if stored is None else rows[stored]


def extended(schema: pa.Schema, ours: pa.Schema) -> pa.Schema:
    """``schema`` followed by some of capvet's columns."""
    return pa.schema([*schema, *(own_field(field, schema.names) for field in ours)])


def joined(rows: pa.Table, ours: pa.Table) -> pa.Table:
    """``rows`` with some of capvet's columns appended."""
    return pa.table([*rows.columns, *ours.columns], schema=extended(rows.schema, ours.schema))


def own_columns(rows: pa.Table, names: Iterable[str]) -> pa.Table:
    """Some of capvet's columns under their bare names. One that ``rows`` lack is all null."""
    found = {name: own_column(rows, name) for name in names}
    return pa.table({n: pa.nulls(len(rows)) if c is None else c for n, c in found.items()})


def stored_names(schema: pa.Schema, names: Iterable[str]) -> list[str]:
    """The names under which ``schema`` has those of capvet's columns that it has."""
    return [stored for name in names if (stored := own_name(schema, name))]


def with_columns(rows: pa.Table, ours: pa.Table) -> pa.Table:
    """``rows`` with some of capvet's columns, each in its old place or else at the end."""
    added = []
    for field, column in zip(ours.schema, ours.columns, strict=True):
        if (stored := own_name(rows.schema, field.name)) is None:
            added.append(field.name)
        else:
            at = rows.schema.get_field_index(stored)
            rows = rows.set_column(at, rows.field(at).with_type(field.type), column)
    return joined(rows, ours.select(added))
