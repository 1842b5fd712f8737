"""The first stage: read a work unit, set aside what cannot be used, and spool the rest."""

import functools
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from capvet.beam_jobs.building.spools import PLACE, write_spool
from capvet.folders.location import Location
from capvet.folders.manifest import REJECTS
from capvet.folders.shards import shard_name, write_shard
from capvet.folders.workspace import Receipt
from capvet.ncam import MAX_CAPTION_LENGTH
from capvet.negatives.hashing import stable_hash
from capvet.negatives.normalize import normalize
from capvet.schemas.columns import REJECT_SCHEMA
from capvet.sources import Batch, Unit, read_unit
from capvet.sources.images import ImageStore
from capvet.sources.split_lists import SplitLists, usual_split

#: What a spool has ahead of the corpus's columns.
SPLIT, SOURCE, LINE = "_capvet_split", "_capvet_source", "_capvet_line"
SPOOLED = pa.schema(
    [(PLACE, pa.int64()), (SPLIT, pa.string()), (SOURCE, pa.string()), (LINE, pa.int64())]
)
#: The column in which readers pass a corpus's own split.
OWN_SPLIT = "source_split"

_HAS_REASON = pc.field("reason").is_valid()
_IMAGE_FAULTS = {
    "missing": "the image is missing",
    "unreadable": "the image is unreadable",
    "too_large": "the image is too large",
}


def image_key(image: str | None, caption: str) -> str:
    """What stands for an image. Without a name, each distinct caption has an image of its own."""
    return image or f"\0{caption.lower()}"


@dataclass(frozen=True)
class ReadTask:
    """A work unit, and the number of its files."""

    unit: Unit
    number: int

    @property
    def key(self) -> str:
        return self.unit.key

    @property
    def size(self) -> int:
        return self.unit.size // 5  # reading is that much quicker than scoring


@dataclass(frozen=True)
class UnitReader:
    """The work of the first stage."""

    out: Location
    spools: Location
    schema: pa.Schema
    seed: int
    images: Location | None
    lists: SplitLists | None
    use_own_split: bool

    def __call__(self, task: ReadTask) -> Receipt:
        store = self.images and ImageStore(self.images)
        status = functools.cache(store.status) if store else lambda _: "ok"
        kept = [pa.schema([*SPOOLED, *self.schema]).empty_table()]
        refused = [REJECT_SCHEMA.empty_table()]
        set_aside: Counter[str] = Counter()
        for batch in read_unit(task.unit):
            rows = self._spooled(batch, task.unit.source)
            columns = (rows[name].to_pylist() for name in ("caption", "image", SPLIT))
            reasons = [
                self._fault(caption, status(image), split)
                for caption, image, split in zip(*columns, strict=True)
            ]
            set_aside.update(filter(None, reasons))
            usable = pa.array([reason is None for reason in reasons], pa.bool_())
            faults = [rows[SOURCE], rows[LINE], reasons, batch.rows["caption"]]
            kept.append(rows.filter(usable))
            refused += [batch.rejects, pa.table(faults, schema=REJECT_SCHEMA).filter(_HAS_REASON)]
        table, rejects = pa.concat_tables(kept), pa.concat_tables(refused)
        files = []
        if len(rejects) or task.number == 0:  # with one shard, even an empty folder has a schema
            files.append(f"{REJECTS}/{shard_name(task.number)}")
            write_shard(self.out / files[0], rejects.sort_by("line"))
        write_spool(self.spools / task.key, table)
        return {
            "rows": len(table) + len(rejects),
            "files": files,
            "kept": len(table),
            "size": sum(map(len, table["caption"].to_pylist())),
            "unnamed": table["image"].null_count,
            "set_aside": set_aside,
        }

    def _spooled(self, batch: Batch, source: str) -> pa.Table:
        rows = batch.rows
        captions = [normalize(caption or "") for caption in rows["caption"].to_pylist()]
        images = rows["image"].to_pylist()
        places = [stable_hash(self.seed, key) for key in map(image_key, images, captions)]
        splits: list[str | None] = [None] * len(rows)
        if self.lists is not None:
            splits = [self.lists.split_of(image or "") for image in images]
        elif self.use_own_split:
            splits = list(map(usual_split, rows[OWN_SPLIT].to_pylist()))
        columns = [captions if name == "caption" else rows[name] for name in rows.column_names]
        return pa.table(
            [places, splits, [source] * len(rows), batch.lines, *columns],
            schema=pa.schema([*SPOOLED, *self.schema]),
        )

    def _fault(self, caption: str, image_status: str, split: str | None) -> str | None:
        if not any(map(str.isalnum, caption)):
            return "the caption has no words"
        if len(caption) > MAX_CAPTION_LENGTH:
            return f"the caption is longer than {MAX_CAPTION_LENGTH:,} characters"
        if self.lists is not None and split is None:
            return "the image is in no split list"
        return _IMAGE_FAULTS.get(image_status)
