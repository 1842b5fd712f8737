"""Symbolic tensors, in which a model is defined once for every back end.

Operators have ONNX's names and meanings. A back end subclasses `Graph` and records them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike


@dataclass(frozen=True)
class Tensor:
    graph: Graph
    name: str

    __array_ufunc__ = None  # so that `array + tensor` comes to __radd__

    def __add__(self, other: Operand) -> Tensor:
        return op("Add", self, other)

    def __sub__(self, other: Operand) -> Tensor:
        return op("Sub", self, other)

    def __mul__(self, other: Operand) -> Tensor:
        return op("Mul", self, other)

    def __truediv__(self, other: Operand) -> Tensor:
        return op("Div", self, other)

    def __matmul__(self, other: Operand) -> Tensor:
        return op("MatMul", self, other)

    __radd__, __rmul__ = __add__, __mul__


#: Anything but a tensor becomes a constant, in float32 if it is of floats.
Operand = Tensor | ArrayLike


def op(kind: str, *operands: Operand, **attributes: Any) -> Tensor:
    """Apply the ONNX operator ``kind``. At least one operand is a tensor."""
    graph = next(each.graph for each in operands if isinstance(each, Tensor))
    return graph.apply(kind, operands, attributes)


class Graph(ABC):
    """A back end's record of a definition.

    Linear layers and attention take nearly all of the time, so each back end does them its own way.
    """

    @abstractmethod
    def input(self, name: str, shape: Sequence[int | str], dtype: DTypeLike = np.float32) -> Tensor:
        """An array given at each run. A size that may vary has a name in place of a number."""

    @abstractmethod
    def constant(self, value: Operand) -> Tensor:
        """``value`` as a tensor, so that several operators can share one copy of it."""

    @abstractmethod
    def apply(self, kind: str, operands: Sequence[Operand], attributes: dict[str, Any]) -> Tensor:
        """The result of the operator ``kind``."""

    @abstractmethod
    def linear(self, x: Tensor, kernel: Operand, bias: Operand) -> Tensor:
        """``x @ kernel.T + bias``."""

    @abstractmethod
    def attend(
        self, query: Operand, key: Tensor, value: Tensor, heads: int, bias: Operand | None
    ) -> Tensor:
        """Multi-head attention, as `layers.attend` describes it."""


class StoredModel(Protocol):
    """A model's files, such as a published checkpoint."""

    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str:
        """Changes with the weights."""

    @property
    def config_json(self) -> bytes:
        """The sizes and other settings that a definition reads."""


M = TypeVar("M", bound=StoredModel)
#: Declares a model's inputs on a graph, and gives its outputs by name.
Definition = Callable[[Graph, M], Mapping[str, Tensor]]
