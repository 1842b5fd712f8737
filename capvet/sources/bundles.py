"""An image with its caption and metadata in files of their own: in a tar, or in a folder."""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from capvet.sources import json_values
from capvet.sources.cells import text_of
from capvet.sources.file import File, fault_of
from capvet.sources.records import (
    INNER_FILE,
    INNER_LINE,
    MAX_RECORD_BYTES,
    Entry,
    Record,
    Reject,
    Source,
)
from capvet.sources.streams import decoded

CAPTION_SUFFIXES = (".txt", ".caption", ".text")

#: Holds, as JSON, the metadata keys that the first bundles do not have.
_OTHER_KEYS = "other_keys"
_FIRST_BUNDLES = 200


class Bundle(NamedTuple):
    id: str
    image: str | None
    caption: bytes | None
    metadata: bytes | None
    #: The caption's file, if a person can open it.
    file: str | None = None


@dataclass(frozen=True)
class Sidecar:
    """A caption's file, and the image and the JSON file of the same stem, under one folder."""

    caption: str
    image: str | None
    metadata: str | None


def open_sidecars(folder: File, sidecars: Sequence[Sidecar]) -> Source:
    """The images under a folder that have a caption's file beside them."""

    def content(name: str) -> bytes:
        with (folder.location / name).open() as file:
            return file.read(min(file.size(), MAX_RECORD_BYTES + 1))

    def bundles() -> Iterator[Bundle]:
        for each in sidecars:
            metadata = content(each.metadata) if each.metadata else None
            stem = posixpath.splitext(each.caption)[0]
            yield Bundle(stem, each.image, content(each.caption), metadata, each.caption)

    return bundle_source(folder, bundles)


def bundle_source(file: File, bundles: Callable[[], Iterable[Bundle]]) -> Source:
    """The first bundles decide the columns, since metadata may have new keys without end."""

    def entries() -> Iterator[Entry | Reject]:
        known, described = {"id", "image", "caption"}, False
        for number, bundle in enumerate(bundles(), 1):
            try:
                record = _record(bundle, file)
            except ValueError as error:
                raw = b"\n".join(filter(None, (bundle.caption, bundle.metadata)))
                text = raw.decode(errors="surrogateescape")
                yield Reject.of(number, str(error), f"{bundle.id}: {text}")
                continue
            if number <= _FIRST_BUNDLES:
                known |= record.keys()
                described = described or bool(bundle.metadata)
            late = {key: record.pop(key) for key in list(record) if key not in known}
            if late or (described and number >= _FIRST_BUNDLES):
                text = json.dumps(late, ensure_ascii=False, default=text_of)
                record[_OTHER_KEYS] = text if late else None
            where = {INNER_FILE: bundle.file, INNER_LINE: 1} if bundle.file else {}
            yield number, record | where, len(bundle.caption or b"") + len(bundle.metadata or b"")

    return Source.of(entries, typed=False)


def _record(bundle: Bundle, file: File) -> Record:
    """Raises ValueError with the reason if the bundle cannot be used."""
    found = json_values.parse(_text(bundle.metadata, file)) if bundle.metadata else {}
    found = found if isinstance(found, dict) else {"json": found}
    own = {"id": bundle.id, "image": bundle.image}
    if bundle.caption is not None:
        own["caption"] = re.sub(r"(?<![\r\n])[\r\n]+\Z", "", _text(bundle.caption, file))
    for key in [key for key in own if key in found]:
        if (theirs := found.pop(key)) != own[key]:
            found[f"json_{key}"] = theirs
    return own | found


def _text(data: bytes, file: File) -> str:
    text = "".join(decoded([data], file.reading.encoding, file, file.note))
    if fault := fault_of(text):
        raise ValueError(fault)
    return text.removeprefix("\ufeff")
