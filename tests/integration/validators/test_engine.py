"""The layers under ONNX Runtime, and the cache of converted models."""

import numpy as np
import pytest

from capvet.models.engine.checkpoint import Checkpoint
from capvet.models.engine.layers import linear
from capvet.models.engine.network import Network
from capvet.models.siglip.config import SIGLIP
from capvet.schemas.errors import InputError
from capvet.schemas.paths import cache_folder

RANDOM = np.random.default_rng(0)
KERNEL, BIAS = RANDOM.normal(size=(80, 96)).astype(np.float32), np.ones(80, np.float32)


def one_layer(graph, checkpoint):
    return {"y": linear(graph.input("x", ["rows", 96]), KERNEL, BIAS)}


@pytest.fixture
def layer(tiny_siglip):
    def layer(rows, precision="int8"):
        network = Network(Checkpoint.find(tiny_siglip, SIGLIP), one_layer, precision)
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


@pytest.mark.parametrize("name", ["graph.onnx", "weights.bin"])
@pytest.mark.parametrize("kept", [0, 100])
def test_a_damaged_conversion_says_what_to_delete(layer, name, kept):
    layer(np.ones((1, 96)))
    [file] = cache_folder().rglob(name)
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(InputError, match="Delete that folder"):
        layer(np.ones((1, 96)))
