"""A model's definition, recorded as PyTorch calls that autograd can follow.

Sizes, and what is computed from sizes alone, stay on the host, so that no call waits for the GPU.
Floats are in the graph's type. Those that an operator gives in float32 stay so up to the next
product, as do the constants that they meet.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch.nn import functional

from capvet.models.backends.graph import Graph, Operand, Tensor
from capvet.models.backends.torch_operators import (
    IN_FLOAT32,
    OPERATORS,
    PRODUCTS,
    TAKING_SIZES,
    attend,
)

_HOST = torch.device("cpu")


class _Call(NamedTuple):
    result: str
    function: Callable[..., torch.Tensor]
    operands: list[str]


class TorchGraph(Graph):
    """A definition as a list of calls, which `run` makes in order. Weights move as they are met."""

    def __init__(self, device: torch.device, dtype: torch.dtype) -> None:
        self.device, self.dtype = device, dtype
        #: The inputs whose first size is named ``batch``.
        self.batched: set[str] = set()
        self._constants: dict[str, torch.Tensor] = {}
        self._calls: list[_Call] = []
        self._on_host: set[Tensor] = set()
        self._in_float32: set[Tensor] = set()

    def input(self, name: str, shape: Sequence[int | str], dtype: DTypeLike = np.float32) -> Tensor:
        if "batch" in shape[:1]:
            self.batched.add(name)
        return Tensor(self, name)

    def constant(self, value: Operand) -> Tensor:
        return self._placed(value, self.device, self.dtype)

    def apply(self, kind: str, operands: Sequence[Operand], attributes: dict[str, Any]) -> Tensor:
        function = functools.partial(OPERATORS[kind], **attributes)
        if kind in PRODUCTS:
            return self._product(function, *operands)
        # PyTorch reads a single index in Python too.
        is_one_row = kind == "Gather" and isinstance(operands[1], int | np.integer)
        count = 1 if kind in TAKING_SIZES or is_one_row else len(operands)
        values, sizes = operands[:count], operands[count:]
        tensors = {each for each in values if isinstance(each, Tensor)}
        on_host = bool(tensors) and tensors <= self._on_host
        in_float32 = not tensors.isdisjoint(self._in_float32)
        place = (_HOST if on_host else self.device, torch.float32 if in_float32 else self.dtype)
        placed = [self._placed(each, *place) for each in values]
        result = self._record(
            function, *placed, *(self._placed(n, _HOST, self.dtype) for n in sizes)
        )
        if on_host or kind == "Shape":
            self._on_host.add(result)
        if in_float32 or kind in IN_FLOAT32:
            self._in_float32.add(result)
        return result

    def linear(self, x: Tensor, kernel: Operand, bias: Operand) -> Tensor:
        return self._product(functional.linear, x, kernel, bias)

    def attend(
        self, query: Operand, key: Tensor, value: Tensor, heads: int, bias: Operand | None
    ) -> Tensor:
        biases = () if bias is None else (bias,)
        return self._product(functools.partial(attend, heads), query, key, value, *biases)

    def run(
        self, inputs: Mapping[str, torch.Tensor], outputs: Mapping[str, Tensor]
    ) -> dict[str, torch.Tensor]:
        """The values of ``outputs``. Any other is let go after its last use."""
        values = {**self._constants, **inputs}
        kept = {tensor.name for tensor in outputs.values()}
        for call, spent in zip(self._calls, self._last_uses, strict=True):
            values[call.result] = call.function(*[values[name] for name in call.operands])
            for name in spent - kept:
                del values[name]
        return {name: values[tensor.name] for name, tensor in outputs.items()}

    @functools.cached_property
    def _last_uses(self) -> list[set[str]]:
        """For each call, the operands that no later one reads."""
        last = {name: call for call in self._calls for name in call.operands}
        return [{name for name in call.operands if last[name] is call} for call in self._calls]

    def _placed(self, value: Operand, device: torch.device, floats: torch.dtype) -> Tensor:
        if isinstance(value, Tensor):
            if value in self._on_host and device != _HOST:
                return self._record(lambda x: x.to(device), value)
            return value
        tensor = torch.from_numpy(np.require(value, requirements=["C", "W"]))
        tensor = tensor.to(floats) if tensor.is_floating_point() else tensor
        if tensor.ndim == 4:  # a convolution's kernel, in the order of the pictures' own bytes
            tensor = tensor.contiguous(memory_format=torch.channels_last)
        self._constants[name := f"c{len(self._constants)}"] = tensor.to(device)
        return Tensor(self, name)

    def _product(self, function: Callable[..., torch.Tensor], *operands: Operand) -> Tensor:
        dtype = self.dtype
        return self._record(
            lambda *values: function(*[x.to(dtype) for x in values]), *map(self.constant, operands)
        )

    def _record(self, function: Callable[..., torch.Tensor], *operands: Tensor) -> Tensor:
        self._calls.append(_Call(f"t{len(self._calls)}", function, [x.name for x in operands]))
        return Tensor(self, self._calls[-1].result)
