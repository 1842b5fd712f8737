"""COCO captions: annotations that name their image by id, and a list of those images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from capvet.folders.location import Location
from capvet.folders.shards import shard_writer, stream_shards
from capvet.sources.cells import as_array
from capvet.sources.json.framing import Members
from capvet.sources.json.records import JsonParser, JsonSource
from capvet.sources.names import unused
from capvet.sources.records import Part, Records, text_fields
from capvet.sources.streams import ByteStream
from capvet.sources.text.source import Span, Syntax, TextSource

_INDEX = text_fields(["id", "name"])
_NAME_KEYS = ("file_name", "filename", "coco_url", "url", "id")


@dataclass(frozen=True)
class _Annotations:
    """Annotations, and the file from which they get their images' names."""

    part: Part
    index: Location
    column: str

    @property
    def first(self) -> int:
        return self.part.first

    @property
    def count(self) -> int:
        return self.part.count

    def read(self, columns: Sequence[str]) -> Iterator[Records]:
        batches = list(self.part.read(columns))
        ids = [_text(batch, "image_id") for batch in batches]
        wanted = pc.unique(pa.chunked_array(ids, pa.string()))
        shards = stream_shards([self.index], rows=2**17)
        found = [table.filter(pc.is_in(table["id"], wanted)) for table in shards]
        images = pa.concat_tables([_INDEX.empty_table(), *found])
        known, names = images["id"].combine_chunks(), images["name"].combine_chunks()
        for batch, own in zip(batches, ids, strict=True):
            image = names.take(pc.index_in(own, known))
            yield batch._replace(columns={**batch.columns, self.column: image})


class CocoSource(JsonSource):
    """``annotations`` and ``images`` are the offsets just inside those arrays."""

    def __init__(self, stream: ByteStream, annotations: int, images: int) -> None:
        super().__init__(stream, Members(), JsonParser(), annotations)
        self._images = TextSource(stream, Syntax(Members(), JsonParser()), _INDEX, images)
        column = unused("file_name", {name.casefold() for name in self.fields.names})
        self.fields = self.fields.append(pa.field(column, pa.string()))
        self.roles = {"image": column}

    def stage(self, parts: Sequence[Span], columns: Sequence[str], folder: Location) -> list[Part]:
        index = folder / "images.parquet"
        with shard_writer(index, _INDEX) as writer:
            for images in self._images.scan(()):
                keys = [key for key in _NAME_KEYS if key in images.columns][:2] or ["id"]
                names = pc.coalesce(*(_text(images, key) for key in keys))
                writer.write_table(pa.table([_text(images, "id"), names], _INDEX.names))
        staged = super().stage(parts, columns, folder)
        return [_Annotations(part, index, self.roles["image"]) for part in staged]


def _text(records: Records, key: str) -> pa.Array:
    return as_array(records.columns.get(key, [None] * len(records.lines)), pa.string())
