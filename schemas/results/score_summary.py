"""A bounded summary of any number of scored rows."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field

from capvet.schemas.columns.details import ABSTENTIONS, Box, CheckedClaim
from capvet.schemas.columns.finding import Finding
from capvet.schemas.columns.fixes import Fix

BINS = 10
#: A caption whose ``match`` or ``match_details`` is below this is probably false.
MATCH_THRESHOLD = 0.5
#: The statuses that are no fault.
SOUND_STATUSES = ("ok", "decorative", "not_checked")


@dataclass(frozen=True)
class Distribution:
    """How one column's values spread from 0 to 1."""

    total: float = 0.0
    #: How many values are violations or, for ``match`` and ``match_details``, below one half.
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
class ClaimTally:
    """How many claims of one kind were checked against their pictures, and how many doubted."""

    checked: int
    doubted: int

    def __add__(self, other: ClaimTally) -> ClaimTally:
        return ClaimTally(self.checked + other.checked, self.doubted + other.doubted)


@dataclass(frozen=True, kw_only=True)
class ShownDetails:
    """What the detail check found in a caption, as a report shows it."""

    match_details: float | None = None
    #: The doubted claims, weakest first or, where ``match_details`` fails without any, the weakest.
    doubts: tuple[CheckedClaim, ...] = ()
    #: How many further claims are doubted.
    more_doubts: int = 0
    #: By their words, where the picture shows some of the things that are not doubted.
    confirmed: dict[str, Box] = field(default_factory=dict)
    details_status: str | None = None
    image_kind: str | None = None


@dataclass(frozen=True)
class ShownRow(ShownDetails):
    """A row as a report shows it, with its place in the source."""

    row_id: str
    id: str
    image: str | None
    #: Of a long text, only the sentences that matter. Spans count from the start of this.
    caption: str
    #: Whether ``caption`` leaves anything out.
    clipped: bool
    _: KW_ONLY
    origin_file: str | None = None
    origin_line: int | None = None


@dataclass(frozen=True)
class ScoredRow(ShownRow):
    """A scored row."""

    scores: dict[str, float]
    ncam_min: float
    ncam_mean: float
    #: At least one for each rule that the caption breaks.
    findings: tuple[Finding, ...]
    match: float | None = None
    caption_hash: int = 0
    #: By rule, how many more findings the row has.
    more_findings: dict[str, int] = field(default_factory=dict)
    usefulness: float | None = None


@dataclass(frozen=True)
class UnscoredRow(ShownRow):
    """A row that has no scores."""

    status: str


@dataclass(frozen=True)
class FixedRow(ShownRow):
    """A row that ``fix`` changed."""

    original: str
    rules: tuple[str, ...]
    #: The spans of ``original`` that are gone, and those of ``caption`` that are new.
    removed: tuple[tuple[int, int], ...]
    added: tuple[tuple[int, int], ...]
    #: The first few changes, shortened. The summaries of format 2 lack them.
    fixes: tuple[Fix, ...] = ()


@dataclass(frozen=True)
class FixTally:
    """Counts and examples of the changes that ``fix`` made."""

    #: The captions that differ from their originals.
    changed: int = 0
    #: How many captions each rule changed.
    rules: dict[str, int] = field(default_factory=dict)
    #: A few for each rule.
    changes: tuple[FixedRow, ...] = ()


@dataclass(frozen=True)
class ScoreSummary:
    """The figures of scored rows, for the closing table and the report."""

    statuses: dict[str, int] = field(default_factory=dict)
    #: By guideline, and for ``mean`` and ``min``. ``min`` fails where any guideline is violated.
    scores: dict[str, Distribution] = field(default_factory=dict)
    rules: dict[str, RuleTally] = field(default_factory=dict)
    image_statuses: dict[str, int] = field(default_factory=dict)
    match: Distribution = Distribution()
    #: The worst under each guideline and rule, the least useful and the least likely to be true.
    examples: tuple[ScoredRow, ...] = ()
    usefulness: Distribution = Distribution()
    match_details: Distribution = Distribution()
    #: The captions that fail ``match_details`` for a claim of theirs, and not for their ``match``.
    doubted_captions: int = 0
    #: The captions that pass ``match_details``, though a claim of theirs is doubted.
    passed_with_doubts: int = field(default=0, kw_only=True)
    #: By kind of claim.
    claims: dict[str, ClaimTally] = field(default_factory=dict)
    #: The first few of each status that needs a look.
    unscored: tuple[UnscoredRow, ...] = ()
    #: None unless the rows come from ``fix``.
    fixes: FixTally | None = None
    #: For a sample, about how many records the input holds, if that is known.
    sampled_from: int | None = None
    #: How many images of pages a person should look over, by ``page_review``. They are no faults.
    reviews: dict[str, int] = field(default_factory=dict)
    #: The first few of each, with that value as their ``status``.
    to_review: tuple[UnscoredRow, ...] = ()
    #: How many rows have each problem, and how many have none. Older folders count neither.
    problems: dict[str, int] = field(default_factory=dict)
    clean: int = 0
    #: How many rows have each ``image_kind``, and each ``details_status``.
    image_kinds: dict[str, int] = field(default_factory=dict)
    details_statuses: dict[str, int] = field(default_factory=dict)
    #: By ``image_kind``, the rows whose ``details_status`` is ``unsupported_kind``.
    unsupported_kinds: dict[str, int] = field(default_factory=dict)
    #: The rows that fail ``match`` or ``match_details``, and have no other fault for the gate.
    only_false: int = 0

    @property
    def rows(self) -> int:
        return sum(self.statuses.values())

    @property
    def abstentions(self) -> dict[str, int]:
        """By ``details_status``, the rows whose details could not be checked."""
        return {why: rows for why, rows in self.details_statuses.items() if why in ABSTENTIONS}
