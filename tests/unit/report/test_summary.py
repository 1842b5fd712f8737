"""A summary against the rows that it sums up."""

import csv
import dataclasses
import re

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from capvet.report.summaries import rankings
from capvet.report.summaries.summarise import combine, summarise
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.results.score_summary import ClaimTally, ScoreSummary
from tests.unit.report.folders import scored_rows

LATE_FAULT = "".join(f"A dog with {n} spots runs by a gate. " for n in range(11, 41)) + "Teh end"


def claim(kind, probability, start=2):
    place = {"start": start, "end": start + 3, "box": [0, 0.25, probability, 1]}
    return {"kind": kind, "probability": probability, "seen": None, **place}


@pytest.fixture(scope="module")
def table(examples):
    with (examples / "captions.csv").open(encoding="utf-8") as file:
        captions = [row["caption"] for row in csv.DictReader(file)]
    captions += [f"Image of {n % 30} dogs & a cat" for n in range(60)]
    captions += [""] * 12 + ["A very very cute dog " * 60, LATE_FAULT, "a_" * 40]
    match, details, weakest = np.random.default_rng(0).random((3, len(captions))).round(1)
    fixed = [n % 7 == 0 for n in range(len(captions))]
    fix = {"rule": "succinct.filler", "old": "Well, ", "new": ""}
    return scored_rows(
        captions,
        match=match,
        match_details=np.where(match < 0.5, match, details),
        match_claims=[
            [claim("color", low), claim("object", 0.9)] if fits >= 0.5 else []
            for fits, low in zip(match, weakest, strict=True)
        ],
        details_status=np.where(weakest == 1, "no_answer", "checked"),
        origin_file=["a.csv"] * len(captions),
        origin_line=range(2, len(captions) + 2),
        original_caption=["Well, " * n + text for n, text in zip(fixed, captions, strict=True)],
        fixes=[[fix, fix] * n for n in fixed],
    )


@pytest.fixture(scope="module")
def summary(table):
    return summarise(table)


@settings(max_examples=12)
@given(st.integers(0, 225))
def test_the_parts_add_up_to_the_whole(table, summary, cut):
    parts = combine(summarise(table[:cut]), summarise(table[cut:]))
    inexact = dict.fromkeys(["scores", "rules", "match", "match_details", "usefulness"])
    assert dataclasses.replace(parts, **inexact) == dataclasses.replace(summary, **inexact)
    for name, spread in summary.scores.items():
        assert parts.scores[name].histogram == spread.histogram
        assert parts.scores[name].mean == pytest.approx(spread.mean)
    for name in ("match", "match_details", "usefulness"):
        assert getattr(parts, name).histogram == getattr(summary, name).histogram
    assert {rule: tally.captions for rule, tally in parts.rules.items()} == {
        rule: tally.captions for rule, tally in summary.rules.items()
    }


def test_it_is_stored_whole(summary):
    assert msgspec.json.decode(msgspec.json.encode(summary), type=ScoreSummary) == summary


def test_the_rules_costs_are_all_the_points_lost(summary):
    lost = sum(summary.scores[name].count - summary.scores[name].total for name in GUIDELINES)
    assert sum(tally.cost for tally in summary.rules.values()) == pytest.approx(lost, rel=1e-4)


@pytest.mark.parametrize("name", GUIDELINES)
def test_a_guideline_keeps_its_lowest_scores_unrounded(table, summary, name):
    rows = table.to_pandas().sort_values(column := f"ncam_{name}")
    lowest = rows[rows[column] <= 0.75].drop_duplicates("caption_hash")[: rankings.LONG]
    kept = rankings.by_guideline(summary.examples)[name]
    assert [example.scores[name] for example in kept] == lowest[column].tolist()


def test_every_rule_has_examples(summary):
    assert set(rankings.by_rule(summary.examples)) == set(summary.rules)


def test_a_fault_at_the_end_of_a_long_caption_is_shown():
    (example,) = summarise(scored_rows([LATE_FAULT])).examples
    assert example.clipped
    assert "Teh" in [example.caption[each.start : each.end] for each in example.findings]


def test_findings_that_are_not_marked_are_counted():
    rows = scored_rows(["A dog" + " & a cat" * 30 + "."])
    (example,) = summarise(rows).examples
    assert example.more_findings
    assert len(example.findings) + sum(example.more_findings.values()) == len(rows["findings"][0])


def test_claims_are_counted_and_the_weakest_stands_in_for_a_doubt():
    claims = [[claim("color", 0.2), claim("count", 0.6)], [claim("color", 0.7)], [], None]
    rows = scored_rows(
        ["A red car."] * 4,
        match=[0.9, 0.9, 0.1, None],
        match_details=[0.1, 0.4, 0.1, None],
        match_claims=claims,
    )
    found = summarise(rows)
    assert found.claims == {"color": ClaimTally(2, 1), "count": ClaimTally(1, 0)}
    assert (found.match_details.failing, found.doubted_captions) == (3, 2)
    doubts = [example.doubts for example in rankings.most_doubted(found.examples)]
    assert [[round(each.probability, 1) for each in own] for own in doubts] == [[0.2], [0.7]]


def test_the_captions_that_pass_with_a_doubt_are_counted_and_listed(table, summary):
    rows = table.to_pandas().query("status == 'ok' and match_details >= 0.5")
    rows = rows[rows.match_claims.map(lambda claims: claims[0]["probability"] < 0.5)]
    assert summary.passed_with_doubts == len(rows) > rankings.LONG
    lowest = rows.sort_values(["match_details", "ncam_mean", "row_id"]).row_id[: rankings.LONG]
    assert [row.row_id for row in rankings.doubted_but_passing(summary.examples)] == [*lowest]


def test_doubts_far_into_a_caption_are_marked_and_too_many_are_counted():
    places = [found.start() for found in re.finditer("dog|gat", LATE_FAULT)][15:]
    claims = [claim("object", 0.1, start) for start in places]
    (row,) = summarise(
        scored_rows([LATE_FAULT], match_details=[0.6], match_claims=[claims])
    ).examples
    assert row.clipped
    assert {row.caption[each.start : each.end] for each in row.doubts} == {"dog", "gat"}
    assert len(row.doubts) + row.more_doubts == len(claims) > len(row.doubts)


def test_fixes_count_captions_and_unscored_rows_come_in_the_order_of_the_source(summary):
    assert (summary.fixes.changed, summary.fixes.rules) == (33, {"succinct.filler": 33})
    change = summary.fixes.changes[0]
    assert [change.original[start:end] for start, end in change.removed] == ["Well,"]
    empty = [row.origin_line for row in summary.unscored if row.status == "empty"]
    assert empty == list(range(212, 222))


def test_a_source_s_columns_are_not_taken_for_capvet_s():
    theirs = {name: ["theirs"] for name in ["usefulness", "fixes", "origin_file", "match_claims"]}
    found = summarise(scored_rows(["A red car."], theirs, usefulness=[0.25]))
    assert (found.usefulness.mean, found.fixes, found.claims) == (0.25, None, {})
    assert found.examples[0].origin_file is None


def test_a_round_score_falls_in_the_bin_that_it_ends():
    rows = scored_rows(["A car."] * 6, usefulness=[0, 0.1, 0.7, 0.8, 0.81, 1])
    assert summarise(rows).usefulness.histogram == (2, 0, 0, 0, 0, 0, 1, 1, 1, 1)
