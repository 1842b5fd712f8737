"""SugarCrepe's files: JSON objects of items with a filename, a caption and a negative caption."""

import pyarrow as pa

from capvet.folders.location import Location
from capvet.schemas.errors import InputError

#: A true caption and a false one of the same image, a row for each such pair.
CONTRAST_SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("kind", "image", "caption", "negative")]
)

_SNIFFED_BYTES = 4096


def sugarcrepe_files(path: Location) -> list[Location]:
    """The SugarCrepe files that ``path`` is or holds; none if it is something else."""
    files = path.children() if path.is_dir() else [path]
    return [file for file in files if file.name.endswith(".json") and _is_sugarcrepe(file)]


def read_sugarcrepe(files: list[Location]) -> pa.Table:
    """The files' items in ``CONTRAST_SCHEMA``. An item's kind is the name of its file."""
    rows = []
    for file in files:
        try:
            rows += [
                {
                    "kind": file.name.removesuffix(".json"),
                    "image": str(item["filename"]),
                    "caption": str(item["caption"]),
                    "negative": str(item["negative_caption"]),
                }
                for item in file.read_json().values()
            ]
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{file} is not in SugarCrepe's layout ({error!r}). "
                "Each item needs filename, caption and negative_caption."
            ) from error
    return pa.Table.from_pylist(rows, CONTRAST_SCHEMA)


def _is_sugarcrepe(file: Location) -> bool:
    if not file.exists() or file.is_dir():
        return False
    with file.open() as stream:
        head = stream.read(_SNIFFED_BYTES).removeprefix(b"\xef\xbb\xbf")
    return b"".join(head.split()).partition(b":")[2].startswith(b"{") and (
        b'"negative_caption"' in head
    )
