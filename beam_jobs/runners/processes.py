"""Ending a process together with all that it started."""

import contextlib
import os
from typing import NoReturn

import psutil

#: A launcher's exit status when one of its workers was killed or crashed.
WORKER_DIED = 75


def kill_children() -> None:
    """Kill every descendant of this process, and wait until they are gone."""
    children = psutil.Process().children(recursive=True)
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()
    psutil.wait_procs(children, timeout=2)


def exit_with_children(status: int) -> NoReturn:
    """Exit now, from any thread. All that was committed is on disk, so nothing needs flushing."""
    kill_children()
    os._exit(status)
