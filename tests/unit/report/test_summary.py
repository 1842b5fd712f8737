import csv

import msgspec
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from capvet.ncam import Scorer
from capvet.report.examples import LEAST_TRUE, least_likely
from capvet.report.summarise import combine, summarise
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.summary import Distribution, ScoreSummary


@pytest.fixture(scope="module")
def table(examples):
    with (examples / "captions.csv").open(encoding="utf-8") as file:
        captions = [row["caption"] for row in csv.DictReader(file)]
    captions += ["", "A very very cute dog " * 60]
    ids = [f"{n:03d}" for n in range(len(captions))]
    match = pa.array(np.random.default_rng(0).random(len(ids)), pa.float32())
    scores = Scorer().score(captions)
    own = {"row_id": ids, "id": ids, "image": ids, "caption": captions, "match": match}
    return pa.table(own | dict(zip(scores.column_names, scores.columns, strict=True)))


@settings(max_examples=15)
@given(st.integers(0, 152))
def test_the_parts_add_up_to_the_whole(table, cut):
    whole = summarise(table)
    parts = combine(summarise(table[:cut]), summarise(table[cut:]))
    assert parts.statuses == whole.statuses
    assert parts.examples == whole.examples
    for name, spread in whole.scores.items():
        assert parts.scores[name].histogram == spread.histogram
        assert parts.scores[name].mean == pytest.approx(spread.mean)
    assert {rule: tally.captions for rule, tally in parts.rules.items()} == {
        rule: tally.captions for rule, tally in whole.rules.items()
    }


def test_the_rules_costs_are_all_the_points_lost(table):
    summary = summarise(table)
    lost = sum(summary.scores[name].count - summary.scores[name].total for name in GUIDELINES)
    assert sum(tally.cost for tally in summary.rules.values()) == pytest.approx(lost, rel=1e-4)


def test_examples_cover_every_rule_and_stay_small(table):
    summary = summarise(table)
    assert {f.rule for example in summary.examples for f in example.findings} == set(summary.rules)
    assert max(len(example.caption) for example in summary.examples) == 600
    assert len(least_likely(summary.examples)) == LEAST_TRUE
    assert msgspec.json.decode(msgspec.json.encode(summary), type=ScoreSummary) == summary


def test_a_round_score_falls_in_the_bin_that_it_ends():
    values = np.array([0, 0.1, 0.7, 0.8, 0.81, 1], np.float32)
    assert Distribution.of(values, values < 0).histogram == (2, 0, 0, 0, 0, 0, 1, 1, 1, 1)
