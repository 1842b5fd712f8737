"""A scores folder that is written from rows which arrive in no order, in a user's own pipeline.

Each batch becomes a shard with a name of its own. A runner may repeat a batch, so only the shards
whose names reach the last step are kept.
"""

import itertools
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from capvet.beam_jobs.annotators.user_rows import DECLARED, foreign_keys
from capvet.beam_jobs.stages.widening import widened
from capvet.folders import resume
from capvet.folders.location import Location
from capvet.folders.manifest import MANIFEST, REJECTS, Manifest, write_summary
from capvet.folders.output import Output
from capvet.folders.owner import Folder, owned_folder
from capvet.folders.shards import (
    list_shards,
    open_shard,
    read_shard,
    shard_name,
    shard_writer,
    write_shard,
)
from capvet.language.values import text_of_value
from capvet.ncam.scoring.scorer import SCORER_VERSION
from capvet.report import write_report
from capvet.report.summaries.summarise import combine, summarise
from capvet.schemas import columns
from capvet.schemas.columns.own import PREFIXED_ON_CLASH, own_columns, own_field, own_key
from capvet.schemas.errors import InputError
from capvet.schemas.results.score_summary import ScoreSummary
from capvet.sources import Unit, read_unit

_NEEDED = (*columns.RECORD_COLUMNS, *columns.SCORE_COLUMNS)


@dataclass(frozen=True)
class PipelineOutput:
    """The steps of ``WriteShards``, which may run on different machines."""

    out: Location
    plan: Manifest
    overwrite: bool
    schema: pa.Schema | None
    #: Other names that the caption's and the image's fields may have.
    fields: Mapping[str, Sequence[str]]

    @staticmethod
    def plan_for(settings: dict[str, Any], images: str | None) -> Manifest:
        """The manifest to be. No other job or pipeline takes the folder for its own work."""
        settings = settings | {"pipeline": secrets.token_hex(8)}
        return Manifest("scores", settings, (), SCORER_VERSION, images=images)

    def begin(self) -> None:
        """Empty the folder of what capvet wrote there."""
        with owned_folder(self.out, check=self.check) as folder:
            resume.start_afresh(folder, self.plan)

    def check(self, folder: Folder) -> None:
        """Refuse a folder whose files this pipeline may not replace."""
        resume.check_usable(folder, self.plan)
        if self.overwrite or (earlier := resume.earlier_job(self.out)) is None:
            return
        if (self.out / MANIFEST).exists() or "pipeline" not in earlier.settings:
            raise InputError(
                f"{self.out} holds scores. Add `overwrite=True`, or choose another `out=`."
            )

    def write(self, rows: Sequence[dict[str, Any]]) -> str:
        """Commit some rows, and give the name of their shard."""
        number = secrets.randbits(60)
        name, root = shard_name(number), Folder.at(self.out).root
        table = self._table([self._record(row, f"{number:x}-{n}") for n, row in enumerate(rows)])
        if len(crashed := table.filter(table["status"].is_null())):
            origins = own_columns(crashed, ("origin_file", "origin_line")).columns
            rejects = [*origins, ["scoring failed"] * len(crashed), crashed["caption"]]
            write_shard(root / REJECTS / name, pa.table(rejects, schema=columns.REJECT_SCHEMA))
        write_shard(root / name, table.filter(table["status"].is_valid()))
        return name

    def write_rejects(self, number: int, unit: Unit) -> None:
        """Commit the records of an input that cannot be read."""
        batches = filter(len, (batch.rejects for batch in read_unit(unit)))
        first = list(itertools.islice(batches, 1))
        if first or number == 0:  # with one file, even a folder without rejects has their schema
            shard = Folder.at(self.out).root / REJECTS / shard_name(number)
            with shard_writer(shard, columns.REJECT_SCHEMA) as writer:
                for rejects in itertools.chain(first, batches):
                    writer.write_table(rejects)

    def finish(self, names: Iterable[str]) -> None:
        """Give the shards one schema, and write the summary, the report and the manifest."""
        with owned_folder(self.out) as folder:
            if (begun := resume.earlier_job(self.out)) and resume.conflict(begun, self.plan):
                raise InputError(f"Another job has written {self.out}. Choose another `out=`.")
            shards = [folder.root / name for name in names]
            for repeated in set(list_shards(folder.root)) - set(shards):
                repeated.delete()
                (folder.root / REJECTS / repeated.name).delete()
            rejected = 0
            for shard in list_shards(folder.root / REJECTS):
                with open_shard(shard) as file:
                    rejected += file.metadata.num_rows
            if not shards:  # an empty shard still gives readers the columns
                empty = (self.schema or columns.schema_of(_NEEDED)).empty_table()
                write_shard(shard := folder.root / shard_name(0), empty)
                shards = [shard]
            summary = _unify(shards)
            write_summary(folder.root, summary)
            Output(folder, self.plan).finish(
                read=summary.rows + rejected,
                written=summary.rows,
                rejected=rejected,
                report=write_report,
            )

    def _record(self, row: dict[str, Any], row_id: str) -> dict[str, Any]:
        """``row`` with the columns that a reader gives first, as text."""
        record = {"row_id": row_id, "id": None, "image": None} | row
        for role, names in self.fields.items():
            if role not in row and (name := next((n for n in names if n in row), None)):
                record[role] = record.pop(name)
        texts = {
            column.name: text_of_value(record[column.name], column.name)
            for column in columns.RECORD_COLUMNS
            if column.name in record
        }
        texts["id"] = texts["id"] or texts["row_id"]
        return texts | record | texts

    def _table(self, rows: Sequence[dict[str, Any]]) -> pa.Table:
        names = list(dict.fromkeys(name for row in rows for name in row))
        if lacking := [column.name for column in _NEEDED if column.name not in names]:
            raise InputError(
                f"WriteShards got rows without the field '{lacking[0]}'. Give it the rows of "
                "ScoreCaptions or FixCaptions, or write them with Beam's WriteToParquet."
            )
        theirs = foreign_keys(max(rows, key=len))
        declared = (field for field in _declared(names) if field.name not in theirs)
        known = {field.name: field for field in (*declared, *(self.schema or ()))}
        arrays = [
            pa.array([row.get(name) for row in rows], known[name].type if name in known else None)
            for name in names
        ]
        fields = (known.get(n, pa.field(n, a.type)) for n, a in zip(names, arrays, strict=True))
        return pa.table(arrays, schema=pa.schema(fields))


def _declared(names: Sequence[str]) -> Iterable[pa.Field]:
    for field in DECLARED:
        if field.name in PREFIXED_ON_CLASH:
            field = own_field(field, ()).with_name(own_key(names, field.name))
        yield field


def _unify(shards: Sequence[Location]) -> ScoreSummary:
    """Widen the shards whose rows lacked a field or a value's type, and sum them all up."""
    schemas = []
    for shard in shards:
        with open_shard(shard) as file:
            schemas.append(file.schema_arrow)
    schema, summary = pa.unify_schemas(schemas, promote_options="permissive"), ScoreSummary()
    for shard, own in zip(shards, schemas, strict=True):
        rows = read_shard(shard)
        if own != schema:
            write_shard(shard, rows := widened(rows, schema))
        summary = combine(summary, summarise(rows))
    return summary
