"""``capvet report``: where it writes, and what it refuses."""

import shutil

import pytest

from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from tests.support import ROOT
from tests.unit.report import samples


@pytest.fixture
def folder(tmp_path):
    return samples.store(tmp_path / "scores", "scores", samples.scores("A car."))


def test_the_page_is_made_again_without_reading_a_row(cli, examples, tmp_path):
    out = tmp_path / "scored"
    assert cli("score", examples / "captions.csv", "--out", out).returncode == 0
    page = (out / "_report.html").read_bytes()
    (out / "_report.html").unlink()
    for shard in out.glob("*.parquet"):
        shard.write_bytes(b"")
    done = cli("report", out)
    assert (done.returncode, done.stdout) == (0, f"report: {out / '_report.html'}\n")
    assert (out / "_report.html").read_bytes() == page


def test_out_may_be_new_or_an_earlier_report(cli, folder, tmp_path):
    page = tmp_path / "new" / "page.html"
    assert [cli("report", folder, "--out", page).returncode for _ in range(2)] == [0, 0]
    assert page.read_text("utf-8").startswith("<!DOCTYPE html>")
    assert not (folder / "_report.html").exists()


def test_out_may_be_an_empty_file_and_warns_among_shards(cli, folder):
    (folder / "page.html").touch()
    done = cli("report", folder, "--out", folder / "page.html")
    assert (done.returncode, "Parquet readers will trip" in done.stderr) == (0, True)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("notes.html", "has no record"),
        ("scores/_summary.json", "has no record"),
        ("scores", "a folder. Give a file"),
    ],
)
def test_out_harms_nothing(cli, folder, tmp_path, out, message):
    (tmp_path / "notes.html").write_text("mine")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    done = cli("report", folder, "--out", tmp_path / out)
    assert (done.returncode, message in done.stderr) == (2, True)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*")} == before


def test_out_does_not_replace_an_export(cli, tmp_path):
    scores, kept = ROOT / "tests/unit/project/stored/1/scores", tmp_path / "kept.csv"
    assert cli("export", scores, "--out", kept).returncode == 0
    rows = kept.read_bytes()
    assert "is not a capvet report" in cli("report", scores, "--out", kept).stderr
    assert kept.read_bytes() == rows


def test_moved_images_cost_only_the_pictures_and_can_be_named(cli, examples, tmp_path):
    folder = samples.store(tmp_path / "out", "scores", samples.scores("A car."), tmp_path / "gone")
    done = cli("report", folder)
    assert (done.returncode, "shows no pictures" in done.stderr) == (0, True)
    assert "<img" not in (folder / "_report.html").read_text("utf-8")

    assert "does not exist" in cli("report", folder, "--images", tmp_path / "typo").stderr
    moved = shutil.copytree(examples / "images", tmp_path / "moved")
    assert cli("report", folder, "--images", moved).stderr == ""
    assert "<img" in (folder / "_report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("summary", "message"),
    [(None, "is missing"), ("{", "is damaged"), ('{"statuses": 3}', "is damaged")],
)
def test_a_bad_summary_is_one_line(cli, folder, summary, message):
    (folder / "_summary.json").unlink()
    if summary is not None:
        (folder / "_summary.json").write_text(summary)
    done = cli("report", folder)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"_summary.json {message}" in done.stderr


def test_a_folder_without_a_report_is_refused(cli, tmp_path):
    assert "has no _manifest.json" in cli("report", tmp_path).stderr
    Manifest("export").write(Location.of(tmp_path))
    assert "export folder, which has no report" in cli("report", tmp_path).stderr
