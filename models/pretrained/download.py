"""Fetches a published model from Hugging Face into the hub library's own cache."""

import contextlib
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from capvet.progress import log
from capvet.schemas.errors import InputError
from capvet.schemas.paths import cache_folder

_WEIGHTS = "model.safetensors"


class Pin(NamedTuple):
    """A commit of a model's repository, and the checksum of its weights."""

    revision: str
    sha256: str


#: The models that capvet ships a calibration for, which holds for these weights alone.
PINS = {
    "google/siglip2-base-patch16-224": Pin(
        "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    ),
    "google/siglip-base-patch16-224": Pin(
        "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
        "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    ),
    "Salesforce/blip-vqa-base": Pin(
        "787b3d35d57e49572baabd22884b3d5a05acf072",
        "33786eed34def0c95fa948128cb4386be9b9219aa2c2e25f1c9c744692121bb7",
    ),
    "facebook/detr-resnet-50": Pin(
        "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
        "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    ),
}


def local_copy(name: str) -> Path | None:
    """The folder of whatever was downloaded of ``name`` before. It asks no server."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json", revision=_revision(name))
    return Path(config).parent if isinstance(config, str) else None


def download(name: str, patterns: Sequence[str], *, again: bool = False) -> Path:
    """The folder that holds the files of ``name`` that match ``patterns``."""
    from huggingface_hub import constants, snapshot_download

    constants.HF_HUB_DISABLE_TELEMETRY = True  # for a program that imported it before capvet
    try:
        folder = snapshot_download(
            name, revision=_revision(name), allow_patterns=list(patterns), force_download=again
        )
    except Exception as error:  # its two transports' errors have no common base
        raise InputError(
            f"Cannot download {name} from Hugging Face ({type(error).__name__}). Check the name "
            "and the network and run the command again, or give a folder that holds the model."
        ) from error
    return Path(folder)


def verify_weights(name: str, folder: Path) -> None:
    """Download a pinned model's weights again if they fail their checksum."""
    if name not in PINS or _has_checksum(folder / _WEIGHTS, PINS[name].sha256):
        return
    log.warning("The weights of %s are damaged. Downloading them again.", name)
    if not _has_checksum(download(name, [_WEIGHTS], again=True) / _WEIGHTS, PINS[name].sha256):
        raise InputError(
            f"{folder / _WEIGHTS} is not the published file, even after a new download. "
            "Check the disk, and the mirror if HF_ENDPOINT names one."
        )


def _revision(name: str) -> str | None:
    return PINS[name].revision if name in PINS else None


def _has_checksum(file: Path, sha256: str) -> bool:
    """Hashing takes seconds, so a file that has passed is read again only once it is written to."""
    status = file.stat()
    state = f"{sha256}-{status.st_ino}-{status.st_size}-{status.st_mtime_ns}"
    with contextlib.suppress(OSError):
        if (cache_folder() / "verified" / state).exists():
            return True
    with file.open("rb") as stream:
        if hashlib.file_digest(stream, "sha256").hexdigest() != sha256:
            return False
    with contextlib.suppress(OSError):
        (cache_folder() / "verified").mkdir(parents=True, exist_ok=True)
        (cache_folder() / "verified" / state).touch()
    return True
