"""A model's definition, written to a file as an ONNX graph."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from capvet.models.backends import int8
from capvet.models.backends.graph import Graph, Operand, Tensor, op
from capvet.schemas.settings.precision import Precision

_OPSETS = {"": 20, "com.microsoft": 1}
_IR_VERSION = 9
_WEIGHTS = "weights.bin"
# A constant larger than a page goes to the weights' file, aligned so that it can be mapped.
_PAGE = 4096
_FLOAT = 1  # ONNX's code for float32


class OnnxGraph(Graph):
    """A graph that is being written to ``file``. Weights go to disk as they are met."""

    def __init__(self, file: Path, precision: Precision) -> None:
        import onnx

        self._precision = precision
        self._onnx, self._file = onnx, file
        self._proto = onnx.GraphProto(name=file.stem)
        self._small: dict[tuple[object, ...], Tensor] = {}

    def input(self, name: str, shape: Sequence[int | str], dtype: DTypeLike = np.float32) -> Tensor:
        kind = self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._proto.input.append(self._onnx.helper.make_tensor_value_info(name, kind, shape))
        return Tensor(self, name)

    def constant(self, value: Operand) -> Tensor:
        if isinstance(value, Tensor):
            return value
        array = np.asarray(value)
        if array.dtype.kind == "f":
            array = array.astype(np.float32, copy=False)
        if array.nbytes > _PAGE:
            return self._stored(array)
        # Equal constants get one name, so that the runtime sees which operators are the same.
        key = (array.dtype.str, array.shape, array.tobytes())
        if key not in self._small:
            self._small[key] = self._stored(array)
        return self._small[key]

    def _stored(self, array: NDArray[Any]) -> Tensor:
        stored = self._onnx.numpy_helper.from_array(array, f"c{len(self._proto.initializer)}")
        if array.nbytes > _PAGE:
            with self._file.with_name(_WEIGHTS).open("ab") as weights:
                weights.write(bytes(-weights.tell() % _PAGE))
                place = (_WEIGHTS, weights.tell(), array.nbytes)
                self._onnx.external_data_helper.set_external_data(stored, *place)
                weights.write(stored.raw_data)
            stored.ClearField("raw_data")
        self._proto.initializer.append(stored)
        return Tensor(self, stored.name)

    def apply(self, kind: str, operands: Sequence[Operand], attributes: dict[str, Any]) -> Tensor:
        result = Tensor(self, f"t{len(self._proto.node)}")
        self._add_node(kind, [self.constant(each) for each in operands], result.name, attributes)
        return result

    def linear(self, x: Tensor, kernel: Operand, bias: Operand) -> Tensor:
        rows = np.asarray(kernel, np.float32)
        return (int8.product(x, rows) if self._precision == "int8" else x @ rows.T) + bias

    def attend(
        self, query: Operand, key: Tensor, value: Tensor, heads: int, bias: Operand | None
    ) -> Tensor:
        def by_head(x: Operand, order: tuple[int, ...]) -> Tensor:
            split = op("Reshape", self.constant(x), [0, 0, heads, -1])
            return op("Transpose", split, perm=order)

        queries = by_head(query, (0, 2, 1, 3))
        depth = op("Cast", op("Shape", queries, start=-1), to=_FLOAT)
        scores = (queries / op("Sqrt", depth)) @ by_head(key, (0, 2, 3, 1))
        shares = op("Softmax", scores if bias is None else scores + bias, axis=-1)
        mixed = op("Transpose", shares @ by_head(value, (0, 2, 1, 3)), perm=(0, 2, 1, 3))
        return op("Reshape", mixed, [0, 0, -1])

    def save(self, outputs: Mapping[str, Tensor]) -> None:
        """Name the outputs, and write the graph's file."""
        for name, tensor in outputs.items():
            self._add_node("Identity", [tensor], name, {})
            self._proto.output.add(name=name)
        opsets = [self._onnx.helper.make_opsetid(*each) for each in _OPSETS.items()]
        model = self._onnx.helper.make_model(
            self._proto, opset_imports=opsets, ir_version=_IR_VERSION
        )
        self._file.write_bytes(model.SerializeToString())

    def _add_node(
        self, kind: str, inputs: Sequence[Tensor], output: str, attributes: dict[str, Any]
    ) -> None:
        names = [each.name for each in inputs]
        self._proto.node.append(self._onnx.helper.make_node(kind, names, [output], **attributes))
