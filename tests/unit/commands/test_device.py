"""`--device` and `--precision`, where they cannot be met."""

import sys
from importlib.util import find_spec

import pytest

import capvet
from capvet.models.backends import devices

COMMANDS = {
    "score": ["score", "{csv}", "--out", "{out}"],
    "score --fast": ["score", "{csv}", "--fast", "--out", "{out}"],
    "build": ["build", "{csv}", "--out", "{out}"],
    "check": ["check", "A dog."],
    "audit": ["audit", "{csv}"],
    "evaluate": ["evaluate", "{csv}"],
    "train": ["train", "compliance", "{csv}", "--out", "{out}"],
}


@pytest.fixture(params=COMMANDS)
def refusal(request, cli, examples, tmp_path):
    def run(*flags):
        places = {"csv": examples / "captions.csv", "out": tmp_path / "out"}
        done = cli(*(word.format(**places) for word in COMMANDS[request.param]), *flags)
        assert (done.returncode, places["out"].exists()) == (2, False)
        return " ".join(done.stderr.split())

    return run


def test_a_wrong_name_and_int8_on_a_gpu_are_refused(refusal):
    assert "--device is 'gpu'. Give auto, cpu, cuda, cuda:N or mps" in refusal("--device", "gpu")
    assert "int8 runs only on a CPU" in refusal("--device", "mps", "--precision", "int8")


def test_without_pytorch_the_extra_is_named(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "--device cuda needs capvet's 'torch' extra" in refusal("--device", "cuda")
    assert "--precision bfloat16 needs capvet's 'torch'" in refusal("--precision", "bfloat16")


def test_a_device_that_is_not_there_is_no_reason_to_use_the_cpu(refusal):
    wanted = "cuda:99, and PyTorch" if find_spec("torch") else "'torch' extra"
    assert wanted in refusal("--device", "cuda:99")


def test_one_caption_is_checked_without_looking_for_a_gpu(monkeypatch):
    monkeypatch.setattr(devices, "best", lambda: pytest.fail("It looked."))
    assert capvet.check("A beautiful dog ran.").findings
