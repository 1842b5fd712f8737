"""Writing the rows of a folder that pass or fail thresholds, without scoring them again."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.folders.shards import list_shards, open_shard, stream_shards
from capvet.progress import progress
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath
from capvet.sinks.destination import Destination
from capvet.sinks.selection import Thresholds, Unique, first_of_each, marked

log = logging.getLogger("capvet")

#: A spreadsheet opens at most 1,048,576 rows.
SHARD_ROWS = 1_000_000


@dataclass(frozen=True)
class ExportResult:
    """Of the rows ``read``, those that the thresholds select are written or are duplicates."""

    read: int
    written: int
    duplicates: int
    files: tuple[str, ...]


def export(
    folder: StrPath,
    out: StrPath,
    *,
    minimum: float | Mapping[str, float] | None = None,
    failing: bool = False,
    unique: Unique | None = None,
    columns: Sequence[str] | None = None,
    format: str | None = None,
    shard_rows: int = SHARD_ROWS,
    overwrite: bool = False,
) -> ExportResult:
    """Write rows of a scores, pairs or labels folder as Parquet, CSV or JSON Lines.

    ``out`` is one file if it ends in ``.parquet``, ``.csv`` or ``.jsonl``, and else a folder of
    shards. ``minimum`` is the least ``ncam_min``, or the least of several scores, as in
    ``{"mean": 0.9, "grammar": 0.8, "match": 0.5}``. ``failing`` writes the other rows instead.
    ``unique`` keeps the first row with each caption, in the ``"corpus"`` or for each ``"image"``.
    """
    source = Location.of(folder)
    manifest = Manifest.load(source, "scores", "pairs", "labels")
    destination = Destination.of(Location.of(out), format, shard_rows, overwrite)
    if f"{destination.out.uri}/".startswith(f"{source.uri}/"):
        raise InputError(f"--out is inside {source}, which would spoil it. Give another --out.")
    if isinstance(minimum, int | float):
        minimum = {"min": minimum}
    rows = _Rows(source, minimum or {}, failing, unique, columns)
    settings = {
        "from": manifest.settings,
        "minimum": rows.thresholds.minimum,
        "failing": failing,
        "unique": unique,
    }
    plan = Manifest("export", settings, manifest.inputs, manifest.scorer_version, read=rows.count)
    written, files = destination.write(rows.schema, rows.batches(), plan)
    if destination.is_file and destination.format == "csv" and written > SHARD_ROWS:
        log.warning("%s is too long for a spreadsheet. A folder as --out gives shards.", files[0])
    return ExportResult(rows.count, written, rows.selected - written, tuple(map(str, files)))


class _Rows:
    """The chosen rows and columns of a folder."""

    def __init__(
        self,
        folder: Location,
        minimum: Mapping[str, float],
        failing: bool,
        unique: Unique | None,
        columns: Sequence[str] | None,
    ) -> None:
        self._shards, self._unique = list_shards(folder), unique
        self.count = self.selected = 0
        stored = pa.schema([])
        for shard in self._shards:
            with open_shard(shard) as file:
                stored, self.count = file.schema_arrow, self.count + file.metadata.num_rows
        self.thresholds = Thresholds.of(minimum, failing, stored)
        names = list(dict.fromkeys(["row_id", *(columns or stored.names)]))
        if unknown := [name for name in names if name not in stored.names]:
            raise InputError(f"{folder} has no column {unknown[0]}. Leave it out of --columns.")
        if unique not in (None, "corpus", "image"):
            raise InputError(f"unique is {unique!r}. Give 'corpus' or 'image'.")
        if unique and "caption_hash" not in stored.names:
            raise InputError(f"{folder} has no caption_hash to compare. Leave out --unique.")
        self.schema = pa.schema([stored.field(name) for name in names])

    def batches(self) -> Iterator[tuple[str, pa.Table]]:
        """Each with the prefix of its shard's name, which for pairs is the split."""
        firsts, start = None, 0
        if self._unique:
            firsts = first_of_each(self._shards, self.count, self.thresholds, self._unique)
        needed = list(dict.fromkeys([*self.schema.names, *self.thresholds.minimum]))
        with progress("Exporting", "rows") as update:
            for shard in self._shards:
                for rows in stream_shards([shard], needed):
                    mask = self.thresholds.select(rows)
                    self.selected += int(mask.sum())
                    mask = mask if firsts is None else marked(firsts, start, len(rows))
                    start += len(rows)
                    yield shard.name.partition("-")[0], rows.select(self.schema.names).filter(mask)
                    update(start / self.count, start)
