"""ONNX's operators in PyTorch, each with its operands in order and its attributes by name."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

#: By ONNX's codes.
_TYPES = {1: torch.float32, 6: torch.int32, 7: torch.int64, 9: torch.bool}


def attend(
    heads: int, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None = None
) -> Tensor:
    """Fused attention. A GPU's kernels broadcast nothing but the bias, so the rest is done here."""
    given = query.dtype
    query, key, value = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in (query, key, value))
    batch, rows = max(len(query), len(key)), query.shape[2]
    if bias is not None:
        bias = bias[(None,) * (4 - bias.ndim)]
        batch, rows = max(batch, len(bias)), max(rows, bias.shape[2])
    query = _repeated(query, batch, rows)
    key, value = (_repeated(x, batch, x.shape[2]) for x in (key, value))
    if query.is_cpu:  # where attention takes three times as long in bfloat16
        query, key, value = query.float(), key.float(), value.float()
        bias = None if bias is None else bias.float()
    mixed = functional.scaled_dot_product_attention(query, key, value, bias)
    return mixed.to(given).transpose(1, 2).flatten(2)


def _repeated(x: Tensor, batch: int, rows: int) -> Tensor:
    return x if (len(x), x.shape[2]) == (batch, rows) else x.expand(batch, -1, rows, -1).clone()


def _padding(pads: Sequence[int]) -> tuple[int, int]:
    top, left, bottom, right = pads
    if (top, left) != (bottom, right):
        raise NotImplementedError(f"The pads {pads} differ between the two sides.")
    return top, left


def _convolve(
    x: Tensor,
    kernel: Tensor,
    bias: Tensor | None = None,
    *,
    strides: Sequence[int] = (1, 1),
    pads: Sequence[int] = (0, 0, 0, 0),
) -> Tensor:
    return functional.conv2d(x, kernel, bias, tuple(strides), _padding(pads))


def _max_pool(
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    strides: Sequence[int] = (1, 1),
    pads: Sequence[int] = (0, 0, 0, 0),
) -> Tensor:
    return functional.max_pool2d(x, tuple(kernel_shape), tuple(strides), _padding(pads))


def _divide(x: Tensor, by: Tensor) -> Tensor:
    return torch.div(x, by, rounding_mode=None if x.is_floating_point() else "trunc")


def _normalise(x: Tensor, scale: Tensor, bias: Tensor | None = None, *, epsilon: float) -> Tensor:
    bias = None if bias is None else bias.to(x.dtype)
    return functional.layer_norm(x, x.shape[-1:], scale.to(x.dtype), bias, epsilon)


def _reshape(x: Tensor, shape: Tensor) -> Tensor:
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape.tolist())])


def _slice(
    x: Tensor, starts: Tensor, ends: Tensor, axes: Tensor | None = None, steps: Tensor | None = None
) -> Tensor:
    index = [slice(None)] * x.ndim
    for at, axis in enumerate(range(len(starts)) if axes is None else axes.tolist()):
        index[axis] = slice(int(starts[at]), int(ends[at]), 1 if steps is None else int(steps[at]))
    return x[tuple(index)]


def _unsqueeze(x: Tensor, axes: Tensor) -> Tensor:
    for axis in sorted(each % (x.ndim + len(axes)) for each in axes.tolist()):
        x = x.unsqueeze(axis)
    return x


def _reduction(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, axes, keepdims=1: reduce(x.float(), dim=axes.tolist(), keepdim=bool(keepdims))


OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": torch.add,
    "Cast": lambda x, *, to: x.to(_TYPES[to]),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Conv": _convolve,
    "Div": _divide,
    "Equal": torch.eq,
    "Expand": lambda x, shape: x.expand(torch.broadcast_shapes(x.shape, shape.tolist())),
    "Gather": lambda table, rows, axis=0: table[(slice(None),) * (axis % table.ndim) + (rows,)],
    "Gelu": functional.gelu,
    "LayerNormalization": _normalise,
    "LogSoftmax": lambda x, axis=-1: x.log_softmax(axis, torch.float32),
    "MatMul": torch.matmul,
    "MaxPool": _max_pool,
    "Mul": torch.mul,
    "ReduceL2": _reduction(torch.linalg.vector_norm),
    "ReduceLogSumExp": _reduction(torch.logsumexp),
    "Relu": torch.relu,
    "Reshape": _reshape,
    "Shape": lambda x, start=0, end=None: torch.tensor(x.shape[start:end], device="cpu"),
    "Sigmoid": lambda x: x.float().sigmoid(),
    "Slice": _slice,
    "Softmax": lambda x, axis=-1: x.softmax(axis, torch.float32),
    "Squeeze": lambda x, axes: x.squeeze(axes.tolist()),
    "Sub": torch.sub,
    "Transpose": lambda x, *, perm: x.permute(*perm),
    "Unsqueeze": _unsqueeze,
    "Where": torch.where,
}
#: These multiply matrices, in the precision that was asked for.
PRODUCTS = {"Conv", "MatMul"}
#: These give floats in float32, whatever they are given.
IN_FLOAT32 = {"Cast", "LogSoftmax", "ReduceL2", "ReduceLogSumExp", "Sigmoid", "Softmax"}
#: The operands of these after the first are sizes or axes, which Python reads.
TAKING_SIZES = {"Expand", "ReduceL2", "ReduceLogSumExp", "Reshape", "Slice", "Squeeze", "Unsqueeze"}
