"""A user's elements as rows, and capvet's columns joined to them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from capvet.schemas.errors import InputError
from capvet.schemas.own_columns import own_field

Row = dict[str, Any]


def as_row(element: Any, transform: str, **columns: str | None) -> Row:
    """A dict, named tuple or ``beam.Row`` as a dict. It must have the fields ``columns``."""
    row = element._asdict() if hasattr(element, "_asdict") else element
    for argument, name in columns.items():
        if name is not None and (not isinstance(row, Mapping) or name not in row):
            raise InputError(
                f"{transform} got {repr(element)[:100]}, which has no field '{name}'. "
                f"Name the field with {argument}."
            )
    if not isinstance(row, Mapping):
        raise InputError(f"{transform} got {repr(element)[:100]}. Give it dicts or named tuples.")
    return dict(row)


def with_columns(rows: Sequence[Row], ours: pa.Table) -> Iterator[Row]:
    """Each row with its row of ``ours``, under the names that ``schema_with`` gives."""
    names: dict[tuple[str, ...], list[str]] = {}
    for row, added in zip(rows, ours.to_pylist(), strict=True):
        if (taken := tuple(row)) not in names:
            names[taken] = [own_field(field, taken).name for field in ours.schema]
        yield row | dict(zip(names[taken], added.values(), strict=True))


def schema_with(rows: pa.Schema, ours: pa.Schema) -> pa.Schema:
    """The schema of what ``with_columns`` gives."""
    added = [own_field(field, rows.names) for field in ours]
    replaced = {field.name for field in added}
    return pa.schema([*(field for field in rows if field.name not in replaced), *added])
