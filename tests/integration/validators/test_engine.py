"""The layers under ONNX Runtime, and the cache of converted models."""

import numpy as np
import pytest

from capvet.cores import available_cores, thread_count
from capvet.models.backends.backend import Backend
from capvet.models.backends.layers import linear
from capvet.models.backends.network import Network
from capvet.models.pretrained.checkpoint import Checkpoint
from capvet.models.pretrained.siglip.config import SIGLIP
from capvet.schemas.paths import cache_folder

RANDOM = np.random.default_rng(0)
KERNEL, BIAS = RANDOM.normal(size=(80, 96)).astype(np.float32), np.ones(80, np.float32)


def one_layer(graph, checkpoint):
    return {"y": linear(graph.input("x", ["rows", 96]), KERNEL, BIAS)}


@pytest.fixture
def layer(tiny_siglip):
    def layer(rows, precision="int8"):
        network = Network(
            Checkpoint.find(tiny_siglip, SIGLIP), one_layer, Backend("cpu", precision)
        )
        return network(x=rows.astype(np.float32))["y"]

    return layer


@pytest.mark.parametrize(("precision", "error"), [("float32", 1e-6), ("int8", 0.02)])
def test_a_layer_is_close_to_the_exact_product(layer, precision, error):
    rows = np.random.default_rng(1).normal(size=(50, 96))
    rows[:, 7] *= 30
    exact = rows @ KERNEL.T + BIAS
    assert np.linalg.norm(layer(rows, precision) - exact) < error * np.linalg.norm(exact)


def test_in_int8_a_row_gives_the_same_bits_whatever_is_beside_it(layer):
    rows = np.random.default_rng(2).normal(size=(9, 96)) * np.logspace(-4, 4, 9)[:, None]
    rows[3] = 0
    together = layer(rows)
    assert np.array_equal(together, np.vstack([layer(row[None]) for row in rows]))
    assert np.array_equal(together[3], BIAS)


def test_a_model_is_converted_once_for_each_precision(layer, caplog):
    caplog.set_level("INFO", "capvet")
    for precision in ("int8", "float32", "int8", "float32"):
        layer(np.ones((1, 96)), precision)
    assert caplog.text.count("Converting") == 2


def test_what_a_killed_conversion_left_is_replaced(layer):
    before = layer(np.ones((1, 96)))
    [graph] = cache_folder().rglob("graph.onnx")
    graph.parent.rename(graph.parent.with_name("draft"))
    assert np.array_equal(layer(np.ones((1, 96))), before)
    assert list(cache_folder().rglob("graph.onnx")) == [graph]


DAMAGE = {
    "deleted": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:-10]),
    "zeroed": lambda file: file.write_bytes(file.read_bytes()[:-10] + bytes(10)),
}


@pytest.mark.parametrize("name", ["graph.onnx", "weights.bin", "checksums"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_conversion_is_made_again(layer, name, damage):
    rows = np.random.default_rng(3).normal(size=(4, 96))
    before = layer(rows)
    [file] = cache_folder().rglob(name)
    whole = file.read_bytes()
    DAMAGE[damage](file)
    assert np.array_equal(layer(rows), before)
    assert file.read_bytes() == whole


@pytest.mark.parametrize(("asked", "threads"), [("", 3), ("0", 3), ("1", 1), ("5", 3)])
def test_threads_follow_the_available_cores(tiny_siglip, monkeypatch, asked, threads):
    monkeypatch.setattr("capvet.cores.available_cores", lambda: 3)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    network = Network(Checkpoint.find(tiny_siglip, SIGLIP), one_layer, Backend("cpu"))
    assert network._session._session.get_session_options().intra_op_num_threads == threads


def test_a_dask_worker_encodes_on_every_core(monkeypatch):
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    if available_cores() == 1:
        pytest.skip("needs two cores")
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.setenv(name, "1")  # as Dask would, but undone after the test
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=1, threads_per_worker=1, **local) as client:
        assert client.submit(thread_count, beyond_dask=True).result() == available_cores()


def test_a_runtime_that_was_imported_first_is_told_to_send_no_events(layer, monkeypatch):
    calls = []
    monkeypatch.setattr("onnxruntime.disable_telemetry_events", lambda: calls.append("off"))
    layer(np.ones((1, 96)))
    assert calls
