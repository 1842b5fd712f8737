"""The second stage: make a block's pairs and score them."""

import contextlib
import gc
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from capvet.beam_jobs.annotators.base import Annotator
from capvet.beam_jobs.jobs.build.annotations import StoredAnnotations
from capvet.beam_jobs.jobs.build.outcome import BlockStats
from capvet.beam_jobs.jobs.build.reading import LINE, SOURCE, SPLIT, image_key
from capvet.beam_jobs.jobs.build.rows import BlockRows, BlockScores
from capvet.beam_jobs.jobs.build.verifying import disputed, judged
from capvet.beam_jobs.stages.task_batch import TaskBatch
from capvet.folders.shards import shard_name
from capvet.folders.shuffle import Partition
from capvet.models.backends.backend import Backend
from capvet.models.pretrained.gpt2.likelihood import load_language_model
from capvet.negatives.balancing.likelihood import balance_by_likelihood
from capvet.negatives.corpus.block import CorpusCaption, without
from capvet.negatives.corpus.word_tables import load_tables
from capvet.negatives.pairing import Annotations, make_pairs
from capvet.problems.checks import Mask, are_sensitive, is_sensitive
from capvet.schemas.columns import REJECT_SCHEMA
from capvet.schemas.columns.own import joined, own_columns
from capvet.schemas.settings import Matching
from capvet.schemas.settings.recipe import Recipe
from capvet.sinks.thresholds import Thresholds

TOO_POOR = "the caption scores below the minimum"
SENSITIVE = "the caption is explicit or has personal data"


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

    partition: Partition
    #: Of its file of rejects. The first stage has used the numbers before it.
    number: int

    @property
    def key(self) -> str:
        return self.partition.key

    @property
    def size(self) -> int:
        return self.partition.size

    def read(self) -> pa.Table:
        return self.partition.read()

    def shards(self, rows: pa.Table) -> dict[str, pa.Table]:
        """One for each split that has rows: an empty one would stop ``datasets`` from loading."""
        parts, start = {}, 0
        for split, count in (each.values() for each in rows["split"].value_counts().to_pylist()):
            parts[shard_name(self.partition.number, split)] = rows.slice(start, count)
            start += count
        return parts


@dataclass(frozen=True)
class BlockBuilder:
    """Turns a block's records into its scored pairs, sorted by split."""

    recipe: Recipe
    #: The text of the user's word table.
    words: str
    scorer: Annotator
    annotations: StoredAnnotations | None
    #: None if there are no images. With ``Recipe.verify`` it has ``details``.
    matching: Matching | None
    #: Of the recipe's language model.
    backend: Backend

    @_collector_paused()
    def __call__(self, batch: TaskBatch) -> TaskBatch:
        records, recipe = batch.rows, self.recipe
        scores = BlockScores(records, self.scorer)
        pictures = _pictures(records)
        usable, listed = self._records(records, pictures, scores)
        annotations = Annotations()
        if self.annotations is not None:
            annotations = self.annotations.of(pictures)
        pairing = make_pairs(listed, recipe, load_tables(self.words), annotations)
        refused = [
            (n, each.caption, SENSITIVE if is_sensitive(each.caption) else TOO_POOR)
            for n, each in enumerate(listed)
            if not each.usable
        ]

        pairs = pairing.pairs
        if recipe.verify and self.matching is not None:
            found = disputed(pairs, self.matching)
            refused += [(pair.origin.record, pair.caption, reason) for pair, reason in found]
            pairs = without(pairs, (pair for pair, _ in found))
        if recipe.language_model is not None:
            pairs = balance_by_likelihood(
                pairs, load_language_model(recipe.language_model, self.backend), recipe.seed
            )

        rows = BlockRows(pairs, usable, records, scores)
        origins = records.select([SOURCE, LINE]).take(
            pa.array([usable[n] for n, *_ in refused], pa.int64())
        )
        reasons, captions = [why for *_, why in refused], [caption for _, caption, _ in refused]
        set_aside = pa.table([*origins.columns, reasons, captions], schema=REJECT_SCHEMA)
        rejects = pa.concat_tables([*scores.rejects, set_aside])
        outcome = BlockStats.of(
            rows.pairs, pairing, len(annotations.objects), len(rejects), reasons
        )
        return batch.with_rows(self._table(rows), rejects).with_stats(outcome)

    def _records(
        self, records: pa.Table, pictures: Mapping[str, str], scores: BlockScores
    ) -> tuple[list[int], list[CorpusCaption]]:
        """The rows that the scorer could score: their indices, and they as records."""
        images, captions, splits = (
            records[name].to_pylist() for name in ("image", "caption", SPLIT)
        )
        rows = scores.rows_of(captions, range(len(captions)))
        usable = [n for n, row in enumerate(rows) if row is not None]
        scored = scores.table.take(pa.array([rows[n] for n in usable], pa.int64()))
        keys = [(image_key(pictures.get(images[n]), captions[n]), captions[n]) for n in usable]
        passing = (~are_sensitive(records)[usable] & self._passing(scored, keys)).tolist()
        columns = zip(usable, keys, scored["status"].to_pylist(), passing, strict=True)
        return usable, [
            CorpusCaption(*key, splits[n], status == "ok", ok) for n, key, status, ok in columns
        ]

    def _passing(self, scored: pa.Table, keys: Sequence[tuple[str, str]]) -> Mask:
        """Which captions reach ``Recipe.minimum``."""
        least, scored = self.recipe.least_scores, joined(scored.select([]), scored)
        if self.matching is not None and asks_the_picture(least):
            scored = joined(scored, judged(keys, self.matching))
        return Thresholds.of(least, scored.schema).select(scored)

    def _table(self, rows: BlockRows) -> pa.Table:
        parts = (columns for split in rows.splits for columns in rows.columns(split))
        tables = (pa.table(columns, schema=rows.schema) for columns in parts)
        return pa.concat_tables([rows.schema.empty_table(), *tables])


def _pictures(records: pa.Table) -> dict[str, str]:
    """For each image's name, the name that stands for it and its copies."""
    names, groups = own_columns(records, ["image", "image_group"]).to_pydict().values()
    first: dict[object, str] = {}
    named = sorted({name: group for name, group in zip(names, groups, strict=True) if name}.items())
    return {name: first.setdefault(group or name, name) for name, group in named}


def asks_the_picture(least_scores: Mapping[str, float]) -> bool:
    """Whether any of the scores is one that a validator gives."""
    return any(name.endswith(("match", "details")) for name in least_scores)
