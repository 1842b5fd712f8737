"""What every validator takes and gives."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from capvet.progress import log

#: JSON for a manifest. It changes whenever the answers would. Its ``name`` is for people.
Identity = dict[str, Any]


class Pair(NamedTuple):
    """The bytes of an image file, and a caption that is not blank."""

    image: bytes
    caption: str


@dataclass(frozen=True)
class Verdict:
    """Whether a caption is true of its image."""

    #: The probability that it is, or None if the image or the caption could not be judged.
    match: float | None
    image_status: str = "ok"
    #: Of a caption that makes several claims, the one that the image bears out least.
    weakest_claim: str | None = None


class Validator(Protocol):
    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        """A verdict for each pair, in order. A bad image gets its status and no match."""


@functools.cache
def warn_once(message: str) -> None:
    """Warn of something that holds for every batch, once in a process."""
    log.warning("%s", message)
