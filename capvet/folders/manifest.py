"""``_manifest.json``: written last, it says that a folder is finished and what made it."""

from __future__ import annotations

import dataclasses
import itertools
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import msgspec

from capvet.folders.location import Location
from capvet.schemas.errors import InputError
from capvet.schemas.version import FORMAT_VERSION, VERSION

MANIFEST = "_manifest.json"
SUMMARY = "_summary.json"
REPORT = "_report.html"
REJECTS = "_rejects"
#: capvet's own folder in an output: the record of what it wrote, the lock and a job's state.
STATE = ".capvet"

T = TypeVar("T")

Kind = Literal[
    "scores", "pairs", "labels", "compliance", "validator", "details", "evaluation", "export"
]


@dataclass(frozen=True)
class Fingerprint:
    """Tells whether an input has changed. It holds no absolute path."""

    name: str
    size: int
    digest: str
    #: The version of the readers that made rows of it.
    reader_version: int = 1


@dataclass(frozen=True)
class PageFile:
    """Where a page or a book was when it was scored."""

    #: As in its `Fingerprint`.
    name: str
    format: str
    uri: str
    #: The folder that was given, from which its images are named.
    site: str
    #: Whether its ``origin_file`` leads to it from the working folder.
    is_relative: bool

    def location(self, origin: str) -> Location:
        """In a project that was copied or moved, it is the page that is here."""
        here = Location.of(origin)
        return here if self.is_relative and here.exists() else Location(self.uri)

    def relative_path(self, origin: str) -> str:
        """From the working folder if it lies there, else from the folder that was given."""
        path = str(location := self.location(origin))
        return self.uri.removeprefix(self.site) if path == location.uri else path


@dataclass(frozen=True)
class Manifest:
    """What a stored folder holds, and the settings and inputs that made it."""

    kind: Kind
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: tuple[Fingerprint, ...] = ()
    scorer_version: str | None = None
    read: int = 0
    written: int = 0
    rejected: int = 0
    #: The shards that a job wrote. A copy of the folder that lacks one is not whole.
    shards: tuple[str, ...] = ()
    #: Of the shards' bytes, so it changes whenever a row does. Older folders have none.
    digest: str | None = None
    #: Where the images were, for the commands that show them. It decides no row.
    images: str | None = None
    #: Where the models and servers were, by argument, for `fix` to use again. They decide no row.
    resources: dict[str, str] = field(default_factory=dict)
    #: Where the pages were, by ``origin_file``, for the report and `fix`. They decide no row.
    pages: dict[str, PageFile] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION
    capvet_version: str = VERSION

    def write(self, folder: Location) -> None:
        """Mark ``folder`` as finished."""
        self.write_to(folder / MANIFEST)

    def write_to(self, file: Location) -> None:
        """Write a file that ``parse`` reads."""
        file.write_json(dataclasses.asdict(self))

    @classmethod
    def load(cls, folder: Location, *kinds: Kind) -> Manifest:
        """The manifest of a finished folder, which must be one of ``kinds`` if any are given."""
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder. Give one that capvet wrote.")
        if not (folder / MANIFEST).exists():
            raise InputError(
                f"{folder} has no {MANIFEST}: capvet did not write it, or has not finished. "
                "Run the command that makes it again, and it resumes."
            )
        manifest = cls.parse(folder / MANIFEST)
        if kinds and manifest.kind not in kinds:
            raise InputError(
                f"{folder} is a {manifest.kind} folder. Give a {' or '.join(kinds)} folder."
            )
        if missing := manifest.missing_shards(folder):
            raise InputError(
                f"{folder} lacks {missing[0]}, which its manifest lists. "
                "Restore it, or run the command that made the folder again."
            )
        return manifest

    @classmethod
    def parse(cls, file: Location) -> Manifest:
        """The manifest in ``file``, whatever the state of its folder."""
        try:
            stored = file.read_json()
            if stored["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{file.parent} has format version {stored['format_version']}, and this "
                    f"capvet reads up to {FORMAT_VERSION}. Upgrade capvet."
                )
            return msgspec.convert(stored, cls)
        except (ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
            raise InputError(
                f"{file} is damaged ({error}). Restore it, or choose a new folder."
            ) from error

    def page_holding(self, origin: str) -> str | None:
        """The key in ``pages`` of a row's ``origin_file``, which may be a chapter of a book."""
        holders = itertools.accumulate(origin.split("/"), "{}/{}".format)
        return next(filter(self.pages.__contains__, holders), None)

    def missing_shards(self, folder: Location) -> list[str]:
        """The listed shards that ``folder`` does not hold."""
        unseen = set(self.shards) - folder.listing().keys()
        return sorted(name for name in unseen if "/" not in name or not (folder / name).exists())


def write_summary(folder: Location, summary: object) -> None:
    """Store the figures that a folder keeps beside its manifest."""
    # On one line, since `json` takes several times as long to indent.
    (folder / SUMMARY).write_json(msgspec.to_builtins(summary), indent=None)


def read_summary(folder: Location, kind: type[T]) -> T:
    """What `write_summary` stored."""
    file = folder / SUMMARY
    remedy = "Restore it, or delete it and make the folder again with `overwrite=True`."
    if not file.exists():
        raise InputError(f"{file} is missing, and the report is made from it. {remedy}")
    try:
        return msgspec.convert(file.read_json(), kind)
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{file} is damaged ({error}). {remedy}") from error
