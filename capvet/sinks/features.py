"""Columns' types as a dataset card states them."""

from typing import Any

import pyarrow as pa

_PICTURE = {b"feature": b"image"}
_FLOATS = {"halffloat": "float16", "float": "float32", "double": "float64"}


def picture_field(name: str) -> pa.Field:
    """A column that ``datasets`` decodes as a picture."""
    return pa.field(name, pa.binary(), metadata=_PICTURE)


def features_of(fields: pa.Schema | pa.StructType) -> list[dict[str, Any]]:
    """Of columns that hold what JSON can, or pictures."""
    return [
        {"name": field.name}
        | ({"dtype": "image"} if field.metadata == _PICTURE else _type(field.type))
        for field in fields
    ]


def _type(kind: pa.DataType) -> dict[str, Any]:
    if pa.types.is_struct(kind):
        return {"struct": features_of(kind)}
    if pa.types.is_list(kind):
        item = _type(kind.value_type)
        return {"list": item.get("struct") or item.get("dtype") or item}
    return {"dtype": _FLOATS.get(str(kind), str(kind))}
