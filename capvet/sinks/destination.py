"""Where exported rows go: one file, or a folder of shards. Neither replaces a stranger's file."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from capvet.folders import resume
from capvet.folders.location import Location
from capvet.folders.manifest import MANIFEST, Manifest
from capvet.folders.owner import Folder, owned_file, owned_folder
from capvet.folders.shards import shard_name
from capvet.schemas.errors import InputError
from capvet.sinks.formats import WRITERS

_SHARD = re.compile(rf"[a-z]+-\d{{5,}}\.({'|'.join(WRITERS)})")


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
            with owned_file(self.out, overwrite=self.overwrite) as file:
                return self._write_file(file, schema, (rows for _, rows in batches)), (self.out,)
        with owned_folder(
            self.out, check=lambda folder: self._check_folder(folder, plan)
        ) as folder:
            resume.start_afresh(folder, plan)
            out = folder.root
            counts = {
                name: self._write_file(out / name, schema, (rows for _, rows in pieces))
                for name, pieces in itertools.groupby(self._sharded(batches), lambda item: item[0])
            }
            if not counts:  # an empty shard still gives readers the columns
                counts = {(name := self._name(0)): self._write_file(out / name, schema, ())}
            written = sum(counts.values())
            dataclasses.replace(plan, written=written, shards=tuple(counts)).write(out)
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

    def _check_folder(self, folder: Folder, plan: Manifest) -> None:
        resume.check_usable(folder, plan)
        folder.check_free(filter(_SHARD.fullmatch, self.out.listing()))
        if (self.out / MANIFEST).exists() and not self.overwrite:
            raise InputError(f"{self.out} holds an export. Add --overwrite, or give another --out.")
