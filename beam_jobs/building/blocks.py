"""The second stage: make a block's pairs and score them."""

import contextlib
import gc
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import pyarrow as pa

from capvet.beam_jobs.building.annotations import StoredAnnotations
from capvet.beam_jobs.building.outcome import Outcome
from capvet.beam_jobs.building.reading import SPLIT, image_key
from capvet.beam_jobs.building.rows import Rows, Scores
from capvet.beam_jobs.parcel import Parcel
from capvet.beam_jobs.regroup import Group
from capvet.folders.shards import shard_name
from capvet.negatives.block import Record
from capvet.negatives.pairing import Annotations, make_pairs
from capvet.negatives.tables import load_tables
from capvet.schemas.columns import IMAGE_STATUS_COLUMN, schema_of
from capvet.schemas.recipe import Recipe
from capvet.schemas.settings import Scoring


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """A block makes millions of small objects, which the collector would search again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@dataclass(frozen=True)
class BlockTask:
    """Some images with all their captions."""

    group: Group
    #: Of its file of rejects. The first stage has used the numbers before it.
    number: int

    @property
    def key(self) -> str:
        return self.group.key

    @property
    def size(self) -> int:
        return self.group.size

    def read(self) -> pa.Table:
        return self.group.read()

    def shards(self, rows: pa.Table) -> dict[str, pa.Table]:
        """One for each split that has rows: an empty one would stop ``datasets`` from loading."""
        parts, start = {}, 0
        for split, count in (each.values() for each in rows["split"].value_counts().to_pylist()):
            parts[shard_name(self.group.number, split)] = rows.slice(start, count)
            start += count
        return parts


@dataclass(frozen=True)
class BlockBuilder:
    """Turns a block's records into its scored pairs, sorted by split."""

    recipe: Recipe
    #: The text of the user's word table.
    words: str
    scoring: Scoring
    annotations: StoredAnnotations | None
    images_checked: bool

    @_collector_paused()
    def __call__(self, parcel: Parcel) -> Parcel:
        records = parcel.rows
        scores = Scores(records, self.scoring)
        usable, listed = _records(records, scores)
        annotations = Annotations()
        if self.annotations is not None:
            annotations = self.annotations.of({record.image for record in listed})
        pairing = make_pairs(listed, self.recipe, load_tables(self.words), annotations)

        rows = Rows(pairing.pairs, usable, records, scores)
        rejects = pa.concat_tables(scores.rejects)
        outcome = Outcome.of(rows.pairs, pairing, len(annotations.objects), len(rejects))
        return parcel.holding(self._table(rows), rejects).noting(
            rows=len(records), outcome=msgspec.to_builtins(outcome)
        )

    def _table(self, rows: Rows) -> pa.Table:
        parts = (columns for split in rows.splits for columns in rows.columns(split))
        tables = (pa.table(columns, schema=rows.schema) for columns in parts)
        table = pa.concat_tables([rows.schema.empty_table(), *tables])
        if self.images_checked:
            status = schema_of([IMAGE_STATUS_COLUMN]).field(0)
            table = table.append_column(status, pa.repeat("ok", len(table)))
        return table


def _records(records: pa.Table, scores: Scores) -> tuple[list[int], list[Record]]:
    """The rows that the scorer could score: their indices, and they as records."""
    images, captions, splits = (records[name].to_pylist() for name in ("image", "caption", SPLIT))
    rows = scores.rows_of(captions, range(len(captions)))
    statuses = scores.table["status"].to_pylist()
    listed = {
        n: Record(image_key(images[n], captions[n]), captions[n], splits[n], statuses[row] == "ok")
        for n, row in enumerate(rows)
        if row is not None
    }
    return list(listed), list(listed.values())
