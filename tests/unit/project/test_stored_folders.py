"""Folders that releases wrote still open. ``stored/N`` is of format version N, and never changes.

They were made from the examples. The model's labels forgive every colour. From version 2 on, the
scores have details and fixes.
"""

from pathlib import Path

import pytest

import capvet
from capvet.schemas.version import FORMAT_VERSION

STORED = Path(__file__).parent / "stored"


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request):
    return STORED / str(request.param)


@pytest.mark.parametrize("kind", ["scores", "pairs", "labels", "compliance"])
def test_it_has_a_report(stored, kind, tmp_path):
    capvet.make_report(stored / kind, out=tmp_path / "report.html")
    assert "<h1" in (tmp_path / "report.html").read_text("utf-8")


def test_scores_export(stored, tmp_path):
    assert capvet.export(stored / "scores", tmp_path / "all.csv", minimum=0).written == 30


def test_scores_can_be_fixed_and_compared(stored, tmp_path):
    capvet.fix(stored / "scores", tmp_path / "fixed")
    groups = capvet.compare([stored / "scores", tmp_path / "fixed"]).groups
    assert [group.rows for group in groups] == [30, 30]


def test_pairs_can_be_audited(stored):
    assert "random" in {kind.kind for kind in capvet.audit(stored / "pairs").kinds}


def test_labels_come_back_whole(stored, tmp_path):
    assert capvet.label_import(stored / "labels", tmp_path / "copy").summary.labels == 149


def test_a_model_still_scores(stored):
    caption, scoring = "A red car by a blue house", capvet.Scoring(model=stored / "compliance")
    assert capvet.check(caption).scores["color"] < 1
    assert capvet.check(caption, scoring=scoring).scores["color"] == 1
