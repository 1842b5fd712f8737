"""``image_kind`` from the published SigLIP, and the detail check's silence on a chart."""

import json
import shutil

import pyarrow.parquet as pq
import pytest
from matplotlib.figure import Figure

import capvet
from capvet.models.details.evidence import SCENE_KINDS
from capvet.models.pretrained.siglip.encoder import load_encoder
from capvet.models.validators.image_kinds import PROMPTS, image_kind
from capvet.schemas.columns.details import IMAGE_KINDS

SALES = "A bar chart shows that sales are highest in March."
FAST = capvet.Scoring(fast=True)


@pytest.fixture
def empty_cache():
    """These tests use the user's cache, in which the models are converted already."""


@pytest.fixture(scope="module")
def pictures(tmp_path_factory, examples):
    folder, figure = tmp_path_factory.mktemp("pictures"), Figure()
    figure.subplots().bar(["January", "February", "March"], [3, 5, 9])
    figure.savefig(folder / "chart.png")
    shutil.copy(examples / "images/scene-01.png", folder / "car.png")
    return folder


def kinds_of(files, model=None):
    encoder = load_encoder(model)
    return [image_kind(encoder, each) for each in encoder.images([f.read_bytes() for f in files])]


def test_every_kind_has_prompts():
    assert tuple(PROMPTS) == IMAGE_KINDS


def test_the_examples_are_artwork(examples):
    assert set(kinds_of(sorted((examples / "images").iterdir()))) == {"artwork"}


def test_real_pictures_get_their_kinds(data):
    figures = data / "pages/lesson/fig"
    assert kinds_of([figures / "filesystem.svg", figures / "nano-screenshot.png"]) == [
        "diagram",
        "screenshot",
    ]
    assert set(kinds_of(sorted((data / "chocolate/images").iterdir())[::45])) == {"chart"}
    assert set(kinds_of(sorted((data / "coco/val2017").iterdir())[::300])) == {"photo"}


def test_a_model_that_cannot_tell_withholds_no_verdict(tiny_siglip, pictures):
    assert set(kinds_of(pictures.iterdir(), tiny_siglip)) <= set(SCENE_KINDS)


def test_check_says_why_a_chart_is_not_checked(cli, pictures):
    command = ("check", SALES, "--fast", "--image", pictures / "chart.png")
    assert cli(*command).stdout.splitlines()[-1] == (
        "Its details were not checked. No model in use can read this kind of picture (chart). "
        "A served model can judge such pictures: give its URL as --validator."
    )
    found = json.loads(cli(*command, "--json").stdout)
    names = ("image_kind", "details_status", "match_details", "match_claims")
    assert [found[name] for name in names] == ["chart", "unsupported_kind", None, None]


def test_a_users_validator_gets_kinds_only_with_the_details(pictures):
    class Trusting:
        name = "trusting"

        def judge(self, pairs):
            return [0.9] * len(pairs)

    given = {"image": pictures / "chart.png", "validator": Trusting(), "scoring": FAST}
    assert capvet.check(SALES, **given).image_kind is None
    result = capvet.check(SALES, details=True, **given)
    assert (result.image_kind, result.match_details) == ("chart", None)


def test_score_and_evaluate_count_abstentions(cli, pictures, tmp_path):
    lines = ["image,caption,label", f"chart.png,{SALES},false", "car.png,A red car.,true"]
    (table := tmp_path / "probes.csv").write_text("\n".join(lines))
    flags = ("--images", pictures, "--details")
    printed = cli("score", table, *flags, "--fast", "--out", tmp_path / "out").stdout
    assert "rows by kind of picture: 1 artwork, 1 chart" in printed
    assert "neither true nor false: 1 unsupported_kind" in printed
    statuses = pq.read_table(tmp_path / "out")["details_status"].to_pylist()
    assert statuses == ["unsupported_kind", "checked"]

    result = capvet.evaluate(table, images=pictures, details=True)
    assert (result.rows, result.skipped, result.accuracy.value) == (1, {"unsupported_kind": 1}, 1)
    table.write_text("\n".join(lines[:2]))
    assert "A served model can judge" in cli("evaluate", table, *flags).stderr
