"""A stage: one function mapped over tasks, each of which leaves a receipt when it is done.

Receipts are how a job resumes, shows progress and gathers results on any runner: Beam's
metrics come only at the end, and on Dask not at all.
"""

import json
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from capvet.folders.location import PARTIAL_PREFIX, Location
from capvet.folders.workspace import Receipt, Task
from capvet.schemas import errors


@dataclass(frozen=True)
class Stage:
    """What a worker calls on each task. ``work`` may be called twice for one task."""

    work: Callable[[Any], Receipt]
    receipts: Location

    def __call__(self, task: Task) -> None:
        try:
            receipt = json.dumps(self.work(task)).encode()
            (self.receipts / task.key).write_bytes(zlib.compress(receipt))
        except errors.CapvetError as error:
            raise RuntimeError(_wrap(error)) from error
        except OSError as error:
            raise RuntimeError(_wrap(stopped_by(error))) from error

    def finished(self) -> set[str]:
        """The keys of the tasks that have a receipt."""
        names = (child.name for child in self.receipts.children())
        return {name for name in names if not name.startswith(PARTIAL_PREFIX)}

    def receipt(self, key: str) -> Receipt:
        """What a finished task returned."""
        return json.loads(zlib.decompress((self.receipts / key).read_bytes()))


def stopped_by(error: OSError) -> errors.JobError:
    """The message for a full disk, a lost mount and their like."""
    return errors.JobError(
        f"The job could not read or write a file ({error}). Its finished work is kept: "
        "mend the cause, then run the same command to resume."
    )


# Runners hand back a worker's exception as text inside their own, quoted in various ways.
_WRAPPED = re.compile(r"capvet-error:(\w+):([\w.~%-]*);")


def _wrap(error: errors.CapvetError) -> str:
    return f"capvet-error:{type(error).__name__}:{quote(str(error), safe='', errors='replace')};"


def unwrap(failure: str) -> errors.CapvetError | None:
    """The error that a task raised on purpose, if the text of a runner's failure holds one."""
    found = _WRAPPED.search(failure)
    return found and getattr(errors, found[1], errors.CapvetError)(unquote(found[2]))
