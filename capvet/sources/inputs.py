"""From the files, folders and globs that the user gives to a list of named inputs."""

import dataclasses
import fnmatch
import functools
import hashlib
import logging
import os
import posixpath
import re
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pyarrow import fs

from capvet.folders.location import Location
from capvet.folders.manifest import MANIFEST, STATE, Fingerprint, Manifest
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath
from capvet.sources.bundles import CAPTION_SUFFIXES, Sidecar
from capvet.sources.names import is_image

log = logging.getLogger("capvet")

#: A larger object in a store is known by its size, its time and some blocks of it.
_MAX_REMOTE_BYTES = 2**28
#: What marks a folder that capvet has written, or is writing.
_OUR_FILES = {MANIFEST, STATE}
_SIDE_FILE = re.compile(
    r"(readme|licen[sc]e|copying|changelog|notice|requirements)(\.\w+)?|thumbs\.db|~\$.*"
    r"|.*_stats\.json|dataset_(infos?|dict)\.json|state\.json"
    r"|.*\.(md|rst|py|ipynb|sh|ya?ml|toml|ini|cfg|log|html?|pdf|np[yz]|crc|lock|bak|tmp|idx|md5)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Input:
    """A file, or a folder of images with a caption's file beside each."""

    location: Location
    #: Its path under the folder or glob that found it, else its own name.
    path: str
    #: Whether a folder or glob found it, so that it may hold no captions.
    found: bool = False
    sidecars: tuple[Sidecar, ...] = ()
    #: ``path``, lengthened if an earlier input has the same.
    name: str = ""

    @functools.cached_property
    def fingerprint(self) -> Fingerprint:
        """By content, so that a copy is the same input and any edit makes another."""
        digest, size = hashlib.sha256(), 0
        for each in self.sidecars:
            digest.update(repr(each).encode(errors="replace"))
        names = [name for each in self.sidecars for name in (each.caption, each.metadata) if name]
        for file in [self.location / name for name in names] or [self.location]:
            with file.open() as stream:
                size += (own := stream.size())
                starts = range(0, own, 2**20)
                if not file.is_local and own > _MAX_REMOTE_BYTES:
                    digest.update(f"{own} {file.info().mtime_ns}".encode())
                    starts = starts[:: len(starts) // 8]
                for start in starts:
                    digest.update(stream.read_at(min(2**20, own - start), start))
        return Fingerprint(self.name, size, digest.hexdigest())


def find_inputs(given: StrPath | Sequence[StrPath]) -> list[Input]:
    """Each input once, in the order given, and by name within a folder or glob."""
    given = [given] if isinstance(given, str | os.PathLike) else given
    if not given:
        raise InputError("No input was given. Name a file, a folder or a glob.")
    inputs: dict[Location, Input] = {}
    names: set[str] = set()
    for path in given:
        for each in _expand(Location.of(path)):
            if each.location not in inputs:
                name = _distinct_name(each, names)
                inputs[each.location] = dataclasses.replace(each, name=name)
    return list(inputs.values())


def _distinct_name(each: Input, taken: set[str]) -> str:
    steps, depth = each.location.uri.split("/"), each.path.count("/") + 1
    name = each.path
    while name in taken:
        depth += 1
        name = "/".join(steps[-depth:]) + "'" * max(depth - len(steps), 0)
    taken.add(name)
    return name.encode(errors="replace").decode()


def _expand(location: Location) -> list[Input]:
    info = location.info()
    if info.type == fs.FileType.Directory:
        found = _choose(location, list(_walk(location, ["**"])))
    elif info.type == fs.FileType.File:
        return [Input(location, location.name)]
    elif location.is_local and _is_pipe(Path(location.uri)):
        raise InputError(f"{location} is a pipe, and capvet reads its input twice. Save it first.")
    elif wild := re.search(r"/[^/]*[*?[]", location.uri):
        root = Location(location.uri[: wild.start()] or "/")
        pattern = location.uri[wild.start() + 1 :].split("/")
        found = _choose(root, list(_walk(root, pattern)) if root.is_dir() else [])
    else:
        raise InputError(f"{location} does not exist. Give a file, a folder or a glob.")
    if not found:
        raise InputError(f"No file of captions was found in {location}. Check the path.")
    return found


def _is_pipe(path: Path) -> bool:
    return path.exists() and not stat.S_ISREG(path.stat().st_mode)


def _walk(
    folder: Location, pattern: Sequence[str], under: str = "", named: bool = True
) -> Iterator[str]:
    """The files that match a glob's steps. A folder that matches stands for all in it."""
    children = list_folder(folder)
    if not _OUR_FILES.isdisjoint(children):
        if not named:
            return  # such as this job's own output, in the folder of its input
        Manifest.load(folder)
    step, rest = pattern[0], pattern[1:]
    for name, kind in children.items():
        if name.startswith(("_", ".")) and not step.startswith(name[0]):
            continue
        is_folder = kind == fs.FileType.Directory
        own, after = (rest[0], rest[1:]) if step == "**" and rest else (step, rest)
        if fnmatch.fnmatchcase(name, own) and step + "".join(rest) != "**" and is_folder:
            yield from _walk(folder / name, after or ["**"], f"{under}{name}/")
        elif step == "**" and is_folder and not _loops(folder / name):
            yield from _walk(folder / name, pattern, f"{under}{name}/", named=False)
        elif fnmatch.fnmatchcase(name, own) and not after and kind == fs.FileType.File:
            yield under + name


def list_folder(folder: Location) -> dict[str, fs.FileType]:
    """What a folder holds, by name, from one listing."""
    store, path = folder.resolve()
    children = {}
    for info in store.get_file_info(fs.FileSelector(path)):
        try:
            children[info.base_name] = info.type
        except UnicodeDecodeError as error:
            log.warning("Passed over: %r in %s, whose name is not UTF-8.", error.object, folder)
    return dict(sorted(children.items()))


def _loops(folder: Location) -> bool:
    """Whether it is a link to a folder that holds it."""
    path = Path(folder.uri)
    return (
        folder.is_local
        and path.is_symlink()
        and path.parent.resolve().is_relative_to(path.resolve())
    )


def _choose(root: Location, paths: list[str]) -> list[Input]:
    """The inputs among the files under ``root``, without side files and second copies."""
    images = {posixpath.splitext(path)[0]: path for path in paths if is_image(path)}
    others = [
        path
        for path in paths
        if not is_image(path) and not _SIDE_FILE.fullmatch(posixpath.basename(path))
    ]
    sidecars = _sidecars(images, others)
    used = {name for each in sidecars for name in (each.caption, each.metadata)}
    # img2dataset lists each tar or folder of samples again in a Parquet file of the same stem.
    shards = {posixpath.dirname(each.caption) for each in sidecars}
    shards |= {path.removesuffix(".tar") for path in others if path.endswith(".tar")}
    used |= {f"{shard}.parquet" for shard in shards}
    inputs = [Input(root / path, path, found=True) for path in others if path not in used]
    if sidecars:
        if bare := len(images) - sum(each.image is not None for each in sidecars):
            log.warning("%s: %s of the images have no caption's file.", root, f"{bare:,}")
        inputs.append(Input(root, root.name, found=True, sidecars=sidecars))
    return inputs


def _sidecars(images: dict[str, str], others: list[str]) -> tuple[Sidecar, ...]:
    """Captions beside their images. Among many such, one whose image is lost counts too."""
    texts = {path: posixpath.splitext(path)[0] for path in others}
    texts = {path: stem for path, stem in texts.items() if path.lower().endswith(CAPTION_SUFFIXES)}
    votes: dict[str, int] = {}
    for stem in texts.values():
        folder = posixpath.dirname(stem)
        votes[folder] = votes.get(folder, 0) + (1 if stem in images or is_image(stem) else -1)
    known = set(others)
    return tuple(
        Sidecar(path, image, f"{stem}.json" if f"{stem}.json" in known else None)
        for path, stem in texts.items()
        if (image := stem if is_image(stem) else images.get(stem))
        or votes[posixpath.dirname(stem)] >= 0
    )
