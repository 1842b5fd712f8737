"""The published models and the text model, under PyTorch on the CPU."""

import subprocess
import sys

import numpy as np
import pytest
import torch

import capvet
from capvet.models.backends import devices, torch_session
from capvet.models.backends.backend import Backend
from capvet.models.compliance.encoder.batches import Target
from capvet.models.compliance.encoder.checker import TextModelChecker
from capvet.models.compliance.encoder.inputs import Window
from capvet.models.compliance.encoder.tuning import FineTuner
from capvet.models.pretrained.detr.model import load_detector
from capvet.models.pretrained.gpt2.likelihood import load_language_model
from tests.support import manifest_of, rows_of


@pytest.fixture
def on_meta_too(monkeypatch):
    """Runs each network on the meta device as well, and gives the names of those that ran.

    That device raises if a tensor was left on the host, or if a value is read back from it.
    """
    ran = set()

    class Twin(torch_session.TorchSession):
        def __init__(self, model, define, device, precision):
            super().__init__(model, define, device, precision)
            self.name, self.twin = define.__name__, Twin.__base__(model, define, "meta", precision)

        def run(self, inputs):
            moved = {n: x.to("meta") if torch.is_tensor(x) else x for n, x in inputs.items()}
            assert all(each.is_meta for each in self.twin.run(moved).values())
            ran.add(self.name)
            return super().run(inputs)

    monkeypatch.setattr(torch_session, "TorchSession", Twin)
    return ran


def test_a_false_detail_is_found_in_bfloat16_and_no_model_waits_for_its_device(
    on_meta_too, examples
):
    image, options = examples / "images/scene-01.png", {"device": "cpu", "precision": "bfloat16"}
    true, false = (
        capvet.check(f"A beautiful {colour} car on a road.", image=image, **options)
        for colour in ("red", "blue")
    )
    assert true.match > 0.9 and true.match_details > 0.5 > false.match_details
    assert [claim.seen for claim in false.match_claims if claim.seen] == ["red"]
    assert true.scores == pytest.approx(capvet.check(true.caption).scores, abs=0.05)
    load_detector(Backend(**options)).detect([image.read_bytes()])  # no drawing is shown to it
    load_language_model("distilgpt2", Backend(**options))(["A dog runs.", "A dog sits."])
    assert on_meta_too >= {
        "encoder",
        "image_tower",
        "text_tower",
        "blip_answers",
        "detr_boxes",
        "gpt2",
    }


def test_fine_tuning_keeps_all_its_tensors_on_the_device(monkeypatch):
    monkeypatch.setattr(devices, "claim", lambda device: "meta")
    weights = TextModelChecker.shipped().model.weights
    features = np.zeros((5, len(weights.config.features)), np.float32)
    window = Window(row=0, ids=np.arange(5), features=features, tokens=np.arange(3))
    target = Target(window, np.ones(10), np.ones((3, 10), bool), np.ones(10, bool), 1.0)
    tuner = FineTuner(weights, Backend("cuda"))
    tuner._loss([target]).backward()
    tuner.calibrate([[target]])
    assert {(x.grad.is_meta, x.dtype) for x in tuner._tensors.values()} == {(True, torch.float32)}


def test_a_job_says_what_runs_it_and_keeps_precisions_apart(cli, tiny_siglip, examples, tmp_path):
    job = ["score", examples / "captions.csv", "--images", examples / "images", "--device", "cpu"]
    job += ["--validator", tiny_siglip, "--out"]
    exact = cli(*job, tmp_path / "exact", "--precision", "float32")
    half = cli(*job, tmp_path / "half", "--precision", "bfloat16")
    assert "Pictures are judged on the CPU.\n" in exact.stderr
    assert "Pictures are judged on the CPU, in bfloat16 under PyTorch." in half.stderr
    assert "Encoded" in half.stderr and "Encoded 0" not in half.stderr
    one, other = (rows_of(tmp_path / each).to_pandas() for each in ("exact", "half"))
    assert 0 < (one.match - other.match).abs().mean() < 0.01
    assert (one.ncam_mean - other.ncam_mean).abs().mean() < 0.01
    refused = cli(*job, tmp_path / "half")
    assert refused.returncode == 2 and "precision" in refused.stderr

    assert cli("fix", tmp_path / "half", "--out", tmp_path / "fixed").returncode == 0
    stored = manifest_of(tmp_path / "fixed")["settings"]
    assert stored["scoring"]["precision"] == stored["matching"]["validator"]["precision"]
    assert stored["scoring"]["precision"] == "bfloat16"


def test_without_a_gpu_nothing_imports_pytorch_or_tensorflow(tiny_siglip, examples, tmp_path):
    if devices._may_have_gpu():
        pytest.skip("needs a machine with no GPU")
    program = """
import sys, capvet
_, examples, model, out = sys.argv
matching = capvet.Matching(images=f"{examples}/images", validator=model)
assert capvet.score(f"{examples}/captions.csv", out, matching=matching).summary.match.count
assert not {"torch", "tensorflow"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program, examples, tiny_siglip, tmp_path], check=True)
