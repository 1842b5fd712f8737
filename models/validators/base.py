"""The validator interface: pairs in, verdicts out."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from capvet.pictures.feeding import Feeding
from capvet.progress import log
from capvet.schemas.columns.details import CheckedClaim
from capvet.schemas.validator import Pair as Pair

#: JSON for a manifest. It changes whenever the answers would. Its ``name`` is for people.
Identity = dict[str, Any]


@dataclass(frozen=True)
class Verdict:
    """Whether a caption is true of its image. Its fields are named as their columns are."""

    #: The probability that it is about the image, or None if either could not be judged.
    match: float | None
    image_status: str = "ok"
    #: Of a caption of several sentences or clauses, the one that the image bears out least.
    weakest_claim: str | None = None
    #: One of `IMAGE_KINDS`, if the validator can tell.
    image_kind: str | None = None
    #: If the details were checked: the probability that all of it is true, and each claim.
    match_details: float | None = None
    match_claims: tuple[CheckedClaim, ...] | None = None
    #: If they were asked for, one of `DETAILS_STATUSES`.
    details_status: str | None = None


class Validator(Protocol):
    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        """A verdict for each pair, in order. A bad image gets its status and no match."""


def feeding_of(validator: object) -> Feeding:
    """A validator may have a ``feeding``. One that wraps another passes that one's on."""
    return getattr(validator, "feeding", Feeding())


@functools.cache
def warn_once(message: str) -> None:
    """Warn of something that holds for every batch, once in a process."""
    log.warning("%s", message)
