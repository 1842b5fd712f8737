"""Ending a process together with all that it started."""

import contextlib
import os
from typing import NoReturn

import psutil


def exit_with_children() -> NoReturn:
    """Exit now, from any thread. All that was committed is on disk, so nothing needs flushing."""
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(1)
