"""Summarising scored rows. The summaries of two shards combine into that of both."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from capvet.report.examples import pick_examples, thin_examples
from capvet.schemas.guidelines import GUIDELINES, VIOLATION_SCORE
from capvet.schemas.summary import BINS, MATCH_THRESHOLD, Distribution, RuleTally, ScoreSummary


def summarise(table: pa.Table) -> ScoreSummary:
    """Summarise rows that have the record and score columns."""
    scores = {}
    for name in (*GUIDELINES, "mean", "min"):
        values = _present(table, f"ncam_{name}")
        scores[name] = _distribution(values, values <= VIOLATION_SCORE)
    match, findings = _present(table, "match"), _flat_findings(table)
    return ScoreSummary(
        statuses=_counts(table, "status"),
        scores=scores,
        rules=_tally_rules(findings),
        image_statuses=_counts(table, "image_status"),
        match=_distribution(match, match < MATCH_THRESHOLD),
        examples=pick_examples(table, findings),
    )


def combine(one: ScoreSummary, other: ScoreSummary) -> ScoreSummary:
    """The summary of the rows of both."""
    return ScoreSummary(
        statuses=_merge(one.statuses, other.statuses),
        scores=_merge(one.scores, other.scores),
        rules=dict(sorted(_merge(one.rules, other.rules).items())),
        image_statuses=_merge(one.image_statuses, other.image_statuses),
        match=one.match + other.match,
        examples=thin_examples((*one.examples, *other.examples)),
    )


def _distribution(values: NDArray[Any], failing: NDArray[np.bool_]) -> Distribution:
    # As a float32, 0.8 lies a hair above 0.8.
    bins = np.clip(np.ceil(values * BINS - 1e-4).astype(int) - 1, 0, BINS - 1)
    counts = np.bincount(bins, minlength=BINS)
    return Distribution(float(values.sum(dtype=float)), int(failing.sum()), tuple(counts.tolist()))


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
