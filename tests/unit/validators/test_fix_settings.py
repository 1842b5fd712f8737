"""``fix`` uses again what its source was scored with, and copies no verdict to new words."""

import shutil

import pyarrow.parquet as pq
import pytest

import capvet
from capvet.beam_jobs.jobs.fix import stored_settings
from capvet.beam_jobs.portable import resources_of
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from tests.support import ROOT
from tests.unit.training.test_scoring_with_a_model import constant, write_model
from tests.unit.validators.test_custom_validator import SeesRed

CORPUS = """image,caption
blue.png,A blue kite flies over a hill.
red.png,Image of a red bus at a stop.
green.png,Image of a blue boat on a lake.
"""


@pytest.fixture
def score(tmp_path):
    def run(**settings):
        (corpus := tmp_path / "corpus.csv").write_text(CORPUS)
        capvet.score(corpus, tmp_path / "scored", **settings)
        return tmp_path / "scored"

    return run


@pytest.fixture
def judged(score, endpoint, pictures):
    folder = score(matching=capvet.Matching(images=pictures, validator=endpoint.url))
    endpoint.requests.clear()
    return folder


def column(folder, name):
    return pq.read_table(folder)[name].to_pylist()


def test_only_the_changed_captions_are_judged_afresh(judged, endpoint, tmp_path):
    for _ in range(2):
        endpoint.says(Yes=0.25, No=0.75)
    capvet.fix(judged, fixed := tmp_path / "fixed")
    assert column(judged, "match") == [0.875, 0.875, 0.125]
    assert column(fixed, "match") == [0.875, 0.25, 0.25]
    assert column(fixed, "image_status") == ["ok"] * 3
    asked = {question.split('"')[1] for question in endpoint.questions}
    assert asked == {"A red bus at a stop.", "A blue boat on a lake."}
    assert capvet.fix(fixed, tmp_path / "twice").after.match.failing == 2
    assert len(endpoint.questions) == 2


def test_the_details_are_those_of_scoring_the_new_text(score, endpoint, pictures, tmp_path):
    matching = capvet.Matching(images=pictures, validator=endpoint.url, details=True)
    capvet.fix(score(matching=matching), fixed := tmp_path / "fixed")
    pq.read_table(fixed, columns=["image", "caption"]).to_pandas().to_csv(tmp_path / "new.csv")
    capvet.score(tmp_path / "new.csv", tmp_path / "new", matching=matching)
    assert column(fixed, "match_claims")[1]
    for name in ("match", "match_details", "match_claims"):
        assert column(fixed, name) == column(tmp_path / "new", name)


def test_a_flag_replaces_only_what_it_names(cli, judged, pictures, tmp_path):
    assert cli("fix", judged, "--out", tmp_path / "detailed", "--details").returncode == 0
    assert None not in column(tmp_path / "detailed", "match_details")
    moved = shutil.move(pictures, tmp_path / "moved")
    gone = cli("fix", judged, "--out", fixed := tmp_path / "fixed")
    assert (gone.returncode, fixed.exists()) == (2, False)
    assert "pictures does not exist. Give --images" in gone.stderr
    pictures.mkdir()
    assert "lacks them, such as blue.png" in cli("fix", judged, "--out", fixed).stderr
    assert cli("fix", judged, "--out", fixed, "--images", moved).returncode == 0
    assert column(fixed, "match") == [0.875, 0.875, 0.125]


def test_a_server_with_another_model_is_refused(judged, endpoint, tmp_path):
    endpoint.models = ["other-vlm"]
    with pytest.raises(capvet.InputError, match=r"validator tiny-vlm.*holds another model"):
        capvet.fix(judged, tmp_path / "fixed")


def test_a_validator_object_must_be_given_again(score, pictures, tmp_path):
    scored = score(matching=(matching := capvet.Matching(images=pictures, validator=SeesRed())))
    with pytest.raises(capvet.InputError, match=r"validator sees-red.*Give `validator=`"):
        capvet.fix(scored, tmp_path / "fixed")
    assert capvet.fix(scored, tmp_path / "fixed", matching=matching).after.match.count == 3


def test_verdicts_that_no_ledger_vouches_for_are_judged_afresh(judged, endpoint, tmp_path):
    shutil.rmtree(judged / ".capvet")
    (tmp_path / "cache/embeddings.sqlite").unlink()  # or it would have the unchanged row's answer
    capvet.fix(judged, tmp_path / "fixed")
    assert len(endpoint.questions) == 3


def test_a_replaced_picture_leaves_no_old_verdict(judged, pictures, tmp_path):
    capvet.fix(judged, fixed := tmp_path / "fixed")
    shutil.copy(pictures / "red.png", pictures / "blue.png")
    with pytest.raises(capvet.InputError, match=r"blue\.png has been replaced"):
        capvet.fix(judged, fixed)
    capvet.fix(judged, fixed, running=capvet.Running(overwrite=True))
    assert column(fixed, "match") == [0.125, 0.875, 0.125]


def test_no_page_counts_the_verdicts_that_format_2_copied(tmp_path):
    stored = ROOT / "tests/unit/project/stored/2/scores"
    rows = pq.read_table(stored).to_pylist()
    judged = [row for row in rows if row["match"] is not None]
    measured = sum(not row["fixes"] for row in judged)
    assert 0 < measured < len(judged)
    capvet.make_report(stored, out=(page := tmp_path / "page.html"))
    assert f"of the {measured} checked against their picture" in page.read_text("utf-8")


def test_the_trained_model_is_used_again_until_it_changes(score, tmp_path):
    model = write_model(tmp_path / "model")
    scored = score(scoring=capvet.Scoring(model=model))
    capvet.fix(scored, tmp_path / "fixed")
    assert column(tmp_path / "fixed", "ncam_order") == [0.5] * 3
    write_model(model, {"order": constant(0.2)})
    with pytest.raises(capvet.InputError, match="trained again since"):
        capvet.fix(scored, tmp_path / "other")
    shutil.rmtree(model)
    with pytest.raises(capvet.InputError, match=r"with a trained model.*Give `model=`"):
        capvet.fix(scored, tmp_path / "other")


def test_scoring_again_records_where_a_model_has_moved(score, tmp_path):
    score(scoring=capvet.Scoring(model=write_model(tmp_path / "model")))
    scored = score(scoring=capvet.Scoring(model=shutil.move(tmp_path / "model", tmp_path / "new")))
    assert capvet.fix(scored, tmp_path / "fixed").changed == 2


def test_languagetool_is_used_again_or_asked_for(monkeypatch, tmp_path):
    monkeypatch.setattr(stored_settings, "LanguageToolChecker", lambda where: None)
    settings = {"scoring": {"grammar_checker": "languagetool"}}

    def stored(url):
        resources = resources_of(capvet.Scoring(languagetool=url), None)
        manifest = Manifest("scores", settings, resources=resources)
        return (
            stored_settings.StoredSettings(Location.of(tmp_path), manifest)
            .scoring(capvet.Scoring())
            .languagetool
        )

    assert stored("http://127.0.0.1:8081") == "http://127.0.0.1:8081"
    with pytest.raises(capvet.InputError, match=r"with LanguageTool.*Give `languagetool=`"):
        stored("http://me:secret@127.0.0.1:8081")
