"""Labels from files, each known by its content."""

from collections.abc import Sequence

from capvet.folders.manifest import Fingerprint
from capvet.labeling.annotations import read_tasks
from capvet.labeling.records import STORED_COLUMNS, Harvest, Label, Reject
from capvet.labeling.tables import read_table
from capvet.schemas.paths import StrPath
from capvet.schemas.settings import Reading
from capvet.sources import Row, open_table
from capvet.sources.inputs import Input, find_inputs


def read_files(
    paths: StrPath | Sequence[StrPath], reading: Reading
) -> tuple[Harvest, tuple[Fingerprint, ...]]:
    """All the labels in files, folders and globs."""
    inputs = [each for each in find_inputs(paths) if not each.page]
    harvest = Harvest()
    for file in inputs:
        harvest.extend(_read(file, reading))
    return harvest, tuple(file.fingerprint for file in inputs)


def _read(file: Input, reading: Reading) -> Harvest:
    table = open_table(file.location, reading)
    records = list(table.rows())
    rows = [record for record in records if isinstance(record, Row)]
    columns = set(table.columns)
    if {"data", "annotations"} <= columns:
        harvest = read_tasks(rows, file.name, {})
    elif file.location.name.endswith(".parquet") and columns >= STORED_COLUMNS:
        harvest = Harvest([Label.from_row(row.cells, row.line) for row in rows])
    else:
        harvest = read_table(file.name, table, rows, reading)
    harvest.rejects += [Reject(file.name, *bad) for bad in records if not isinstance(bad, Row)]
    harvest.rejects.sort()
    return harvest
