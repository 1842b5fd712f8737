"""Telling a file's format from its content, whatever its name."""

import re

from capvet.folders.location import Location
from capvet.schemas.errors import InputError
from capvet.schemas.settings import Reading
from capvet.sources.bundles import TarSource
from capvet.sources.json.layouts import JSON_FORMATS, is_json, open_json
from capvet.sources.parquet import ParquetSource
from capvet.sources.records import NoCaptionsError, Source
from capvet.sources.referit import PICKLE, open_refs
from capvet.sources.spreadsheet import open_workbook
from capvet.sources.streams import ByteStream
from capvet.sources.text.head import Head
from capvet.sources.text.sniffing import open_text

_BINARY = {
    "parquet": re.compile(rb"PAR1[\x00-\x1f]"),
    "xlsx": re.compile(rb"PK\x03\x04"),
    "webdataset": re.compile(rb".{257}ustar[\0 ]", re.DOTALL),
    "referit": PICKLE,
}
FORMATS = ("csv", "tsv", "text", "flickr8k", *JSON_FORMATS, *_BINARY)
_ALIASES = {"txt": "text", "lines": "text", "ndjson": "jsonl", "tar": "webdataset"}

_OTHER_FILES = {
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Office file. Save it as xlsx or CSV",
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP": "an image. Give its folder as --images",
    rb"%PDF-": "a PDF. Save the captions as CSV",
    rb"ARROW1|\xff\xff\xff\xff": "an Arrow file. Save it as Parquet",
    rb"SQLite format 3": "a database. Export the table as CSV",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file with `git lfs pull`",
    rb"(?i)\s*<(\?xml|!doctype html|html)": "HTML or XML. Save the captions as CSV",
}
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19]")


def check_format(reading: Reading) -> str | None:
    """The format that the user named, under its usual name."""
    if reading.format is None:
        return None
    name = _ALIASES.get(reading.format.lower(), reading.format.lower())
    if name not in FORMATS:
        raise InputError(f"--format {reading.format} is unknown. Give one of {', '.join(FORMATS)}.")
    return name


def open_source(location: Location, name: str, reading: Reading) -> Source:
    """The reader for a file. ``name`` is its name under ``--images``, if it holds images."""
    stream, wanted = ByteStream.of(location), reading.format
    start = stream.head()
    found = next((kind for kind, magic in _BINARY.items() if magic.match(start)), None)
    needs_magic = found is not None or (wanted in _BINARY and wanted != "referit")
    if needs_magic and wanted not in (None, found):
        raise InputError(f"{location} is not in the format {wanted}. Leave out --format.")
    match found:
        case "parquet":
            return ParquetSource(stream, name, reading)
        case "xlsx":
            return open_workbook(stream, reading)
        case "webdataset":
            return TarSource(stream, name)
        case "referit":
            return open_refs(stream)
    head = Head.of(stream.as_text(reading.encoding))
    if not head.data.strip():
        raise NoCaptionsError(f"{location} is empty. Give a file that holds captions.")
    if wanted is None:
        _check_is_text(location, start, head)
    may_be_json = wanted in (None, "referit") and reading.delimiter is None
    if wanted in JSON_FORMATS or (may_be_json and is_json(head)):
        return open_json(head, reading)
    return open_text(head, reading)


def _check_is_text(location: Location, start: bytes, head: Head) -> None:
    for magic, what in _OTHER_FILES.items():
        if re.match(magic, start, re.DOTALL):
            raise NoCaptionsError(f"{location} is {what}.")
    sample = head.data[:4096].rstrip(b"\0")
    if not sample or len(_CONTROLS.findall(sample)) > max(len(sample) / 25, 8):
        raise NoCaptionsError(
            f"{location} is not text, nor any format that capvet reads. Save it as CSV, JSON "
            "Lines or Parquet; if it is text after all, give --encoding or --format."
        )
