"""Writing rows as Parquet, CSV or JSON Lines."""

import codecs
import contextlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from capvet.folders.location import Location
from capvet.folders.shards import shard_writer

Write = Callable[[pa.Table], object]

#: The rows of a Parquet row group, but for the last.
_GROUP_ROWS = 32_768
_PROSE_COLUMNS = ("caption", "source_caption", "context")

# What a spreadsheet would run, and what it would turn into a number, a date or a truth value.
_FORMULA = r"^(?:[\t\r\n]|[\s\pZ]*[-=+@＝＋－＠])"
_NUMBER = r"^[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?$"
_MONTH = (
    "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?"
)
_VALUE = (
    rf"(?i)^\s*(?:true|false|#[a-z/0]+[!?]?|[($€£.]*(?:{_MONTH}[-/ ]?)?\d"
    rf"(?:[-+\d\s.,:/%)$€£e]|{_MONTH}|[ap]m)*)\s*$"
)


@contextlib.contextmanager
def _parquet(file: Location, schema: pa.Schema) -> Iterator[Write]:
    held: list[pa.Table] = []

    def write(rows: pa.Table) -> None:
        held.append(rows)
        if sum(map(len, held)) >= _GROUP_ROWS:
            writer.write_table(pa.concat_tables(held))
            held.clear()

    with shard_writer(file, schema) as writer:
        yield write
        if held:
            writer.write_table(pa.concat_tables(held))


@contextlib.contextmanager
def _csv(file: Location, schema: pa.Schema) -> Iterator[Write]:
    names = _as_text(pa.array(schema.names), prose=False).to_pylist()

    def cells(rows: pa.Table) -> pa.Table:
        return pa.table([_csv_column(rows[name], name) for name in schema.names], names)

    with file.create() as stream:
        stream.write(codecs.BOM_UTF8)  # without which Excel garbles every accent
        with pyarrow.csv.CSVWriter(stream, cells(schema.empty_table()).schema) as writer:
            yield lambda rows: writer.write_table(cells(rows))


def _csv_column(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
        return column
    if kind != pa.string():
        texts = [None if value is None else _json(value).decode() for value in column.to_pylist()]
        column = pa.array(texts, pa.string())
    return _as_text(column, prose=name in _PROSE_COLUMNS)


def _as_text(cells: pa.ChunkedArray, prose: bool) -> pa.ChunkedArray:
    """With an apostrophe before each cell that a spreadsheet would not leave alone."""
    formula = pc.match_substring_regex(cells, _FORMULA)
    if prose:
        risky = pc.or_(formula, pc.match_substring_regex(cells, _VALUE))
    else:
        risky = pc.and_not(formula, pc.match_substring_regex(cells, _NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)


@contextlib.contextmanager
def _jsonl(file: Location, schema: pa.Schema) -> Iterator[Write]:
    def write(rows: pa.Table) -> None:
        columns = [_shortest(column).to_pylist() for column in rows.columns]
        records = (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
        stream.write(b"".join(_json(record) + b"\n" for record in records))

    names = schema.names
    with file.create() as stream:
        yield write


def _shortest(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """0.7 as a float32 would be printed as 0.699999988079071."""
    return column.cast(pa.string()).cast(pa.float64()) if column.type == pa.float32() else column


_json = msgspec.json.Encoder(enc_hook=str).encode

#: For each format: opens a file, which appears whole when the block ends or not at all.
WRITERS: dict[str, Callable[[Location, pa.Schema], AbstractContextManager[Write]]] = {
    "parquet": _parquet,
    "csv": _csv,
    "jsonl": _jsonl,
}
