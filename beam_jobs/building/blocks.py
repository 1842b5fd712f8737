"""The second stage: make a block's rows, score them, and commit a shard for each split."""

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
from capvet.beam_jobs.building.spools import Slice
from capvet.folders.location import Location
from capvet.folders.manifest import REJECTS
from capvet.folders.shards import shard_name, shard_writer, write_shard
from capvet.folders.workspace import Receipt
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
class BlockBuilder:
    """The work of the second stage."""

    out: Location
    recipe: Recipe
    #: The text of the user's word table.
    words: str
    scoring: Scoring
    annotations: StoredAnnotations | None
    images_checked: bool
    #: The number of the first rejects file that is this stage's to write.
    first_rejects: int

    @_collector_paused()
    def __call__(self, block: Slice) -> Receipt:
        records = block.read()
        scores = Scores(records, self.scoring)
        usable, listed = _records(records, scores)
        annotations = Annotations()
        if self.annotations is not None:
            annotations = self.annotations.of({record.image for record in listed})
        pairing = make_pairs(listed, self.recipe, load_tables(self.words), annotations)

        rows = Rows(pairing.pairs, usable, records, scores)
        rejects = pa.concat_tables(scores.rejects)
        files = [self._commit(split, block.number, rows) for split in rows.splits]
        if len(rejects):
            files.append(f"{REJECTS}/{shard_name(self.first_rejects + block.number)}")
            write_shard(self.out / files[-1], rejects)
        outcome = Outcome.of(rows.pairs, pairing, len(annotations.objects), len(rejects))
        return {"rows": len(records), "files": files, "outcome": msgspec.to_builtins(outcome)}

    def _commit(self, split: str, number: int, rows: Rows) -> str:
        schema, name = rows.schema, shard_name(number, split)
        if self.images_checked:
            schema = pa.schema([*schema, *schema_of([IMAGE_STATUS_COLUMN])])
        with shard_writer(self.out / name, schema) as writer:
            for columns in rows.columns(split):
                statuses = [pa.repeat("ok", len(columns[0]))] * self.images_checked
                writer.write_table(pa.table(columns + statuses, schema=schema))
        return name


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
