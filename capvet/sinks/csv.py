"""CSV, for people with a spreadsheet: nested values as JSON, and the findings in words too."""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.csv

from capvet.folders.location import Location
from capvet.folders.owner import Folder
from capvet.sinks import records
from capvet.sinks.base import Format, Order, Written, one_file, write_shards
from capvet.sinks.features import features_of
from capvet.sinks.selection import Batch
from capvet.sinks.view import View
from capvet.sources.apostrophes import PROSE_COLUMNS, guarded

#: Or pandas, and so ``datasets``, would take the captions "None" and "N/A" for missing ones.
_ONLY_BLANKS_ARE_MISSING = {"keep_default_na": False, "na_values": [""]}


def write(file: Location, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    names = guarded(pa.array(schema.names), prose=False).to_pylist()

    def cells(rows: pa.Table) -> pa.Table:
        return pa.table([_cells(rows[name], name) for name in schema.names], names)

    with file.create() as stream:
        stream.write(codecs.BOM_UTF8)  # without which Excel garbles every accent
        with pyarrow.csv.CSVWriter(stream, cells(schema.empty_table()).schema) as writer:
            for rows in tables:
                writer.write_table(cells(rows))


def _cells(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
        return column
    if kind != pa.string():
        values = records.shortest(column).to_pylist()
        texts = [None if value is None else records.to_json(value).decode() for value in values]
        column = pa.array(texts, pa.string())
    return guarded(column, prose=name in PROSE_COLUMNS)


def _write_folder(folder: Folder, order: Order) -> Written:
    schema, with_blanks = order.view.schema, set[str]()

    def batches() -> Iterator[Batch]:
        for batch in order.view.batches():
            with_blanks.update(name for name in schema.names if batch.rows[name].null_count)
            yield batch

    written = write_shards(folder, schema, batches(), write, "csv", order.shard_rows)
    types = [(field.name, _as_read(field.type, field.name in with_blanks)) for field in schema]
    # Only among the options do the types reach pandas, which would read "007" as 7.
    options = {**_ONLY_BLANKS_ARE_MISSING, "features": features_of(pa.schema(types))}
    return replace(written, options=options)


def _as_read(kind: pa.DataType, has_blanks: bool) -> pa.DataType:
    """pandas has no blanks among its integers and truth values."""
    if pa.types.is_integer(kind):
        return pa.float64() if has_blanks else kind
    is_exact = pa.types.is_floating(kind) or (pa.types.is_boolean(kind) and not has_blanks)
    return kind if is_exact else pa.string()


FORMAT = Format(
    "csv", one_file(write), _write_folder, is_table=True, by_default=View.with_findings_text
)
