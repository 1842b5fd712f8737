"""Fetches a published model from Hugging Face into the hub library's own cache."""

from collections.abc import Sequence
from pathlib import Path

from capvet.schemas.errors import InputError


def local_copy(name: str) -> Path | None:
    """The folder of whatever was downloaded of ``name`` before. It asks no server."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json")
    return Path(config).parent if isinstance(config, str) else None


def download(name: str, patterns: Sequence[str]) -> Path:
    """The folder that holds the files of ``name`` that match ``patterns``."""
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=list(patterns)))
    except Exception as error:  # its two transports' errors have no common base
        raise InputError(
            f"Cannot download {name} from Hugging Face ({type(error).__name__}). Check the name "
            "and the network and run the command again, or give a folder that holds the model."
        ) from error
