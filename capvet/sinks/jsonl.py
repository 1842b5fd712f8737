"""JSON Lines: an object for each row."""

from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa

from capvet.folders.location import Location
from capvet.folders.owner import Folder
from capvet.sinks import records
from capvet.sinks.base import Format, Order, Written, one_file, write_shards


def write(file: Location, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    with file.create() as stream:
        for rows in tables:
            stream.write(b"".join(record + b"\n" for record in records.encoded(rows)))


def _write_folder(folder: Folder, order: Order) -> Written:
    view = order.view
    written = write_shards(folder, view.schema, view.batches(), write, "jsonl", order.shard_rows)
    return replace(written, features=records.as_written(view.schema))


FORMAT = Format("jsonl", one_file(write), _write_folder, is_table=True)
