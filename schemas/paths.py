"""The type of an argument that names a file or a folder, and the place of the cache."""

import os
from pathlib import Path

StrPath = str | os.PathLike[str]


def cache_folder() -> Path:
    """Where the table of words, embeddings and converted models are kept."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    try:
        return Path(os.environ.get("CAPVET_CACHE") or Path(caches, "capvet")).expanduser()
    except RuntimeError as error:  # as in a container that runs under a bare user id
        raise FileNotFoundError("There is no home folder. Set CAPVET_CACHE to a folder.") from error
