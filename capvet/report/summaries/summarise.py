"""Summaries of scored rows. Those of two shards combine into that of both."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from capvet.folders.violations import NEEDS_REVIEW, ONLY_FALSE
from capvet.report.summaries.candidates import (
    fails_on_a_claim,
    passes_with_a_doubt,
    pick_changes,
    pick_examples,
    pick_unscored,
)
from capvet.report.summaries.rankings import thin_changes, thin_examples, thin_unscored
from capvet.report.summaries.rows import own_rows
from capvet.schemas.columns.details import DOUBTED_BELOW
from capvet.schemas.columns.own import own_columns
from capvet.schemas.guidelines import GUIDELINES, VIOLATION_SCORE
from capvet.schemas.results.score_summary import (
    BINS,
    MATCH_THRESHOLD,
    SOUND_STATUSES,
    ClaimTally,
    Distribution,
    FixTally,
    RuleTally,
    ScoreSummary,
)

_NO_LISTS = pa.chunked_array([], pa.list_(pa.string()))
_JUDGED = ("status", "ncam_min", "match", "match_details", "image_kind", "details_status")
_UNSUPPORTED = pc.field("details_status") == "unsupported_kind"


def summarise(table: pa.Table) -> ScoreSummary:
    """Summarise rows that have the record and score columns."""
    judged = own_columns(table, _JUDGED)
    table = own_rows(table)
    scores = {}
    for name in (*GUIDELINES, "mean", "min"):
        values = _present(table, f"ncam_{name}")
        scores[name] = _distribution(values, values <= VIOLATION_SCORE)
    usefulness, match, details = (
        _present(table, name) for name in ("usefulness", "match", "match_details")
    )
    findings = _flat_findings(table)
    to_review = _to_review(table)
    problems = table["problems"] if "problems" in table.column_names else _NO_LISTS
    return ScoreSummary(
        statuses=_counts(table, "status"),
        scores=scores,
        rules=_tally_rules(findings),
        image_statuses=_counts(table, "image_status"),
        match=_distribution(match, match < MATCH_THRESHOLD),
        examples=pick_examples(table, findings),
        usefulness=_distribution(usefulness, np.zeros(0, np.bool_)),
        match_details=_distribution(details, details < MATCH_THRESHOLD),
        doubted_captions=int(fails_on_a_claim(table).sum()),
        passed_with_doubts=int(passes_with_a_doubt(table).sum()),
        claims=_tally_claims(table),
        unscored=pick_unscored(table.filter(~pc.field("status").isin(SOUND_STATUSES))),
        fixes=_tally_fixes(table),
        reviews=_counts(to_review, "status"),
        to_review=pick_unscored(to_review),
        problems=_counts(pa.table({"name": pc.list_flatten(problems)}), "name"),
        clean=int((pc.list_value_length(problems).to_numpy() == 0).sum()),
        image_kinds=_counts(table, "image_kind"),
        details_statuses=_counts(table, "details_status"),
        unsupported_kinds=_counts(judged.filter(_UNSUPPORTED), "image_kind"),
        only_false=len(judged.filter(ONLY_FALSE)),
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
        usefulness=one.usefulness + other.usefulness,
        match_details=one.match_details + other.match_details,
        doubted_captions=one.doubted_captions + other.doubted_captions,
        passed_with_doubts=one.passed_with_doubts + other.passed_with_doubts,
        claims=_merge(one.claims, other.claims),
        unscored=thin_unscored((*one.unscored, *other.unscored)),
        fixes=_combine_fixes(one.fixes, other.fixes),
        reviews=_merge(one.reviews, other.reviews),
        to_review=thin_unscored((*one.to_review, *other.to_review)),
        problems=_merge(one.problems, other.problems),
        clean=one.clean + other.clean,
        image_kinds=_merge(one.image_kinds, other.image_kinds),
        details_statuses=_merge(one.details_statuses, other.details_statuses),
        unsupported_kinds=_merge(one.unsupported_kinds, other.unsupported_kinds),
        only_false=one.only_false + other.only_false,
    )


def _to_review(table: pa.Table) -> pa.Table:
    """The rows that a person should look over, with the reason in place of their status."""
    if "page_review" not in table.column_names:
        return table[:0]
    rows = table.filter(NEEDS_REVIEW)
    return rows.drop_columns("status").rename_columns({"page_review": "status"})


def _combine_fixes(one: FixTally | None, other: FixTally | None) -> FixTally | None:
    if one is None or other is None:
        return one or other
    changes = thin_changes((*one.changes, *other.changes))
    return FixTally(one.changed + other.changed, _merge(one.rules, other.rules), changes)


def _distribution(values: NDArray[Any], failing: NDArray[np.bool_]) -> Distribution:
    # As a float32, 0.8 lies a hair above 0.8.
    bins = np.clip(np.ceil(values * BINS - 1e-4).astype(int) - 1, 0, BINS - 1)
    counts = np.bincount(bins, minlength=BINS)
    return Distribution(float(values.sum(dtype=float)), int(failing.sum()), tuple(counts.tolist()))


V = TypeVar("V", int, Distribution, RuleTally, ClaimTally)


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
    """A row for each finding: its ``row``, ``rule``, ``guideline`` and ``cost``."""
    nested = table["findings"].combine_chunks()
    rows, flat = pc.list_parent_indices(nested).to_numpy(), nested.flatten()
    guideline = pc.index_in(flat.field("guideline"), pa.array(list(GUIDELINES))).to_numpy()
    scores = np.stack([table[f"ncam_{name}"].to_numpy() for name in GUIDELINES], axis=1)
    cell = rows * len(GUIDELINES) + guideline
    cost = (1 - scores.ravel()[cell]) / np.bincount(cell)[cell]
    fields = {name: flat.field(name) for name in ("rule", "guideline")}
    return pa.table({"row": rows, "cost": cost, **fields})


def _tally_rules(findings: pa.Table) -> dict[str, RuleTally]:
    groups = findings.group_by(["rule", "guideline"], use_threads=False).aggregate(
        [("row", "count_distinct"), ("cost", "sum")]
    )
    return {
        group["rule"]: RuleTally(group["guideline"], group["row_count_distinct"], group["cost_sum"])
        for group in groups.sort_by("rule").to_pylist()
    }


def _tally_claims(table: pa.Table) -> dict[str, ClaimTally]:
    if "match_claims" not in table.column_names:
        return {}
    claims = table["match_claims"].combine_chunks().flatten()
    doubted = pc.less(claims.field("probability"), DOUBTED_BELOW)
    kinds = pa.table({"kind": claims.field("kind"), "doubted": doubted}).group_by(
        "kind", use_threads=False
    )
    counted = kinds.aggregate([("doubted", "count"), ("doubted", "sum")]).to_pylist()
    return {row["kind"]: ClaimTally(row["doubted_count"], row["doubted_sum"]) for row in counted}


def _tally_fixes(table: pa.Table) -> FixTally | None:
    if "fixes" not in table.column_names:
        return None
    now, before = (table[name].fill_null("") for name in ("caption", "original_caption"))
    fixed = table.filter(pc.not_equal(now, before))
    fixes = fixed["fixes"].combine_chunks()
    flat = pa.table({"row": pc.list_parent_indices(fixes), "rule": fixes.flatten().field("rule")})
    counted = flat.group_by("rule", use_threads=False).aggregate([("row", "count_distinct")])
    rules = {row["rule"]: row["row_count_distinct"] for row in counted.to_pylist()}
    return FixTally(len(fixed), rules, pick_changes(fixed))
