"""The type of an argument that names a file or a folder, and the place of the cache."""

import os
from pathlib import Path

StrPath = str | os.PathLike[str]


def cache_folder() -> Path:
    """Where the table of words, embeddings and converted models are kept."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("CAPVET_CACHE") or home / "capvet").expanduser()
