"""The choice among GPUs. PyTorch's count of them is made up, and nothing is run on one."""

import multiprocessing
from types import SimpleNamespace

import pytest
import torch

from capvet import InputError, Matching, Running, Scoring
from capvet.beam_jobs.portable import portable_matching
from capvet.beam_jobs.runners.choice import worker_count
from capvet.beam_jobs.runners.job_devices import JobDevices
from capvet.models.backends import devices
from capvet.models.backends.backend import Backend
from capvet.models.scorer import load_scorer
from capvet.models.training.spec import Backbone, NetworkSpec


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(devices, "_may_have_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Model 9")
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda n: SimpleNamespace(uuid=n))
    devices.best.cache_clear()
    yield
    devices.best.cache_clear()


@pytest.mark.parametrize(
    ("asked", "chosen"),
    [
        (Backend(), Backend("cuda", "bfloat16")),
        (Backend(precision="float32"), Backend("cuda", "float32")),
        (Backend(precision="int8"), Backend("cpu", "int8")),
        (Backend("cpu"), Backend("cpu", "int8")),
        (Backend().for_light_work(), Backend("cpu", "int8")),
        (Backend("cuda:1").for_light_work(), Backend("cuda:1", "bfloat16")),
    ],
)
def test_the_defaults(two_gpus, asked, chosen):
    assert asked.resolved() == chosen


def test_a_gpu_that_is_not_there_is_an_error(two_gpus):
    Backend("cuda:1").require()
    with pytest.raises(InputError, match="cuda:2, and PyTorch finds cuda:0 to cuda:1"):
        Backend("cuda:2").require()


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_processes_take_turns_at_the_gpus_and_give_them_up_as_they_end(two_gpus):
    context = multiprocessing.get_context("fork")
    claimed, workers = context.SimpleQueue(), []

    def encode():
        claimed.put([devices.claim("cuda"), devices.claim("cuda"), devices.claim("cuda:0")])
        context.Event().wait(60)

    def start():
        workers.append(context.Process(target=encode, daemon=True))
        workers[-1].start()
        first, again, named = claimed.get()
        assert (again, named) == (first, "cuda:0")
        return first

    try:
        assert [start() for _ in range(4)] == ["cuda:0", "cuda:1"] * 2
        workers[1].kill(), workers[1].join()
        assert start() == "cuda:1"
    finally:
        for worker in workers:
            worker.kill()


def test_a_job_names_its_gpus_and_fixes_its_precision(two_gpus, caplog):
    caplog.set_level("INFO", "capvet")
    JobDevices(Scoring(), matching := Matching(images=".")).announce(is_here=True)
    assert caplog.messages == [
        "Pictures are judged on cuda:0 (Model 9) or cuda:1 (Model 9), in bfloat16 under PyTorch.",
        "The text model runs on the CPU.",
    ]
    assert portable_matching(matching).precision == "bfloat16"
    assert "precision" not in load_scorer(Scoring()).identity
    assert load_scorer(Scoring(device="cuda")).identity["precision"] == "bfloat16"


@pytest.mark.parametrize(
    ("device", "asked", "workers"),
    [("auto", None, 64), ("cuda", None, 8), ("cuda:1", None, 4), ("cuda", 20, 20)],
)
def test_only_a_few_workers_share_a_gpu(two_gpus, monkeypatch, device, asked, workers):
    monkeypatch.setattr("capvet.beam_jobs.runners.choice.available_cores", lambda: 64)
    most = JobDevices(Scoring(device=device), None).most_workers
    tasks = [SimpleNamespace(size=10**8)] * 100
    assert worker_count(Running(workers=asked), tasks, None, most) == workers


@pytest.mark.parametrize(
    ("trained", "backend", "used"),
    [
        ("int8", Backend(), "bfloat16"),
        ("int8", Backend("cpu"), "int8"),
        ("float32", Backend("cpu"), "float32"),
        ("bfloat16", Backend("cpu"), "float32"),
        ("bfloat16", Backend(precision="int8"), "int8"),
    ],
)
def test_a_trained_validator_moves_between_devices(two_gpus, trained, backend, used):
    spec = NetworkSpec("siglip", Backbone("a model", "0", trained))
    assert spec.at(backend).siglip.precision == used
