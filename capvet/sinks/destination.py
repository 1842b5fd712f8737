"""Where exported rows go: one file, or a folder of shards. Neither replaces a stranger's file."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from capvet.folders import resume
from capvet.folders.location import Location
from capvet.folders.lock import locked
from capvet.folders.manifest import MANIFEST, STATE, Manifest
from capvet.folders.shards import open_shard, shard_name
from capvet.schemas.errors import InputError
from capvet.sinks.formats import WRITERS

_SHARD = re.compile(rf"[a-z]+-\d{{5,}}\.({'|'.join(WRITERS)})")
_OUR_TEXT = re.compile(rb'\xef\xbb\xbf"row_id"|\{"row_id":"|\Z')


@dataclass(frozen=True)
class Destination:
    """``out`` is a file if its name ends in a format, and else a folder."""

    out: Location
    format: str
    is_file: bool
    shard_rows: int
    overwrite: bool

    @classmethod
    def of(
        cls, out: Location, format: str | None, shard_rows: int, overwrite: bool
    ) -> "Destination":
        stem, _, suffix = out.name.lower().rpartition(".")
        named = suffix if stem and suffix in WRITERS else None
        if format not in (None, *WRITERS):
            raise InputError(f"--format {format} is unknown. Give one of {', '.join(WRITERS)}.")
        if stem and suffix in ("json", "ndjson", "tsv", "txt", "xls", "xlsx", "gz"):
            raise InputError(
                f"capvet does not write .{suffix} files. "
                "End --out in .parquet, .csv or .jsonl, or give a folder."
            )
        if named and format not in (None, named):
            raise InputError(f"{out} is named as {named}, and --format is {format}. Change one.")
        if shard_rows < 1:
            raise InputError(f"--shard-rows is {shard_rows}. Give 1 or more.")
        return cls(out, format or named or "parquet", named is not None, shard_rows, overwrite)

    def write(
        self, schema: pa.Schema, batches: Iterable[tuple[str, pa.Table]], plan: Manifest
    ) -> tuple[int, tuple[Location, ...]]:
        """Write rows, each batch with its shard's prefix. Gives their number and the files."""
        if self.is_file:
            self._check_file()
            return self._write_file(self.out, schema, (rows for _, rows in batches)), (self.out,)
        if self.out.exists() and not self.out.is_dir():
            raise InputError(f"{self.out} is a file. Give another --out.")
        with locked(self.out):
            self._clear(plan)
            counts = {
                name: self._write_file(self.out / name, schema, (rows for _, rows in pieces))
                for name, pieces in itertools.groupby(self._sharded(batches), lambda item: item[0])
            }
            if not counts:  # an empty shard still gives readers the columns
                counts = {(name := self._name(0)): self._write_file(self.out / name, schema, ())}
            written = sum(counts.values())
            dataclasses.replace(plan, written=written, shards=tuple(counts)).write(self.out)
            (self.out / STATE).delete()
        return written, tuple(self.out / name for name in counts)

    def _write_file(self, file: Location, schema: pa.Schema, tables: Iterable[pa.Table]) -> int:
        count = 0
        with WRITERS[self.format](file, schema) as write:
            for rows in filter(len, tables):
                write(rows)
                count += len(rows)
        return count

    def _name(self, number: int, prefix: str = "part") -> str:
        return shard_name(number, prefix).removesuffix("parquet") + self.format

    def _sharded(self, batches: Iterable[tuple[str, pa.Table]]) -> Iterator[tuple[str, pa.Table]]:
        """The rows again, each piece with the name of its file."""
        counts: dict[str, int] = {}
        for prefix, rows in batches:
            while len(rows):
                number, used = divmod(counts.get(prefix, 0), self.shard_rows)
                piece, rows = rows[: self.shard_rows - used], rows[self.shard_rows - used :]
                counts[prefix] = counts.get(prefix, 0) + len(piece)
                yield self._name(number, prefix), piece

    def _check_file(self) -> None:
        if not self.out.exists():
            return
        if self.out.is_dir() or not self._is_exported_file():
            raise InputError(f"{self.out} exists, and is not an export. Give another --out.")
        if not self.overwrite:
            raise InputError(f"{self.out} exists. Add --overwrite, or give another --out.")

    def _is_exported_file(self) -> bool:
        """Every export starts with ``row_id``."""
        if (self.out.parent / MANIFEST).exists() and _SHARD.fullmatch(self.out.name):
            return False
        with self.out.open() as stream:
            start = stream.read(16)
        if not start.startswith(b"PAR1"):
            return _OUR_TEXT.match(start) is not None
        with open_shard(self.out) as file:
            return file.schema_arrow.names[:1] == ["row_id"]

    def _clear(self, plan: Manifest) -> None:
        """Mark the folder as an unfinished export, and delete the shards of an earlier one."""
        earlier = resume.earlier_job(self.out)
        if earlier and earlier.kind != "export":
            raise InputError(f"{self.out} is a {earlier.kind} folder. Give another --out.")
        finished = (self.out / MANIFEST).exists()
        shards = [file for file in self.out.children() if _SHARD.fullmatch(file.name)]
        for file in shards:
            if earlier is None or (finished and file.name not in earlier.shards):
                raise InputError(f"capvet did not write {file}. Move it, or give another --out.")
        if finished and not self.overwrite:
            raise InputError(f"{self.out} holds an export. Add --overwrite, or give another --out.")
        resume.reopen(self.out, plan)
        resume.sweep(self.out)
        for file in shards:
            file.delete()
