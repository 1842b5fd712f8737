"""Label Studio's own Python environment. It pins versions that clash with capvet's."""

import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

from capvet.schemas.errors import ServiceError

log = logging.getLogger("capvet")

VERSION = "1.23.2"


def environment() -> Path:
    """Where the server's packages go. It holds no labels, and can be deleted."""
    tools = os.environ.get("CAPVET_TOOLS") or Path.home() / ".cache" / "capvet-tools"
    return Path(tools).expanduser().absolute() / f"label-studio-{VERSION}"


def install() -> Path:
    """The Python of that environment, which is made on the first call."""
    folder = environment()
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    finished = folder / "installed"
    if finished.exists() and python.exists():
        return python
    log.info("Installing Label Studio %s into %s. This happens once.", VERSION, folder)
    for command in _commands(folder, python):
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            last = " ".join((done.stderr or done.stdout).strip().splitlines()[-2:])
            raise ServiceError(
                f"Could not install Label Studio {VERSION}: {last} "
                "Check that pip can reach your package index, and run this again."
            )
    finished.touch()
    return python


def _commands(folder: Path, python: Path) -> list[list[str | Path]]:
    package = f"label-studio=={VERSION}"
    if uv := shutil.which("uv"):
        return [
            [uv, "venv", "--allow-existing", "--python", sys.executable, folder],
            [uv, "pip", "install", "--python", python, package],
        ]
    return [[sys.executable, "-m", "venv", folder], [python, "-m", "pip", "install", package]]
