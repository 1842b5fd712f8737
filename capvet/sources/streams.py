"""A file's bytes with its compression undone, and in UTF-8 if it declares another encoding."""

import bz2
import codecs
import contextlib
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import pyarrow as pa

from capvet.folders.location import Location
from capvet.schemas.errors import InputError
from capvet.sources.decoding import decode

CHUNK_BYTES = 2**18
_REQUEST_BYTES = 2**22

_MAGIC = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d(1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd",
}
_READERS: dict[str, Callable[[Any], Callable[[int], bytes]]] = {
    # `read1` gives all that precedes the damage in a broken file, where `read` would drop some.
    "gzip": lambda stream: gzip.GzipFile(fileobj=stream, mode="rb").read1,
    "bz2": lambda stream: bz2.BZ2File(stream).read1,
    "xz": lambda stream: lzma.LZMAFile(stream).read1,  # noqa: SIM115
    "zstd": lambda stream: pa.CompressedInputStream(stream, "zstd").read,
}
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
    ((codecs.BOM_UTF8,), "utf-8"),
)

# What cannot be decoded becomes a byte that is not UTF-8, so that only its record is rejected.
_SPOIL = "capvet-spoil"
codecs.register_error(_SPOIL, lambda error: ("\udcff", error.end))


class DamagedError(Exception):
    """A compressed stream breaks off. All that came before it has been given."""


@dataclass(frozen=True)
class ByteStream:
    """Offsets count the bytes after decompression and re-encoding."""

    location: Location
    compression: str | None = None
    #: None when nothing declares it: the text is then UTF-8, or else Windows-1252.
    encoding: str | None = None

    @classmethod
    def of(cls, location: Location) -> "ByteStream":
        """With the compression that the file's first bytes announce."""
        with location.open() as stream:
            start = stream.read(10)
        return cls(location, next((k for k, v in _MAGIC.items() if re.match(v, start)), None))

    def as_text(self, encoding: str | None) -> "ByteStream":
        """In ``encoding`` if one is given, else in the one that the first bytes show."""
        name = _codec(encoding) if encoding else _marked_encoding(self.head())
        return ByteStream(self.location, self.compression, name)

    @property
    def seekable(self) -> bool:
        return self.compression is None and self.encoding in (None, "utf-8")

    def head(self) -> bytes:
        """The first chunk, from which formats are told."""
        try:
            return next(self.chunks(), b"")
        except (DamagedError, UnicodeError) as error:
            raise InputError(
                f"{self.location} cannot be read: {error}. Check the file, and any --encoding."
            ) from error

    def chunks(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """The bytes from ``start`` to ``end``. Unless seekable, it reads up to ``start`` too."""
        with self.raw(None if end is None or not self.seekable else end - start) as stream:
            at = stream.seek(start) if self.seekable else 0
            if self.compression:
                found = _decompressed(_READERS[self.compression](stream), self.compression)
            else:
                found = iter(lambda: stream.read(CHUNK_BYTES), b"")
            if self.encoding not in (None, "utf-8"):
                found = _as_utf8(found, str(self.encoding))
            for chunk in found:
                if wanted := chunk[max(start - at, 0) : None if end is None else end - at]:
                    yield wanted
                at += len(chunk)
                if end is not None and at >= end:
                    return

    def raw(self, wanted: int | None = None) -> BinaryIO:
        """The file as it is stored. From an object store, each read would be a request."""
        size = io.DEFAULT_BUFFER_SIZE if self.location.is_local else _REQUEST_BYTES
        return io.BufferedReader(self.location.open(), max(min(size, wanted or size), 1))

    def read_all(self) -> bytes:
        """For the formats that cannot be streamed."""
        try:
            return b"".join(self.chunks())
        except DamagedError as error:
            raise InputError(f"{self.location}: {error}. Fetch the file again.") from error

    @contextlib.contextmanager
    def open(self) -> Iterator[pa.NativeFile]:
        """As a file that can seek, which for a compressed one means holding it in memory."""
        with pa.BufferReader(self.read_all()) if self.compression else self.location.open() as file:
            yield file


def read_text(location: Location, encoding: str | None = None) -> str:
    """A whole file as text, however it is compressed or encoded."""
    data = ByteStream.of(location).as_text(encoding).read_all()
    if (text := decode(data, western=encoding is None)) is None:
        raise InputError(f"{location} is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return text.removeprefix("\ufeff")


def _decompressed(read: Callable[[int], bytes], compression: str) -> Iterator[bytes]:
    held = bytearray()
    try:
        while piece := read(2**14):
            held += piece
            if len(held) >= CHUNK_BYTES:
                yield bytes(held[:CHUNK_BYTES])
                del held[:CHUNK_BYTES]
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and (error.errno or str(error).startswith("AWS")):
            raise  # the disk or the network failed, and the file may be sound
        if held:
            yield bytes(held)
        raise DamagedError(f"the {compression} data is cut short or damaged") from error
    if held:
        yield bytes(held)


def _as_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)(_SPOIL)
    for chunk in chunks:
        yield decoder.decode(chunk).encode(errors="surrogateescape")
    yield decoder.decode(b"", final=True).encode(errors="surrogateescape")


def _codec(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError as error:
        raise InputError(
            f"--encoding {name} is not an encoding. Give one such as utf-8, cp1252 or utf-16."
        ) from error
    return codecs.lookup(name).name.removesuffix("-sig")


def _marked_encoding(head: bytes) -> str | None:
    for marks, name in _MARKS:
        if head.startswith(marks):
            return name
    # Without a mark, UTF-16 shows by the zero in every other byte of Latin text.
    even, odd = head[0:2000:2], head[1:2000:2]
    for low, high, name in ((even, odd, "utf-16-le"), (odd, even, "utf-16-be")):
        if high.count(0) > len(high) / 2 and low.count(0) < len(low) / 20:
            return name
    return None
