"""The columns of a scores folder that reports read, under capvet's own names."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from capvet.folders.location import Location
from capvet.folders.shards import schema_of_shard, stream_shards
from capvet.schemas.columns.details import VERDICTS
from capvet.schemas.columns.own import own_column, own_name
from capvet.schemas.guidelines import GUIDELINES

_READ = (
    *("row_id", "id", "image", "caption", "origin_file", "origin_line", "caption_hash", "status"),
    *(f"ncam_{name}" for name in (*GUIDELINES, "mean", "min")),
    *("findings", "usefulness", "original_caption", "fixes", "page_review"),
    *("image_status", "image_kind", *VERDICTS, "problems"),
)
_BATCH_ROWS = 2**16


def own_names(schema: pa.Schema) -> dict[str, str]:
    """Those that ``schema`` has: the name of each as it is stored, and its own."""
    return {stored: name for name in _READ if (stored := own_name(schema, name))}


def own_rows(table: pa.Table) -> pa.Table:
    """Those columns alone, so that a source's ``usefulness`` is never taken for capvet's."""
    names = own_names(table.schema)
    return table.select(list(names)).rename_columns(list(names.values()))


def without_copied_verdicts(table: pa.Table) -> pa.Table:
    """With nulls for the verdicts of fixed captions, for a folder that `has_copied_verdicts`."""
    fixed = pc.greater(pc.list_value_length(own_column(table, "fixes")).fill_null(0), 0)
    for stored, name in own_names(table.schema).items():
        if name in VERDICTS:
            at = table.schema.get_field_index(stored)
            table = table.set_column(at, table.field(at), pc.if_else(fixed, None, table[at]))
    return table


def stream_rows(shards: Sequence[Location], also: Sequence[str] = ()) -> Iterator[pa.Table]:
    """The shards' rows in batches, with the columns that ``own_rows`` takes and with ``also``."""
    for shard in shards:
        columns = dict.fromkeys([*own_names(schema_of_shard(shard)), *also])
        yield from stream_shards([shard], list(columns), _BATCH_ROWS)
