"""From a source's records to rows of the corpus's schema: one row a caption."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from capvet.schemas.columns import REJECT_SCHEMA
from capvet.sources.cells import as_array, as_python, listed, plain_text, text_of
from capvet.sources.names import find_column
from capvet.sources.records import Records, Reject, Values


@dataclass(frozen=True)
class Batch:
    """Consecutive records of one input. Each is among the rows or among the rejects."""

    rows: pa.Table
    rejects: pa.Table
    #: The ``line`` of each row: where its record starts.
    lines: Sequence[int]


@dataclass(frozen=True)
class Assembler:
    """Knows how one input's columns map to the corpus's."""

    schema: pa.Schema
    #: The input's name, for its rejects.
    source: str
    #: What the input's row ids start with.
    tag: str
    #: For each column of the schema that the input has, the input's name for it.
    columns: Mapping[str, str]
    #: Whether the captions' cells are lists, printed as text.
    printed_lists: bool = False
    #: The folder that the input's image names are relative to, with its slash.
    image_folder: str = ""

    def __call__(self, records: Records) -> Batch:
        lines, rejects = records.lines, list(records.rejects)
        cells = records.columns.get(self.columns["caption"], [None] * len(lines))
        captions, owners = None if self.printed_lists else plain_text(cells), None
        if captions is None:
            texts, owners = self._spread(cells, lines, rejects)
            captions, lines = pa.array(texts, pa.string()), [lines[owner] for owner in owners]
        made = {"row_id": self._row_ids(lines), "caption": captions}
        for field in self.schema:
            if field.name in made:
                continue
            if (values := records.columns.get(self.columns.get(field.name, "\0"))) is None:
                made[field.name] = pa.nulls(len(lines), field.type)
            else:
                values = _image_names(values) if field.name == "image" else values
                array = as_array(values, field.type)
                made[field.name] = array if owners is None else array.take(_indices(owners))
        made["id"] = pc.coalesce(_trimmed(made["id"]), made["row_id"])
        made["image"] = _trimmed(made["image"])
        if self.image_folder:
            made["image"] = pc.binary_join_element_wise(self.image_folder, made["image"], "")
        return Batch(pa.table(made, self.schema), self._reject_table(rejects), lines)

    def _spread(
        self, cells: Values, lines: Sequence[int], rejects: list[Reject]
    ) -> tuple[list[str | None], list[int]]:
        """Each caption in ``cells`` and the index of its cell. Adds to ``rejects``."""
        texts, owners = [], []
        for index, cell in enumerate(as_python(cells)):
            for item in captions_in(cell, self.printed_lists):
                try:
                    texts.append(_caption(item))
                    owners.append(index)
                except ValueError as error:
                    rejects.append(Reject.of(lines[index], str(error), text_of(item) or ""))
        return texts, owners

    def _row_ids(self, lines: Sequence[int]) -> pa.Array:
        """The line tells rows apart, with a number for a record's further captions."""
        if len(set(lines)) == len(lines):
            return pc.binary_join_element_wise(self.tag, _indices(lines).cast(pa.string()), "-")
        ids = [
            f"{self.tag}-{line}.{number}" if number else f"{self.tag}-{line}"
            for line, same in itertools.groupby(lines)
            for number, _ in enumerate(same)
        ]
        return pa.array(ids, pa.string())

    def _reject_table(self, rejects: list[Reject]) -> pa.Table:
        found = [{"source": self.source, **reject._asdict()} for reject in sorted(rejects)]
        return pa.Table.from_pylist(found, REJECT_SCHEMA)


def captions_in(cell: object, printed_lists: bool) -> list[Any]:
    """What a cell holds. An empty list is one missing caption, so that its record is kept."""
    if printed_lists and isinstance(cell, str) and (items := listed(cell)) is not None:
        cell = items
    return (cell or [None]) if isinstance(cell, list) else [cell]


def _caption(item: object) -> str | None:
    item = _named(item, "caption")
    if isinstance(item, dict | list):
        raise ValueError("the caption is not text")
    text = text_of(item)
    try:
        (text or "").encode()
    except UnicodeEncodeError as error:
        raise ValueError("the caption is not valid Unicode") from error
    return text


def _image_names(cells: Values) -> Values:
    """An image may be an object that holds its name, as in ``{"path": "a.jpg"}``."""
    if (names := plain_text(cells)) is not None:
        return names
    return [_named(cell, "image") for cell in as_python(cells)]


def _named(cell: object, role: str) -> object:
    if isinstance(cell, dict) and (key := find_column(role, cell)):
        return cell[key]
    return cell


def _indices(numbers: Sequence[int]) -> pa.Array:
    return pa.array(numbers, pa.int64())


def _trimmed(names: pa.Array) -> pa.Array:
    """Without the spaces around them, and null if blank."""
    names = pc.utf8_trim_whitespace(names)
    return pc.if_else(pc.equal(names, ""), None, names)
