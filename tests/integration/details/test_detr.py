"""The published DETR checkpoint, on a photograph of two people who fly a kite on a beach."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import capvet
from capvet.models.backends.backend import Backend
from capvet.models.backends.usage import usage
from capvet.models.details.sources.classes import CLASSES
from capvet.models.pretrained.detr.model import load_detector
from tests.examples import run_examples

REFERENCE = json.loads(Path(__file__).with_name("detr_reference.json").read_bytes())


@pytest.fixture
def photo(data):
    return data / "coco/full" / REFERENCE["image"]


@pytest.mark.parametrize(("precision", "tolerance"), [("int8", 0.002), ("bfloat16", 0.03)])
def test_the_boxes_are_those_of_transformers(photo, precision, tolerance):
    if precision == "bfloat16":
        pytest.importorskip("torch", reason="needs the torch extra")
    detector = load_detector(Backend("cpu", precision))
    [(boxes, chances)] = detector.detect([photo.read_bytes()])
    assert (chances.max(axis=1) > 0.8).sum() == len(REFERENCE["boxes"]) > 1
    for wanted in REFERENCE["boxes"]:
        own = chances[:, detector.classes[wanted["class"]]]
        at = np.where(own > 0.5, np.abs(boxes - wanted["box"]).sum(axis=1), 9).argmin()
        assert [*boxes[at], own[at]] == pytest.approx(
            [*wanted["box"], wanted["probability"]], abs=tolerance
        )
    before = usage.copy()
    detector.detect([photo.read_bytes()])
    assert usage == before
    assert len(CLASSES) == 80 and CLASSES.keys() <= detector.classes.keys()


def test_what_is_invented_is_doubted_and_cut(photo):
    caption = "Two people fly a kite on a beach. A handbag and a dog are near the people."
    result = capvet.check(caption, image=photo)
    claims = {caption[claim.start : claim.end]: claim for claim in result.match_claims}
    assert {words for words, claim in claims.items() if claim.probability < 0.5} == {
        "handbag",
        "dog",
    }
    [kite] = (each["box"] for each in REFERENCE["boxes"] if each["class"] == "kite")
    assert (claims["kite"].box, claims["dog"].box) == (pytest.approx(kite, abs=0.01), None)
    fixed = capvet.check(caption, image=photo, fix=True, unsafe=True)
    assert fixed.caption == "Two people fly a kite on a beach."
    assert result.match_details < 0.5 < fixed.match_details


def test_a_position_is_judged_as_the_picture_is_shown(photo, tmp_path):
    """The second file has the same pixels, and a tag that says to mirror them."""
    (tags := Image.Exif())[0x0112] = 2
    Image.open(photo).save(tmp_path / "mirrored.jpg", exif=tags, quality=95)
    found = [
        capvet.check(f"The kite is {side} the person.", image=image).match_details > 0.5
        for image in (photo, tmp_path / "mirrored.jpg")
        for side in ("above", "below", "to the left of", "to the right of")
    ]
    assert found[:2] == found[4:6] == [True, False]
    assert found[2] != found[3] and found[2:4] == found[:5:-1]


def test_the_example_of_train_details_runs(tmp_path):
    run_examples("train_details", tmp_path)
