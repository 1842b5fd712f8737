"""A bounded summary of any number of scored rows."""

from __future__ import annotations

from dataclasses import dataclass, field

from capvet.schemas.finding import Finding

BINS = 10
#: A caption whose ``match`` is below this is probably false.
MATCH_THRESHOLD = 0.5


@dataclass(frozen=True)
class Distribution:
    """How one column's values spread from 0 to 1."""

    total: float = 0.0
    #: How many values are violations or, for ``match``, below one half.
    failing: int = 0
    #: Counts of the values in [0, 0.1], (0.1, 0.2] and so on.
    histogram: tuple[int, ...] = (0,) * BINS

    @property
    def count(self) -> int:
        return sum(self.histogram)

    @property
    def mean(self) -> float | None:
        return self.total / self.count if self.count else None

    @property
    def failing_share(self) -> float | None:
        return self.failing / self.count if self.count else None

    def __add__(self, other: Distribution) -> Distribution:
        histogram = tuple(a + b for a, b in zip(self.histogram, other.histogram, strict=True))
        return Distribution(self.total + other.total, self.failing + other.failing, histogram)


@dataclass(frozen=True)
class RuleTally:
    """How often a rule fired, and what it cost."""

    guideline: str
    captions: int
    #: Points lost. What a caption lost on a guideline is shared among its findings there.
    cost: float

    def __add__(self, other: RuleTally) -> RuleTally:
        return RuleTally(self.guideline, self.captions + other.captions, self.cost + other.cost)


@dataclass(frozen=True)
class Example:
    """One scored row, cut down to what a page shows."""

    row_id: str
    id: str
    image: str | None
    caption: str
    #: Whether ``caption`` is only the start of the text.
    clipped: bool
    scores: dict[str, float]
    ncam_min: float
    ncam_mean: float
    findings: tuple[Finding, ...]
    match: float | None = None


@dataclass(frozen=True)
class ScoreSummary:
    """What the closing table and the report say about scored rows."""

    statuses: dict[str, int] = field(default_factory=dict)
    #: By guideline, and for ``mean`` and ``min``. ``min`` fails where any guideline is violated.
    scores: dict[str, Distribution] = field(default_factory=dict)
    rules: dict[str, RuleTally] = field(default_factory=dict)
    image_statuses: dict[str, int] = field(default_factory=dict)
    match: Distribution = Distribution()
    #: The worst captions overall and under each rule, and those least likely to be true.
    examples: tuple[Example, ...] = ()

    @property
    def rows(self) -> int:
        return sum(self.statuses.values())
