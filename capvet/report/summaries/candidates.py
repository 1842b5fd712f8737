"""Candidates for the lists in ``rankings.py``, found without a loop over rows."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from capvet.report.summaries import rankings
from capvet.report.summaries.examples import Row, change_of, example_of, unscored_of
from capvet.schemas.columns.details import ABSTENTIONS, DOUBTED_BELOW
from capvet.schemas.guidelines import GUIDELINES, VIOLATION_SCORE
from capvet.schemas.results.score_summary import (
    MATCH_THRESHOLD,
    FixedRow,
    ScoredRow,
    UnscoredRow,
)

Rows = NDArray[np.int64]


def pick_examples(table: pa.Table, findings: pa.Table) -> tuple[ScoredRow, ...]:
    """Choose among the scored rows. ``findings`` has the ``row`` and ``rule`` of each finding."""
    means, hashes = table["ncam_mean"].to_numpy(), table["caption_hash"].to_numpy()
    scored, ids = np.flatnonzero(~np.isnan(means)), np.argsort(_sorted(table, "row_id"))
    scores = {name: table[f"ncam_{name}"].to_numpy() for name in GUIDELINES}

    def lowest(rows: Rows, values: NDArray[Any], count: int, *, distinct: bool = True) -> Rows:
        def head(rows: Rows) -> Rows:
            rows = rows[np.lexsort((ids[rows], means[rows], values[rows]))]
            if distinct:
                rows = rows[np.sort(np.unique(hashes[rows], return_index=True)[1])]
            return rows[:count]

        rows = rows[~np.isnan(values[rows])]
        if len(rows) > (enough := 4 * count):  # unless those repeat, no others need sorting
            rough = values[rows]
            if len(found := head(rows[rough <= np.partition(rough, enough)[enough]])) == count:
                return found
        return head(rows)

    heads = [
        lowest(np.flatnonzero(values <= VIOLATION_SCORE), values, rankings.LONG)
        for values in scores.values()
    ]
    by_rule = findings.group_by(["guideline", "rule"], use_threads=False).aggregate(
        [("row", "list")]
    )
    for guideline, rows in zip(by_rule["guideline"].to_pylist(), by_rule["row_list"], strict=True):
        heads.append(lowest(rows.values.to_numpy(), scores[guideline], rankings.SHORT))
    if "usefulness" in table.column_names:
        heads.append(lowest(scored, table["usefulness"].to_numpy(), rankings.LONG))
    if "match" in table.column_names:
        heads.append(lowest(scored, table["match"].to_numpy(), rankings.LONG, distinct=False))
    if "match_details" in table.column_names:
        details = table["match_details"].to_numpy()
        for chosen in (fails_on_a_claim(table), passes_with_a_doubt(table)):
            heads.append(lowest(np.flatnonzero(chosen), details, rankings.LONG, distinct=False))
    if {"match", "details_status"} <= set(table.column_names):
        abstained = pc.is_in(table["details_status"], pa.array(ABSTENTIONS)).to_numpy()
        rows = scored[abstained[scored]]
        heads.append(lowest(rows, table["match"].to_numpy(), rankings.SHORT, distinct=False))
    return rankings.worst_first(map(example_of, _take(table, heads)))


def fails_on_a_claim(table: pa.Table) -> NDArray[np.bool_]:
    """Which scored rows fail ``match_details``, other than those that ``match`` ruled out."""
    if "match_details" not in table.column_names:
        return np.zeros(len(table), np.bool_)
    claims = pc.list_value_length(table["match_claims"]).fill_null(0).to_numpy()
    failing = table["match_details"].to_numpy() < MATCH_THRESHOLD
    return failing & (claims > 0) & table["ncam_mean"].is_valid().to_numpy()


def passes_with_a_doubt(table: pa.Table) -> NDArray[np.bool_]:
    """Which scored rows pass ``match_details``, though a claim of theirs is doubted."""
    doubted = np.zeros(len(table), np.bool_)
    if "match_details" not in table.column_names:
        return doubted
    claims = table["match_claims"].combine_chunks()
    is_low = pc.less(claims.flatten().field("probability"), DOUBTED_BELOW)
    doubted[pc.list_parent_indices(claims).filter(is_low).to_numpy()] = True
    passing = table["match_details"].to_numpy() >= MATCH_THRESHOLD
    return passing & doubted & table["ncam_mean"].is_valid().to_numpy()


def pick_unscored(table: pa.Table) -> tuple[UnscoredRow, ...]:
    """The first few rows of each status."""
    table = _in_source_order(table)
    heads = _firsts(table["status"], np.arange(len(table)), rankings.UNSCORED)
    return rankings.thin_unscored(map(unscored_of, _take(table, heads)))


def pick_changes(fixed: pa.Table) -> tuple[FixedRow, ...]:
    """Choose among rows that ``fix`` changed."""
    table = _in_source_order(fixed)
    fixes = table["fixes"].combine_chunks()
    rows = pc.list_parent_indices(fixes).to_numpy()
    heads = _firsts(fixes.flatten().field("rule"), rows, rankings.SHORT)
    return rankings.thin_changes(map(change_of, _take(table, heads)))


def _firsts(keys: pa.Array | pa.ChunkedArray, rows: Rows, count: int) -> Iterator[Rows]:
    for key in keys.unique():
        yield np.unique(rows[pc.equal(keys, key).to_numpy(zero_copy_only=False)])[:count]


def _in_source_order(table: pa.Table) -> pa.Table:
    place = [name for name in ("origin_file", "origin_line") if name in table.column_names]
    return table.take(_sorted(table, *place, "row_id"))


def _sorted(table: pa.Table, *columns: str) -> Rows:
    order = pc.sort_indices(table, [(name, "ascending") for name in columns])
    return order.to_numpy().astype(np.int64)


def _take(table: pa.Table, heads: Iterable[Rows]) -> list[Row]:
    chosen = sorted({row for head in heads for row in head.tolist()})
    shown = [name for name in table.column_names if not name.startswith("f_")]
    return table.select(shown).take(pa.array(chosen, pa.int64())).to_pylist()
