"""Finding a corpus's images under one folder."""

import functools
import itertools
import logging
import os
import posixpath
import re
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from pyarrow import fs

from capvet.folders.location import Location
from capvet.pictures.containers import StoredImage, open_container
from capvet.pictures.decoding import Status as Status
from capvet.pictures.picture import Picture
from capvet.schemas.errors import InputError

log = logging.getLogger("capvet")

T = TypeVar("T")

MAX_FILE_BYTES = 256 * 2**20
#: So many requests to an object store are in flight at once.
REQUESTS = 32

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+:(//|image/)")
_COCO_PREFIXES = ("", *(f"COCO_{s}_" for s in ("val2014", "train2014", "test2014", "test2015")))
_MAX_SUBFOLDERS = 32
_HUB_REPOSITORY = re.compile(r"(datasets|models|spaces)--.+")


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

    def decoded(self, name: str | None, status: Status, data: bytes | None) -> Picture | Status:
        """What ``read`` gave for ``name`` as a picture with pixels, or else its status."""
        if data is None:
            return status
        picture = Picture.of(data)
        return picture if picture.status == "ok" else picture.status

    def container_of(self, name: str | None) -> Location | None:
        """The tar, EPUB or Parquet file that the name leads into, if it leads into one."""
        inside = self._inside(name)
        return inside[0] if inside else None

    def in_order(self, names: Iterable[str | None]) -> Iterator[str | None]:
        """Each name once. Reading each as it comes goes through no container twice."""
        contained = defaultdict[Location, dict[str, list[str | None]]](dict)
        for name in dict.fromkeys(names):
            if inside := self._inside(name):
                contained[inside[0]].setdefault(inside[1], []).append(name)
            else:
                yield name
        for file, spellings in contained.items():
            try:
                order = open_container(file, self._info(file)).in_order(spellings)
            except PermissionError:
                order = iter(spellings)
            yield from (name for inner in order for name in spellings[inner])

    def stamp(self, name: str | None) -> str:
        """Text that changes when the image's file does, or the archive that holds it.

        It opens no file, and may be as old as this store.
        """
        path = self._relative(name or "")
        try:
            return (path and (self._stamp(path) or self._nearby(path, self._stamp))) or "missing"
        except PermissionError:
            return "unreadable"

    def _stamp(self, path: str) -> str | None:
        if not self._is_folder:
            return self._stamp_of(self.root.uri)
        files = itertools.accumulate(path.split("/"), "{}/{}".format, initial=self.root.uri)
        return next(filter(None, map(self._stamp_of, files)), None)

    @functools.cached_property
    def _stamp_of(self) -> Callable[[str], str | None]:
        """Remembers the folders and archives that many names begin with."""
        return functools.lru_cache(1024)(_local_stamp) if self.root.is_local else self._remote_stamp

    def _remote_stamp(self, uri: str) -> str | None:
        info = self._info(Location(uri))
        return f"{info.size} {info.mtime_ns}" if info.is_file else None

    @functools.cached_property
    def _info(self) -> Callable[[Location], fs.FileInfo]:
        """Remembers what an object store has said, since each answer costs a request."""
        return Location.info if self.root.is_local else functools.lru_cache(1024)(Location.info)

    def _inside(self, name: str | None) -> tuple[Location, str] | None:
        path = self._relative(name or "") or ""
        first, _, rest = path.partition("/")
        return self._split(path) or (self._split(rest) if first == self.root.name else None)

    def _split(self, path: str) -> tuple[Location, str] | None:
        """The file that a path leads into, and the rest of the path."""
        if not self._is_folder:
            return (self.root, path.removeprefix(f"{self.root.name}/")) if path else None
        for slash in re.finditer("/", path):
            if self._stamp_of(f"{self.root.uri}/{path[: slash.start()]}"):
                file = self.root / path[: slash.start()]
                return (file, path[slash.end() :]) if self._is_within(file) else None
        return None

    def _find(self, name: str | None) -> tuple[Status, StoredImage | None]:
        path = self._relative(name or "")
        try:
            entry = path and (self._entry(path) or self._nearby(path, self._entry))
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

    def _nearby(self, path: str, find: Callable[[str], T | None]) -> T | None:
        """For a folder one level too deep or too high, a name without its suffix, or COCO's id."""
        first, _, rest = path.partition("/")
        if rest:
            return find(rest) if first == self.root.name and self._is_folder else None
        others = [f"{folder}/{path}" for folder in self._subfolders]
        if "." not in path:
            others += [path + suffix for suffix in (".jpg", ".jpeg", ".png", ".webp")]
        found = [entry for other in others if (entry := find(other))]
        if not found and path.isdecimal():
            names = [f"{prefix}{path:0>12}.jpg" for prefix in _COCO_PREFIXES]
            folders = ["", *(f"{folder}/" for folder in self._subfolders)]
            # An id is one picture in all of COCO's releases, so the first will do.
            return next(filter(None, (find(f + n) for f in folders for n in names)), None)
        return found[0] if len(found) == 1 else None

    @functools.cached_property
    def _subfolders(self) -> list[str]:
        children = self.root.listing() if self._is_folder else {}
        names = [name for name, kind in children.items() if kind == fs.FileType.Directory]
        return names if len(names) <= _MAX_SUBFOLDERS else []

    def _entry(self, path: str) -> StoredImage | None:
        if inside := self._split(path):
            file, inner = inside
            info = self._info(file)
            return open_container(file, info).find(inner) if info.is_file else None
        if not self._is_within(file := self.root / path):
            return None
        info = self._info(file)
        return StoredImage(info.size, file.read_bytes) if info.is_file else None

    def _is_within(self, file: Location) -> bool:
        if not file.is_local:
            return True
        path = file.uri.encode(errors="surrogateescape")
        is_link = os.path.islink(path)  # noqa: PTH114 - Path is slower
        if not is_link and self._holds_folder(posixpath.dirname(file.uri)):
            return True
        if self._holds(file.uri):
            return not _real_path(file.uri).is_symlink()  # else the links go round in a circle
        _warn_of_links(self.root)
        return False

    def _holds(self, path: str) -> bool:
        return any(map(_real_path(path).is_relative_to, self._real_folders))

    @functools.cached_property
    def _holds_folder(self) -> Callable[[str], bool]:
        return functools.lru_cache(1024)(self._holds)

    @functools.cached_property
    def _real_folders(self) -> list[Path]:
        """The root and, in Hugging Face's cache, the blobs to which all its files are links.

        A repository has blobs of its own, which may be links to those that the cache shares.
        """
        root = _real_path(self.root.uri)
        above = (root, *root.parents)
        holders = [p for p in above if p.name == "snapshots" or _HUB_REPOSITORY.fullmatch(p.name)]
        return [root, *(holder.parent / "blobs" for holder in holders)]


def _local_stamp(path: str) -> str | None:
    """With the change time, since ``rsync`` and ``tar`` set a new file's modification time back."""
    try:
        found = os.stat(path.encode(errors="surrogateescape"))  # noqa: PTH116 - Path is slower
    except OSError:
        return None
    is_file = stat.S_ISREG(found.st_mode)
    return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}" if is_file else None


def _real_path(path: str) -> Path:
    """Arrow opens a name as UTF-8, whatever the locale."""
    return Path(os.fsdecode(os.path.realpath(path.encode(errors="surrogateescape"))))


@functools.cache
def _warn_of_links(root: Location) -> None:
    log.warning(
        "Links that lead out of %s are not followed, so those images count as missing. "
        "Give the folder that they lead to as `images=`.",
        root,
    )
