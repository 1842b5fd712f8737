"""Each operator under PyTorch, held to ONNX Runtime's."""

from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
from torch.nn.attention import SDPBackend, sdpa_kernel

from capvet.models.backends.graph import op
from capvet.models.backends.layers import attend, gelu, linear, unit
from capvet.models.backends.onnx_graph import OnnxGraph
from capvet.models.backends.torch_session import TorchSession

RANDOM = np.random.default_rng(0)
PIXELS = RANDOM.integers(0, 256, (3, 9, 7, 4), np.uint8)
KERNEL, MATRIX = RANDOM.normal(size=(5, 4, 3, 3)), RANDOM.normal(size=(4, 4))
MASK = np.where(RANDOM.random((6, 63)) < 0.5, 0, -1e9)
ROWS = np.array([1000, 257, 0, 1001])  # bfloat16 holds neither 257 nor 1001


def planes(x):
    return op("Transpose", x, perm=(0, 3, 1, 2))


def tokens(x):
    return op("Reshape", x, [0, -1, 4])


def batch_of(x):
    return op("Concat", op("Shape", x, end=1), [1, 1], axis=0)


CASES = {
    "conv": lambda x: op("Conv", planes(x), KERNEL),
    "padded conv": lambda x: op(
        "Conv", planes(x), KERNEL, np.arange(5.0), strides=(2, 1), pads=(1, 2, 1, 2)
    ),
    "pool": lambda x: op(
        "MaxPool", planes(x), kernel_shape=(3, 3), strides=(2, 2), pads=(1, 1, 1, 1)
    ),
    "activations": lambda x: op("Relu", x) + op("Sigmoid", x) + gelu(x) - gelu(x, True) * 0.5,
    "softmax": lambda x: op("Softmax", x, axis=1) + op("LogSoftmax", x, axis=-1),
    "reductions": lambda x: unit(x) + op("ReduceLogSumExp", x, [0], keepdims=0),
    "slice": lambda x: op("Slice", op("Slice", x, [1], [9]), [-5, 0], [-1, 99], [1, -1], [2, 3]),
    "axes": lambda x: op("Squeeze", op("Unsqueeze", x, [-1, 1, 3]), [1]),
    "gather": lambda x: op("Gather", op("Gather", x, -1, axis=1), [[2, -1]], axis=-1),
    "class token": lambda x: op(
        "Concat", op("Expand", MATRIX[None], batch_of(x)), tokens(x), axis=1
    ),
    "sizes": lambda x: op("Reshape", x, op("Concat", op("Shape", x, start=-1) / 3, [-1], axis=0)),
    "size as a value": lambda x: x / op("Cast", op("Gather", op("Shape", x), 1), to=1),
    "norm": lambda x: op("LayerNormalization", x, MATRIX[0], MATRIX[1], epsilon=1e-2),
    "products": lambda x: linear(x, MATRIX, MATRIX[0]) @ MATRIX,
    "attention": lambda x: attend(tokens(x), tokens(x) * 0.5, tokens(x), 2),
    "one query, many masks": lambda x: attend(MATRIX[None, :1], tokens(x), tokens(x), 2, MASK),
    "one key for all": lambda x: attend(tokens(x), *[x.graph.constant(MATRIX[None])] * 2, 2),
}


def definition(case):
    def define(graph, model):
        pixels = graph.input("pixels", ["batch", 9, 7, 4], np.uint8)
        return {"y": CASES[case]((op("Cast", pixels, to=1) - 127.3) / 64.0)}

    return define


def session(define, precision, device="cpu"):
    return TorchSession(SimpleNamespace(name="a test"), define, device, precision)


@pytest.mark.parametrize("case", CASES)
def test_an_operator_gives_what_onnx_runtime_does(case, tmp_path):
    graph = OnnxGraph(file := tmp_path / "graph.onnx", "float32")
    graph.save(definition(case)(graph, None))
    [wanted] = onnxruntime.InferenceSession(file).run(["y"], {"pixels": PIXELS})
    for precision, error in (("float32", 1e-6), ("bfloat16", 0.01)):
        network = session(definition(case), precision)
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):  # as a GPU's, it refuses to broadcast
            found = network.to_arrays(network.run({"pixels": PIXELS}))["y"]
        assert (found.shape, found.dtype) == (wanted.shape, np.float32)
        assert np.linalg.norm(found - wanted) < error * np.linalg.norm(wanted)
    # The meta device has no values, so it raises wherever a GPU would be waited for.
    placed = session(definition(case), "bfloat16", "meta").run({"pixels": PIXELS})["y"]
    assert (placed.is_meta, placed.shape) == (True, wanted.shape)


def test_bfloat16_leaves_indices_whole_and_unit_vectors_and_chances_exact():
    def define(graph, model):
        rows, x = graph.input("rows", ["n"], np.int64), graph.input("x", ["n", 4])
        y = linear(x, MATRIX, MATRIX[0])
        same = op("Where", op("Equal", op("Unsqueeze", rows, [1]), rows), 0.0, -1e9)
        chances = op("LogSoftmax", y + same, axis=-1)
        return {"rows": rows * 3 + 1, "unit": unit(y), "own": chances, "all": op("Softmax", y)}

    network = session(define, "bfloat16")
    backwards = np.frombuffer(MATRIX.astype(np.float32).tobytes(), np.float32).reshape(4, 4)[::-1]
    found = network.to_arrays(network.run({"rows": ROWS, "x": backwards}))
    assert found["rows"].tolist() == [3001, 772, 1, 3004]
    assert np.array_equal(np.exp(found["own"]), np.eye(4))
    assert np.linalg.norm(found["unit"], axis=1) == pytest.approx(1, abs=1e-6)
    assert found["all"].sum(axis=1) == pytest.approx(1, abs=1e-6)
