"""A transformer's layers, filled from a checkpoint's PyTorch-shaped tensors.

Tensors are of batch, position and channel.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from capvet.models.engine import int8
from capvet.models.engine.checkpoint import Checkpoint
from capvet.models.engine.graph import Operand, Tensor, op

Array = NDArray[np.float32]

_FLOAT = 1  # ONNX's code for float32


@dataclass(frozen=True)
class Weights:
    """A checkpoint's tensors below a prefix, as in ``(Weights(checkpoint) / "head")["bias"]``."""

    checkpoint: Checkpoint
    prefix: str = ""

    def __truediv__(self, name: str) -> Weights:
        return Weights(self.checkpoint, f"{self.prefix}{name}.")

    def __getitem__(self, name: str) -> Array:
        return self.checkpoint.tensor(self.prefix + name)


def linear(x: Tensor, kernel: Array, bias: Array) -> Tensor:
    """``kernel`` has a row for each output."""
    return (int8.product(x, kernel) if x.graph.precision == "int8" else x @ kernel.T) + bias


def dense(x: Tensor, weights: Weights) -> Tensor:
    return linear(x, weights["weight"], weights["bias"])


def norm(x: Tensor, weights: Weights, epsilon: float) -> Tensor:
    return op("LayerNormalization", x, weights["weight"], weights["bias"], epsilon=epsilon)


def gelu(x: Tensor, approximate: bool = False) -> Tensor:
    return op("Gelu", x, approximate="tanh" if approximate else "none")


def unit(x: Tensor) -> Tensor:
    """Each vector scaled to a length of one."""
    return x / op("ReduceL2", x, [-1])


def attend(
    query: Operand, key: Tensor, value: Tensor, heads: int, bias: Operand | None = None
) -> Tensor:
    """Multi-head attention. Batches broadcast, and ``bias`` does over batch, head, query, key."""

    def by_head(x: Operand, order: tuple[int, ...]) -> Tensor:
        split = op("Reshape", key.graph.constant(x), [0, 0, heads, -1])
        return op("Transpose", split, perm=order)

    queries = by_head(query, (0, 2, 1, 3))
    depth = op("Cast", op("Shape", queries, start=-1), to=_FLOAT)
    scores = (queries / op("Sqrt", depth)) @ by_head(key, (0, 2, 3, 1))
    shares = op("Softmax", scores if bias is None else scores + bias, axis=-1)
    mixed = op("Transpose", shares @ by_head(value, (0, 2, 1, 3)), perm=(0, 2, 1, 3))
    return op("Reshape", mixed, [0, 0, -1])


def patches(pixels: Tensor, weights: Weights) -> Tensor:
    """From pictures by row, column and colour to a vector for each patch, row by row."""
    kernel = weights["weight"]
    planes = op("Transpose", pixels, perm=(0, 3, 1, 2))
    grid = op("Conv", planes, kernel, weights["bias"], strides=kernel.shape[2:])
    return op("Transpose", op("Reshape", grid, [0, 0, -1]), perm=(0, 2, 1))
