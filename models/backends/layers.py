"""A transformer's layers, filled from a checkpoint's PyTorch-shaped tensors.

Tensors are of batch, position and channel.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from capvet.models.backends.graph import Operand, Tensor, op

Array = NDArray[np.float32]

_FLOAT = 1  # ONNX's code for float32


class TensorSource(Protocol):
    """A model's tensors by name. In training they are a graph's inputs, and otherwise arrays."""

    def tensor(self, name: str) -> Any: ...


@dataclass(frozen=True)
class Weights:
    """A checkpoint's tensors below a prefix, as in ``(Weights(checkpoint) / "head")["bias"]``."""

    checkpoint: TensorSource
    prefix: str = ""

    def __truediv__(self, name: str) -> Weights:
        return Weights(self.checkpoint, f"{self.prefix}{name}.")

    def __getitem__(self, name: str) -> Array:
        return self.checkpoint.tensor(self.prefix + name)


def linear(x: Tensor, kernel: Array, bias: Array) -> Tensor:
    """``kernel`` has a row for each output."""
    return x.graph.linear(x, kernel, bias)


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
    return key.graph.attend(query, key, value, heads, bias)


def scaled(pixels: Tensor, settings: Mapping[str, Any]) -> Tensor:
    """From bytes, which are a quarter as much to send, to the floats of the model's training."""
    by_colour = (np.full(3, settings.get(name, 0.5), float) for name in ("image_mean", "image_std"))
    mean, spread = (each if np.ptp(each) else each[0] for each in by_colour)  # scalars are faster
    return (op("Cast", pixels, to=_FLOAT) / 255.0 - mean) / spread


def patches(pixels: Tensor, weights: Weights) -> Tensor:
    """From pictures by row, column and colour to a vector for each patch, row by row."""
    kernel = weights["weight"]
    planes = op("Transpose", pixels, perm=(0, 3, 1, 2))
    grid = op("Conv", planes, kernel, weights["bias"], strides=kernel.shape[2:])
    return op("Transpose", op("Reshape", grid, [0, 0, -1]), perm=(0, 2, 1))
