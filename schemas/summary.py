"""A bounded summary of any number of scored rows. Those of two shards add up to that of both."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from capvet.schemas.examples import Example, pick_examples, thin_examples
from capvet.schemas.guidelines import GUIDELINES, VIOLATION_SCORE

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

    @classmethod
    def of(cls, values: NDArray[Any], failing: NDArray[np.bool_]) -> Distribution:
        # As a float32, 0.8 lies a hair above 0.8.
        bins = np.clip(np.ceil(values * BINS - 1e-4).astype(int) - 1, 0, BINS - 1)
        counts = np.bincount(bins, minlength=BINS)
        return cls(float(values.sum(dtype=float)), int(failing.sum()), tuple(counts.tolist()))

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

    @classmethod
    def of(cls, table: pa.Table) -> ScoreSummary:
        """Summarise rows that have the record and score columns."""
        scores = {}
        for name in (*GUIDELINES, "mean", "min"):
            values = _present(table, f"ncam_{name}")
            scores[name] = Distribution.of(values, values <= VIOLATION_SCORE)
        match, findings = _present(table, "match"), _flat_findings(table)
        return cls(
            statuses=_counts(table, "status"),
            scores=scores,
            rules=_tally_rules(findings),
            image_statuses=_counts(table, "image_status"),
            match=Distribution.of(match, match < MATCH_THRESHOLD),
            examples=pick_examples(table, findings),
        )

    @property
    def rows(self) -> int:
        return sum(self.statuses.values())

    def __add__(self, other: ScoreSummary) -> ScoreSummary:
        return ScoreSummary(
            statuses=_merge(self.statuses, other.statuses),
            scores=_merge(self.scores, other.scores),
            rules=dict(sorted(_merge(self.rules, other.rules).items())),
            image_statuses=_merge(self.image_statuses, other.image_statuses),
            match=self.match + other.match,
            examples=thin_examples((*self.examples, *other.examples)),
        )


V = TypeVar("V", int, Distribution, RuleTally)


def _merge(left: Mapping[str, V], right: Mapping[str, V]) -> dict[str, V]:
    return {**left, **right} | {key: left[key] + right[key] for key in left if key in right}


def _present(table: pa.Table, column: str) -> NDArray[Any]:
    if column not in table.column_names:
        return np.empty(0)
    return table[column].drop_null().to_numpy()


def _counts(table: pa.Table, column: str) -> dict[str, int]:
    if column not in table.column_names:
        return {}
    counted = table[column].drop_null().value_counts().to_pylist()
    return {item["values"]: item["counts"] for item in counted}


def _flat_findings(table: pa.Table) -> pa.Table:
    """A row for each finding: its ``row``, ``rule``, ``guideline``, ``start`` and ``cost``."""
    nested = table["findings"].combine_chunks()
    rows, flat = pc.list_parent_indices(nested).to_numpy(), nested.flatten()
    guideline = pc.index_in(flat.field("guideline"), pa.array(list(GUIDELINES))).to_numpy()
    scores = np.stack([table[f"ncam_{name}"].to_numpy() for name in GUIDELINES], axis=1)
    cell = rows * len(GUIDELINES) + guideline
    cost = (1 - scores.ravel()[cell]) / np.bincount(cell)[cell]
    fields = {name: flat.field(name) for name in ("rule", "guideline", "start")}
    return pa.table({"row": rows, "cost": cost, **fields})


def _tally_rules(findings: pa.Table) -> dict[str, RuleTally]:
    groups = findings.group_by(["rule", "guideline"], use_threads=False).aggregate(
        [("row", "count_distinct"), ("cost", "sum")]
    )
    return {
        group["rule"]: RuleTally(group["guideline"], group["row_count_distinct"], group["cost_sum"])
        for group in groups.sort_by("rule").to_pylist()
    }
