"""Folders that releases wrote still open. ``stored/N`` is of format version N, and never changes.

They were made from the examples, and the model's labels forgive every colour. In format 2,
``scores`` has details and fixes, ``unfixed`` holds the plain scores of ``captions.csv``, and
``unfinished`` is that job, stopped before its manifest. The validators and evaluations are in
``tests/integration/validators``.
"""

import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import capvet
from capvet.folders.location import Location
from capvet.models.compliance.model import read_networks
from capvet.models.scorer import load_scorer
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.version import FORMAT_VERSION
from tests.support import files_in, manifest_of, rows_of

STORED = Path(__file__).parent / "stored"
FAST = capvet.Scoring(fast=True)


@pytest.fixture(params=range(1, FORMAT_VERSION))
def stored(request):
    return STORED / str(request.param)


@pytest.fixture(params=["1/scores", "2/scores", "2/unfixed"])
def scores(request):
    return STORED / request.param


def assert_whole(copy, folder, but=()):
    """``copy`` has the values of every column of ``folder``, ``but`` those with these prefixes."""
    rows = pq.read_table(folder)
    rows = rows.select([name for name in rows.column_names if not name.startswith(but)])
    copied = pq.read_table(copy, columns=rows.column_names)
    key = [("row_id", "ascending")]
    assert copied.sort_by(key).to_pylist() == rows.sort_by(key).to_pylist()


@pytest.mark.parametrize("kind", ["scores", "pairs", "labels", "compliance"])
def test_it_has_a_report(stored, kind, tmp_path):
    capvet.make_report(stored / kind, out=tmp_path / "report.html")
    assert "<h1" in (tmp_path / "report.html").read_text("utf-8")


def test_scores_export_whole(scores, tmp_path):
    assert capvet.export(scores, tmp_path / "all.parquet", minimum=0).written == 30
    assert_whole(tmp_path / "all.parquet", scores)


def test_pairs_export_whole(stored, tmp_path):
    capvet.export(stored / "pairs", tmp_path / "all.parquet")
    assert_whole(tmp_path / "all.parquet", stored / "pairs")


def test_scores_can_be_fixed_and_compared(scores, tmp_path):
    capvet.fix(scores, tmp_path / "fixed")
    assert rows_of(tmp_path / "fixed")["row_id"] == rows_of(scores)["row_id"]
    assert manifest_of(tmp_path / "fixed")["format_version"] == FORMAT_VERSION
    assert [group.rows for group in capvet.compare([scores, tmp_path / "fixed"]).groups] == [30, 30]


def test_claims_without_a_box_or_a_status_still_choose_rows(tmp_path):
    rows = rows_of(scores := STORED / "2/scores").to_pandas()
    assert "box" not in rows.match_claims.explode().dropna().iloc[0]
    capvet.export(scores, tmp_path / "best.parquet", best_per_image="usefulness")
    best = pq.read_table(tmp_path / "best.parquet").to_pandas()
    passing = rows.query("match_details >= 0.5")
    assert set(best.query("match_details >= 0.5").image) == set(passing.image)
    capvet.export(scores, tmp_path / "faults.sarif")
    doubted = rows.query("match_details < 0.5 <= match")
    assert (tmp_path / "faults.sarif").read_text().count("does not bear") == len(doubted) > 0


def test_scores_are_an_input_of_score_and_build(scores, tmp_path):
    capvet.score(scores, tmp_path / "again")
    capvet.build(scores, tmp_path / "pairs", recipe=capvet.Recipe(kinds=("random",)))
    captions = sorted(rows_of(scores)["caption"].to_pylist())
    assert sorted(rows_of(tmp_path / "again")["caption"].to_pylist()) == captions
    assert sum(rows_of(tmp_path / "pairs")["label"].to_pylist()) == len(captions)


def test_pairs_can_be_audited(stored):
    kinds = set(rows_of(stored / "pairs").to_pandas().query("not label").kind)
    assert kinds <= {kind.kind for kind in capvet.audit(stored / "pairs").kinds}


def test_pairs_can_be_verified(stored, tmp_path):
    pairs = rows_of(stored / "pairs").to_pandas().query("label")
    pairs[["image", "caption"]].assign(is_true="yes").to_csv(tmp_path / "truth.csv", index=False)
    capvet.label_import(tmp_path / "truth.csv", tmp_path / "truth")
    capvet.label_verify(stored / "pairs", tmp_path / "truth", tmp_path / "verified")
    assert rows_of(tmp_path / "verified")["row_id"].to_pylist() == pairs.row_id.tolist()


def test_labels_come_back_whole(stored, tmp_path):
    assert capvet.label_import(stored / "labels", tmp_path / "copy").summary.labels == 149
    assert_whole(tmp_path / "copy", stored / "labels", but=("f_", "ncam_"))  # scored afresh
    assert capvet.label_agreement(stored / "labels").items == 149


def test_a_model_still_scores(stored):
    caption, scoring = "A red car by a blue house", capvet.Scoring(model=stored / "compliance")
    assert capvet.check(caption, scoring=FAST).scores["color"] < 1
    assert capvet.check(caption, scoring=scoring).scores["color"] == 1


def test_a_model_reads_the_rules_features_and_needs_no_text_model(stored):
    captions = rows_of(stored / "scores")["caption"]
    scorer = load_scorer(capvet.Scoring(model=stored / "compliance"))
    assert scorer.identity["text_model"] is None
    by_rules, by_model = (
        each.score(captions).to_pandas().query("status == 'ok'")
        for each in (load_scorer(FAST), scorer)
    )
    networks = read_networks(Location.of(stored / "compliance"))
    assert networks.keys() == {"color", "vocabulary"}
    for name in GUIDELINES:
        expected = by_rules[f"ncam_{name}"].to_numpy()
        if network := networks.get(name):
            expected = network.predict(by_rules[list(network.features)].to_numpy(float))
        assert by_model[f"ncam_{name}"].to_numpy() == pytest.approx(expected), name


def test_labels_measure_a_model(stored, cli):
    done = cli("evaluate", stored / "labels", "--model", stored / "compliance")
    assert done.returncode == 0
    assert "149" in done.stdout


@pytest.mark.parametrize(
    ("command", "folder"),
    [
        ("score", "1/scores"),
        ("score", "2/unfixed"),
        ("score", "2/unfinished"),
        ("build", "1/pairs"),
        ("build", "2/pairs"),
    ],
)
def test_a_job_does_not_resume_an_older_format_but_replaces_it(command, folder, cli, tmp_path):
    out = shutil.copytree(STORED / folder, tmp_path / "old")
    call = (command, STORED / "2/captions.csv", "--out", out)
    refused = cli(*call)
    assert refused.returncode == 2
    assert f"capvet 0.1.0 wrote it in format {folder[0]}" in refused.stderr
    assert "--overwrite" in refused.stderr
    assert files_in(out) == files_in(STORED / folder)

    assert cli(*call, "--overwrite").returncode == 0
    assert (manifest_of(out)["format_version"], manifest_of(out)["read"]) == (FORMAT_VERSION, 30)
