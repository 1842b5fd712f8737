import dataclasses
import json
from importlib import resources

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from capvet.models.engine.checkpoint import Checkpoint
from capvet.models.siglip.config import SIGLIP
from capvet.models.validators.calibrated import prompt
from capvet.models.validators.calibration import Calibration
from capvet.schemas.errors import InputError

SHIPPED = [
    msgspec.json.decode(file.read_bytes(), type=Calibration)
    for file in (resources.files("capvet.models.validators") / "data").iterdir()
]
each_shipped = pytest.mark.parametrize("calibration", SHIPPED, ids=lambda found: found.model)


@each_shipped
@given(scores=st.lists(st.floats(-30, 30), min_size=1, max_size=8))
def test_match_rises_with_every_claim_and_never_saturates(calibration, scores):
    def match(scores):
        return np.float32(expit(calibration.logit(np.array(scores))))

    assert 0 < match(scores) < 1
    assert calibration.logit(np.array([scores[0] + 1, *scores[1:]])) > calibration.logit(
        np.array(scores)
    )


@each_shipped
def test_true_claims_do_not_carry_a_false_one(calibration):
    assert (
        calibration.logit(np.array([6.0, 6.0, 6.0]))
        > 0
        > calibration.logit(np.array([8.0, 8.0, -4.0]))
    )


def test_tidiness_does_not_reach_the_text_tower():
    assert prompt("a goat ,  asleep .") == prompt("A goat, asleep") == "A goat, asleep"


@pytest.fixture
def folder(tmp_path):
    """The files of a checkpoint, with nothing usable in its weights."""
    for name in ("preprocessor_config", "tokenizer", "tokenizer_config"):
        (tmp_path / f"{name}.json").write_text("{}")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "siglip"}))
    (tmp_path / "model.safetensors").write_bytes(b"weights")
    return tmp_path


def test_a_folder_may_bring_the_calibration_of_its_own_weights(folder):
    assert Calibration.find(Checkpoint.find(folder, SIGLIP)) is None
    own = dataclasses.replace(SHIPPED[0], digest=Checkpoint.find(folder, SIGLIP).digest)
    (folder / "calibration.json").write_bytes(msgspec.json.encode(own))
    assert Calibration.find(Checkpoint.find(folder, SIGLIP)) == own
    (folder / "model.safetensors").write_bytes(b"retrained")
    with pytest.raises(InputError, match="fitted to other weights"):
        Calibration.find(Checkpoint.find(folder, SIGLIP))


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", None, "has no config.json"),
        ("config.json", "{", "config.json is damaged"),
        ("config.json", '{"model_type": "clip"}', "is a model of type clip"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("tokenizer.json", None, "has no tokenizer.json"),
    ],
)
def test_a_folder_that_is_not_a_whole_checkpoint(folder, file, content, message):
    (folder / file).unlink()
    if content is not None:
        (folder / file).write_text(content)
    with pytest.raises(InputError, match=message):
        Checkpoint.find(folder, SIGLIP)


def test_a_mistyped_folder_is_not_looked_for_on_the_hub(folder, monkeypatch):
    (folder / "runs").mkdir()
    monkeypatch.chdir(folder)
    with pytest.raises(InputError, match="runs/typo is not a folder"):
        Checkpoint.find("runs/typo", SIGLIP)
