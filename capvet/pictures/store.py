"""Finding a corpus's images under one folder."""

import functools
import logging
import os
import posixpath
import re
from pathlib import Path
from typing import Literal

from pyarrow import fs

from capvet.folders.location import Location
from capvet.pictures.containers import Entry, find_inside
from capvet.schemas.errors import InputError

log = logging.getLogger("capvet")

Status = Literal["ok", "missing", "unreadable", "too_large"]

MAX_FILE_BYTES = 256 * 2**20

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+:(//|image/)")
_COCO_PREFIXES = ("", *(f"COCO_{s}_" for s in ("val2014", "train2014", "test2014", "test2015")))
_MAX_SUBFOLDERS = 32


class ImageStore:
    """The images under a folder, with those inside its tar, EPUB and Parquet files.

    A name never leads outside the folder, by ``..`` or by a link, and no URL is fetched.
    """

    def __init__(self, root: Location) -> None:
        if not root.exists():
            raise InputError(f"{root} does not exist. Give the images' folder as `images=`.")
        self.root = root
        self._is_folder = root.is_dir()

    def status(self, name: str | None) -> Status:
        """Whether the image is there, without reading it."""
        return self._find(name)[0]

    def read(self, name: str | None) -> tuple[Status, bytes | None]:
        """The image's bytes, if its status is ``ok``."""
        status, entry = self._find(name)
        try:
            return status, entry.read() if entry else None
        except (PermissionError, EOFError):
            return "unreadable", None

    def _find(self, name: str | None) -> tuple[Status, Entry | None]:
        path = self._relative(name or "")
        try:
            entry = path and (self._entry(path) or self._nearby(path))
        except PermissionError:
            return "unreadable", None
        if not entry:
            return "missing", None
        return ("too_large", None) if entry.size > MAX_FILE_BYTES else ("ok", entry)

    def _relative(self, name: str) -> str | None:
        name = name.replace("\\", "/").removeprefix("file://").removeprefix(f"{self.root.uri}/")
        path = posixpath.normpath(name)
        steps = path.split("/")
        too_long = len(path) > 1000 or any(
            len(step.encode(errors="replace")) > 240 for step in steps
        )
        outside = steps[0] in ("", ".", "..") or _URL.match(name)
        return None if outside or too_long or "\0" in path else path

    def _nearby(self, path: str) -> Entry | None:
        """For a folder one level too deep or too high, a name without its suffix, or COCO's id."""
        first, _, rest = path.partition("/")
        if rest:
            return self._entry(rest) if first == self.root.name and self._is_folder else None
        others = [f"{folder}/{path}" for folder in self._subfolders]
        if "." not in path:
            others += [path + suffix for suffix in (".jpg", ".jpeg", ".png", ".webp")]
        found = [entry for other in others if (entry := self._entry(other))]
        if not found and path.isdecimal():
            names = [f"{prefix}{path:0>12}.jpg" for prefix in _COCO_PREFIXES]
            folders = ["", *(f"{folder}/" for folder in self._subfolders)]
            # An id is one picture in all of COCO's releases, so the first will do.
            return next(filter(None, (self._entry(f + n) for f in folders for n in names)), None)
        return found[0] if len(found) == 1 else None

    @functools.cached_property
    def _subfolders(self) -> list[str]:
        children = self.root.listing() if self._is_folder else {}
        names = [name for name, kind in children.items() if kind == fs.FileType.Directory]
        return names if len(names) <= _MAX_SUBFOLDERS else []

    def _entry(self, path: str) -> Entry | None:
        if not self._is_folder:
            return find_inside(self.root, path.removeprefix(f"{self.root.name}/"))
        steps = path.split("/")
        for depth in range(len(steps), 0, -1):  # the image, else a file that holds it
            file = self.root / "/".join(steps[:depth])
            if file.is_local and not self._is_within(file):
                return None
            info = file.info()
            if info.type == fs.FileType.File:
                inner = "/".join(steps[depth:])
                return find_inside(file, inner) if inner else Entry(info.size, file.read_bytes)
            if info.type != fs.FileType.NotFound:
                return None
        return None

    def _is_within(self, file: Location) -> bool:
        real = _real_path(file)
        if any(real.is_relative_to(folder) for folder in self._real_folders):
            return not real.is_symlink()  # else the links go round in a circle
        _warn_of_links(self.root)
        return False

    @functools.cached_property
    def _real_folders(self) -> list[Path]:
        """The root and, in Hugging Face's cache, the blobs to which all its files are links."""
        root = _real_path(self.root)
        return [root, *(p.parent / "blobs" for p in root.parents if p.name == "snapshots")]


def _real_path(file: Location) -> Path:
    """Arrow opens a name as UTF-8, whatever the locale."""
    return Path(os.fsdecode(os.path.realpath(file.uri.encode(errors="surrogateescape"))))


@functools.cache
def _warn_of_links(root: Location) -> None:
    log.warning(
        "Links that lead out of %s are not followed, so those images count as missing. "
        "Give the folder that they lead to as `images=`.",
        root,
    )
