"""``_manifest.json``: written last, it says that a folder is finished and what made it."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from typing import Any, Literal

from capvet.schemas.errors import InputError
from capvet.schemas.storage import Location
from capvet.schemas.version import FORMAT_VERSION, VERSION

MANIFEST = "_manifest.json"
SUMMARY = "_summary.json"
REPORT = "_report.html"
REJECTS = "_rejects"

Kind = Literal["scores", "pairs", "labels", "compliance", "validator", "evaluation", "export"]


@dataclass(frozen=True)
class Fingerprint:
    """Tells whether an input has changed. It holds no absolute path."""

    name: str
    size: int
    digest: str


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
    #: Where the images were, for the commands that show them. It decides no row.
    images: str | None = None
    format_version: int = FORMAT_VERSION
    capvet_version: str = VERSION

    def write(self, folder: Location) -> None:
        """Mark ``folder`` as finished."""
        (folder / MANIFEST).write_json(dataclasses.asdict(self))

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
        try:
            manifest = cls._parse((folder / MANIFEST).read_json(), folder)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{folder / MANIFEST} is damaged ({error}). Restore it, or make the folder again."
            ) from error
        if kinds and manifest.kind not in kinds:
            raise InputError(
                f"{folder} is a {manifest.kind} folder. Give a {' or '.join(kinds)} folder."
            )
        return manifest

    @classmethod
    def _parse(cls, stored: dict[str, Any], folder: Location) -> Manifest:
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {stored['format_version']}, and this capvet reads "
                f"up to {FORMAT_VERSION}. Upgrade capvet."
            )
        known = {f.name: stored[f.name] for f in dataclasses.fields(cls) if f.name in stored}
        known["inputs"] = tuple(Fingerprint(**item) for item in stored.get("inputs", ()))
        return cls(**known)
