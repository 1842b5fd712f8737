"""The published checkpoints, which are downloaded from Hugging Face on the first run."""

import json
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest

from capvet.models.backends.backend import Backend
from capvet.models.pretrained.siglip.encoder import load_encoder
from capvet.models.validators import Pair, judge_one, load_validator, validator_identity
from capvet.models.validators.calibrated import CalibratedValidator
from capvet.schemas.errors import InputError

CAR, REMARK = "A red car drives along a road beside a tree.", "It had been a very long week."


@pytest.fixture(scope="module")
def one_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def empty_cache(one_cache, monkeypatch):
    """The same one for all these tests, so that they share the loaded towers."""
    monkeypatch.setenv("CAPVET_CACHE", str(one_cache))


def assert_parity(reference, images, precision="float32", tolerance=0.02):
    """The token ids and logits are those that the ``transformers`` library gives."""
    encoder, texts = load_encoder(reference["model"], Backend("cpu", precision)), reference["texts"]
    ids = [encoder.tokenizer.padded(encoder.tokenizer.ids(text)).tolist() for text in texts]
    assert ids == reference["token_ids"]
    seen = encoder.images([(images / name).read_bytes() for name in reference["images"]])
    cosines = np.array([[i.vector @ t.vector for t in encoder.texts(texts)] for i in seen])
    np.testing.assert_allclose(encoder.own_logit(cosines), reference["logits"], atol=tolerance)
    assert validator_identity(reference["model"])["calibration"]


def test_siglip_agrees_with_transformers(data):
    reference = json.loads((data / "coco/siglip_reference.json").read_bytes())
    assert_parity(reference, data / "coco/val2017")


# In bfloat16, `transformers` itself is 0.31 from one of these logits, which span 30.
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 0.02), ("bfloat16", 0.5)])
def test_siglip_2_agrees_with_transformers(examples, precision, tolerance):
    reference = json.loads(Path(__file__).with_name("siglip2_reference.json").read_bytes())
    assert_parity(reference, examples / "images", precision, tolerance)


@pytest.mark.parametrize(
    ("caption", "true", "weakest"),
    [
        ("A red car drives along a road beside a tree.", True, None),
        ("car", True, None),
        ("A chef slices onions in a kitchen.", False, None),
        ("giraffe", False, None),
        ("A red car drives along a road and a chef slices onions.", False, "a chef slices onions"),
        (f"{CAR} {REMARK}", True, ANY),
        (f"{CAR} The road is grey. There is grass beside it. The sky is blue. {REMARK}", True, ANY),
        (f"{CAR} The road is grey. A chef slices onions. The oven is open behind him.", False, ANY),
        (f"{REMARK} We will be back next year.", False, ANY),
    ],
)
def test_one_threshold_serves_all_text(examples, caption, true, weakest):
    verdict = judge_one(caption, examples / "images/scene-01.png", load_validator())
    assert (verdict.match >= 0.5, verdict.weakest_claim) == (true, weakest)


def test_int8_gives_nearly_the_matches_of_float32(examples):
    image = (examples / "images/scene-01.png").read_bytes()
    pairs = [Pair(image, text) for text in (CAR, "A blue bus in a town.", "tree", "A green field.")]
    exact, quick = (
        [
            verdict.match
            for verdict in CalibratedValidator(load_encoder(None, Backend("cpu", each))).judge(
                pairs
            )
        ]
        for each in ("float32", "int8")
    )
    assert quick == pytest.approx(exact, abs=0.05)
    assert quick != exact


def test_a_special_token_in_a_caption_is_text():
    tokenizer = load_encoder().tokenizer
    *words, end = tokenizer.ids("a sign that reads <eos>")
    assert end not in words


def test_a_hub_model_that_is_not_siglip_is_refused_before_its_weights_are_fetched():
    with pytest.raises(InputError, match="is a model of type vit"):
        load_validator("google/vit-base-patch16-224")
