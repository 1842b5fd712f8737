"""An image and its caption as files of one stem: in a WebDataset tar, or in a folder."""

import itertools
import json
import posixpath
import re
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from capvet.folders.location import Location
from capvet.schemas.errors import InputError
from capvet.sources import records as limits
from capvet.sources.cells import text_of
from capvet.sources.decoding import decode
from capvet.sources.json.records import Record, parse_json
from capvet.sources.names import is_image
from capvet.sources.records import (
    MAX_RECORD_BYTES,
    TOO_LARGE,
    Part,
    Records,
    Reject,
    Source,
    text_fields,
)
from capvet.sources.streams import ByteStream
from capvet.sources.tars import TAR_ERRORS, open_tar, tar_files

CAPTION_SUFFIXES = (".txt", ".caption", ".text")

#: Holds, as JSON, the metadata keys that the first bundles do not have.
_OTHER_KEYS = "other_keys"
_FIRST_BUNDLES = 200
_BATCH_ROWS = 4096


@dataclass
class _Bundle:
    stem: str
    image: str | None = None
    caption: bytes | None = None
    metadata: bytes | None = None

    def record(self) -> Record:
        """Raises ValueError with the reason if the bundle cannot be used."""
        found = parse_json(_text(self.metadata)) if self.metadata else {}
        found = found if isinstance(found, dict) else {"json": found}
        own = {"id": self.stem, "image": self.image}
        if self.caption is not None:
            own["caption"] = re.sub(r"(?<![\r\n])[\r\n]+\Z", "", _text(self.caption))
        for key in own.keys() & found.keys():
            if (theirs := found.pop(key)) != own[key]:
                found[f"json_{key}"] = theirs
        return own | found


def _text(data: bytes) -> str:
    if len(data) > MAX_RECORD_BYTES:
        raise ValueError(TOO_LARGE)
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16")
    if (text := decode(data, western=True)) is None:
        raise ValueError("neither UTF-8, UTF-16 nor Windows-1252")
    return text.removeprefix("\ufeff")


def _records(
    bundles: Iterable[_Bundle | str], first: int, known: Sequence[str] | None
) -> Iterator[Records]:
    """A string among ``bundles`` is the reason why no more follow."""
    numbered = enumerate(bundles, first)
    while batch := list(itertools.islice(numbered, _BATCH_ROWS)):
        yield Records.of([_row(number, bundle, known) for number, bundle in batch])


def _row(
    number: int, bundle: _Bundle | str, known: Sequence[str] | None
) -> tuple[int, Record] | Reject:
    if isinstance(bundle, str):
        return Reject(number, bundle, "")
    try:
        record = bundle.record()
    except ValueError as error:
        raw = b"\n".join(filter(None, (bundle.caption, bundle.metadata)))
        return Reject.of(number, str(error), bundle.stem.encode(errors="replace") + b": " + raw)
    if known is not None and (late := {k: v for k, v in record.items() if k not in known}):
        record[_OTHER_KEYS] = json.dumps(late, ensure_ascii=False, default=text_of)
    return number, record


class _BundleSource(Source):
    """Walking a tar is slower than scoring it, so only the first bundles decide the columns."""

    def __init__(self, bundles: Iterable[_Bundle | str]) -> None:
        first = list(itertools.islice(bundles, _FIRST_BUNDLES))
        names = dict.fromkeys(["id", "image"])
        for records in _records(first, 1, None):
            names |= dict.fromkeys(records.columns)
        if len(first) == _FIRST_BUNDLES and any(getattr(each, "metadata", None) for each in first):
            names[_OTHER_KEYS] = None
        self.fields = text_fields(list(names))
        self._known = tuple(names)
        self._seen = len(first)


@dataclass(frozen=True)
class _Tar:
    stream: ByteStream
    name: str
    known: tuple[str, ...] = ()
    count: int = 0
    first: int = 1

    def read(self, columns: Sequence[str]) -> Iterator[Records]:
        return _records(self.bundles(), 1, self.known)

    def bundles(self) -> Iterator[_Bundle | str]:
        try:
            with open_tar(self.stream) as tar:
                yield from self._walk(tar)
        except TAR_ERRORS:
            yield "the tar is cut short or damaged"

    def _walk(self, tar: tarfile.TarFile) -> Iterator[_Bundle]:
        # `tar cf` does not keep a bundle's files together, so unfinished bundles wait.
        waiting: dict[str, _Bundle] = {}
        try:
            for member in tar_files(tar):
                folder, base = posixpath.split(name := posixpath.normpath(member.name))
                stem, suffix = posixpath.splitext(name)
                wanted = is_image(base) or suffix.lower() in (*CAPTION_SUFFIXES, ".json")
                if base.startswith(".") or folder.startswith("__MACOSX") or not wanted:
                    continue
                bundle = waiting.setdefault(stem, _Bundle(stem))
                if is_image(base):
                    bundle.image = f"{self.name}/{name}"
                elif content := tar.extractfile(member):
                    slot = "metadata" if suffix.lower() == ".json" else "caption"
                    setattr(bundle, slot, content.read(MAX_RECORD_BYTES + 1))
                if len(waiting) > 2 * limits.PART_RECORDS:
                    yield waiting.pop(next(iter(waiting)))
        except TAR_ERRORS:
            yield from waiting.values()
            raise
        yield from waiting.values()


class TarSource(_BundleSource):
    """``name`` is the tar's name under ``--images``."""

    def __init__(self, stream: ByteStream, name: str) -> None:
        if stream.compression == "zstd":
            raise InputError(f"{stream.location} is a tar compressed with zstd. Decompress it.")
        self._tar = _Tar(stream, name)
        super().__init__(self._tar.bundles())

    def parts(self) -> Sequence[Part]:
        count = self._seen if self._seen < _FIRST_BUNDLES else limits.PART_RECORDS // 2
        return [_Tar(self._tar.stream, self._tar.name, self._known, count)]


@dataclass(frozen=True)
class Sidecar:
    """A caption's file, and the image and the JSON file of the same stem, under one folder."""

    caption: str
    image: str | None
    metadata: str | None


@dataclass(frozen=True)
class _Sidecars:
    root: Location
    files: tuple[Sidecar, ...]
    first: int = 1
    known: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return len(self.files)

    def read(self, columns: Sequence[str]) -> Iterator[Records]:
        return _records(self.bundles(), self.first, self.known)

    def bundles(self) -> Iterator[_Bundle]:
        for each in self.files:
            metadata = self._content(each.metadata) if each.metadata else None
            stem = posixpath.splitext(each.caption)[0]
            yield _Bundle(stem, each.image, self._content(each.caption), metadata)

    def _content(self, name: str) -> bytes:
        with (self.root / name).open() as file:
            return file.read(min(file.size(), MAX_RECORD_BYTES + 1))


class SidecarSource(_BundleSource):
    """The images under a folder that have a caption's file beside them."""

    def __init__(self, root: Location, files: Sequence[Sidecar]) -> None:
        self._root, self._files = root, tuple(files)
        super().__init__(_Sidecars(root, self._files).bundles())

    def parts(self) -> Sequence[Part]:
        step = limits.PART_RECORDS
        return [
            _Sidecars(self._root, self._files[start : start + step], start + 1, self._known)
            for start in range(0, len(self._files), step)
        ]
