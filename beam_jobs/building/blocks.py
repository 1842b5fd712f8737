"""The second stage: make a block's rows, score them, and commit a shard for each split."""

import contextlib
import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from capvet.beam_jobs.building.annotations import StoredAnnotations
from capvet.beam_jobs.building.outcome import Outcome
from capvet.beam_jobs.building.reading import LINE, SOURCE, SPLIT, SPOOLED, image_key
from capvet.beam_jobs.building.spools import Slice
from capvet.beam_jobs.guarded import GuardedScorer
from capvet.beam_jobs.stage import Receipt
from capvet.models.scorer import load_scorer
from capvet.negatives.block import Pair, Record
from capvet.negatives.pairing import Annotations, make_pairs
from capvet.negatives.tables import load_tables
from capvet.negatives.weights import weights
from capvet.schemas.columns import IMAGE_STATUS_COLUMN, REJECT_SCHEMA, schema_of
from capvet.schemas.manifest import REJECTS
from capvet.schemas.pairs import PAIR_COLUMNS, POSITIVE, SPLITS
from capvet.schemas.recipe import Recipe
from capvet.schemas.settings import Scoring
from capvet.schemas.shards import shard_name, write_shard
from capvet.schemas.storage import Location

_ROWS_PER_CALL = 8192

#: A caption and its context: all that its scores depend on.
_Text = tuple[str, str | None]


class _Scores:
    """Scores each distinct text of a block once."""

    def __init__(self, records: pa.Table, scoring: Scoring) -> None:
        self._scorer = GuardedScorer(load_scorer(scoring), "the corpus")
        self._records = records
        has_context = "context" in records.column_names
        self._contexts = records["context"].to_pylist() if has_context else [None] * len(records)
        self._parts = [self._scorer.schema.empty_table()]
        self._row_of: dict[_Text, int] = {}
        self._tried: set[_Text] = set()
        #: The texts on which the scorer crashed.
        self.rejects = [REJECT_SCHEMA.empty_table()]

    def rows_of(self, captions: Sequence[str], records: Sequence[int]) -> list[int | None]:
        """Each caption's row of ``table`` in the context of its record; None after a crash."""
        texts = [(c, self._contexts[record]) for c, record in zip(captions, records, strict=True)]
        fresh = {text: r for text, r in zip(texts, records, strict=True) if text not in self._tried}
        self._tried.update(fresh)
        pending = list(fresh.items())
        for start in range(0, len(pending), _ROWS_PER_CALL):
            self._score(pending[start : start + _ROWS_PER_CALL])
        return [self._row_of.get(text) for text in texts]

    @property
    def table(self) -> pa.Table:
        return pa.concat_tables(self._parts)

    def _score(self, pending: Sequence[tuple[_Text, int]]) -> None:
        texts, records = zip(*pending, strict=True)
        captions, contexts = (pa.array(column, pa.string()) for column in zip(*texts, strict=True))
        origins = self._records.select([SOURCE, LINE]).take(list(records))
        rows = pa.table({"caption": captions, "context": contexts, "n": np.arange(len(texts))})
        scored, crashed = self._scorer.score(rows, origins[LINE].to_pylist())
        for number in scored["n"].to_pylist():
            self._row_of[texts[number]] = len(self._row_of)
        self._parts.append(scored.select(self._scorer.schema.names))
        if len(crashed):
            lost = pa.array([text not in self._row_of for text in texts])
            self.rejects.append(crashed.set_column(0, "source", origins[SOURCE].filter(lost)))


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
        scores = _Scores(records, self.scoring)
        usable, listed = _records(records, scores)
        annotations = Annotations()
        if self.annotations is not None:
            annotations = self.annotations.of({record.image for record in listed})
        pairing = make_pairs(listed, self.recipe, load_tables(self.words), annotations)

        pairs = pairing.pairs
        rows = scores.rows_of([p.caption for p in pairs], [usable[p.origin.record] for p in pairs])
        lost = {id(pair) for pair, row in zip(pairs, rows, strict=True) if row is None}
        kept = [n for n, p in enumerate(pairs) if id(p) not in lost and id(p.source) not in lost]
        pairs, rows = [pairs[n] for n in kept], [rows[n] for n in kept]
        sources = records.drop_columns(SPOOLED.names).take(pa.array(usable, pa.int64()))
        table = _table(pairs, sources, scores.table.take(pa.array(rows, pa.int64())))

        rejects = pa.concat_tables(scores.rejects)
        outcome = Outcome.of(pairs, pairing, len(annotations.objects), len(rejects))
        files = self._commit(block.number, table, rejects)
        return {"rows": len(records), "files": files, "outcome": msgspec.to_builtins(outcome)}

    def _commit(self, number: int, table: pa.Table, rejects: pa.Table) -> list[str]:
        """Write what has rows: an empty shard would stop ``datasets`` from loading the folder."""
        if self.images_checked:
            table = table.append_column(IMAGE_STATUS_COLUMN.name, pa.repeat("ok", len(table)))
        parts = {shard_name(number, s): table.filter(pc.field("split") == s) for s in SPLITS}
        parts[f"{REJECTS}/{shard_name(self.first_rejects + number)}"] = rejects
        names = [name for name, part in parts.items() if len(part)]
        for name in names:
            write_shard(self.out / name, parts[name])
        return names


def _records(records: pa.Table, scores: _Scores) -> tuple[list[int], list[Record]]:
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


def _table(pairs: Sequence[Pair], records: pa.Table, scores: pa.Table) -> pa.Table:
    """The stored form of ``pairs``. ``scores`` has a row for each."""
    rows = records.take(pa.array([pair.origin.record for pair in pairs], pa.int64()))
    row_ids = _row_ids(pairs, rows["row_id"].to_pylist())
    own = {
        "split": [pair.origin.split for pair in pairs],
        "label": [pair.kind == POSITIVE for pair in pairs],
        "kind": [pair.kind for pair in pairs],
        "source_id": [row_ids.get(id(pair.source)) for pair in pairs],
        "source_caption": [pair.source and pair.source.caption for pair in pairs],
        "weight": weights(pairs),
        "edits": [[tuple(edit) for edit in pair.edits] for pair in pairs],
    }
    changed = {"row_id": list(row_ids.values()), "caption": [pair.caption for pair in pairs]}
    columns = [changed.get(name, rows[name]) for name in rows.column_names]
    added = schema_of(PAIR_COLUMNS)
    return pa.table(
        [*columns, *(own[name] for name in added.names), *scores.columns],
        schema=pa.schema([*rows.schema, *added, *scores.schema]),
    )


def _row_ids(pairs: Sequence[Pair], origins: Sequence[str]) -> dict[int, str]:
    """By each pair's identity. A caption of the corpus keeps its id, and others extend it."""
    made: Counter[tuple[str, str]] = Counter()
    row_ids = {}
    for pair, origin in zip(pairs, origins, strict=True):
        if pair.kind == POSITIVE and pair.caption == pair.origin.sentence.text:
            row_ids[id(pair)] = origin
        else:
            made[origin, pair.kind] += 1
            row_ids[id(pair)] = f"{origin}-{pair.kind}-{made[origin, pair.kind]}"
    return row_ids
