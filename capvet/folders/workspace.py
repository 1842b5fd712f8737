"""What a job lends to the code that plans its stages."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from capvet.folders.location import Location

#: A small JSON result. ``rows`` feeds the progress bar. ``files`` names what the task wrote in
#: the output folder, so that it is done again if one of them is lost.
Receipt = dict[str, Any]


class Task(Protocol):
    """A piece of work. It must pickle."""

    @property
    def key(self) -> str:
        """Names the task within its stage. It is safe as a file name and the same on every run."""

    @property
    def size(self) -> int:
        """About as much work as scoring this many bytes of text."""


T = TypeVar("T", bound=Task)


class Workspace(Protocol):
    """Somewhere to keep files, and a way to run a stage."""

    @property
    def state(self) -> Location:
        """For small files that later runs on the same folder need."""

    @property
    def scratch(self) -> Location:
        """For files between stages. It is deleted when the job finishes."""

    def run(
        self, title: str, work: Callable[[T], Receipt], tasks: Sequence[T], items: str = ...
    ) -> Iterator[Receipt]:
        """Call ``work`` on the tasks that have no receipt yet, and give all receipts in order."""
