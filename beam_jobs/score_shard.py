"""What a worker does to one shard of a scoring job. None of it needs Beam."""

from dataclasses import dataclass

import msgspec
import pyarrow as pa

from capvet.beam_jobs.guarded import GuardedScorer
from capvet.beam_jobs.repeated_ids import write_id_hashes
from capvet.folders.location import Location
from capvet.folders.manifest import REJECTS
from capvet.folders.shards import read_shard, shard_name, write_shard
from capvet.folders.workspace import Receipt
from capvet.models.scorer import load_scorer
from capvet.report.summarise import summarise
from capvet.schemas.columns import REJECT_SCHEMA
from capvet.schemas.own_columns import extended
from capvet.schemas.settings import Scoring
from capvet.sources import Unit, read_unit


@dataclass(frozen=True)
class ShardTask:
    """A work unit, and where its rows go."""

    unit: Unit
    number: int
    out: Location
    state: Location

    @property
    def key(self) -> str:
        return self.unit.key

    @property
    def size(self) -> int:
        return self.unit.size

    @property
    def shard(self) -> Location:
        return self.out / shard_name(self.number)

    @property
    def rejects(self) -> Location:
        return self.out / REJECTS / shard_name(self.number)

    @property
    def ids(self) -> Location:
        return self.state / "ids" / self.key


def score_shard(task: ShardTask, scoring: Scoring, records: pa.Schema) -> Receipt:
    """Read a unit, score it, and commit its shard and its rejects."""
    scorer = GuardedScorer(load_scorer(scoring), task.unit.source)
    scored = [extended(records, scorer.schema).empty_table()]
    refused = [REJECT_SCHEMA.empty_table()]
    for batch in read_unit(task.unit):
        rows, crashed = scorer.score(batch.rows, batch.lines)
        scored.append(rows)
        refused += [batch.rejects, crashed]
    table, rejects = pa.concat_tables(scored), pa.concat_tables(refused)

    files = [task.shard.name]
    if len(rejects) or task.number == 0:  # with one shard, even an empty folder has a schema
        write_shard(task.rejects, rejects.sort_by("line"))
        files.append(f"{REJECTS}/{task.rejects.name}")
    write_shard(task.shard, table)
    write_id_hashes(table, task.ids)
    return {
        "rows": len(table),
        "files": files,
        "rejected": len(rejects),
        "crashed": scorer.crashes,
        "layout": str(records),
        "summary": msgspec.to_builtins(summarise(table)),
    }


def widen_shard(task: ShardTask, schema: pa.Schema) -> Receipt:
    """Give a shard the columns and types of ``schema``, keeping those that come after them."""
    table = read_shard(task.shard)
    fields = [*schema, *(field for field in table.schema if field.name not in schema.names)]
    if pa.schema(fields) != table.schema:
        columns = [_column_as(table, field) for field in fields]
        write_shard(task.shard, pa.table(columns, schema=pa.schema(fields)))
    return {"rows": len(table)}


def _column_as(table: pa.Table, field: pa.Field) -> pa.ChunkedArray:
    if field.name not in table.column_names:
        return pa.nulls(len(table), field.type)
    return table[field.name].cast(field.type)


def summarise_shard(task: ShardTask) -> Receipt:
    """Summarise a shard that has gained columns since it was scored."""
    table = read_shard(task.shard)
    return {"rows": len(table), "summary": msgspec.to_builtins(summarise(table))}
