"""Writing ONNX graphs as expressions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from handful.core.common.arrays import TINY

OPSET = 23  # the first with RMSNormalization
IR_VERSION = 11
FLOAT, INT64, UINT8 = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64, onnx.TensorProto.UINT8

Port = tuple[int, Sequence[int | str]]  # an element type and a shape


class Graph:
    """Collects nodes. A value is a string; anything else given as an input becomes a constant."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._inner = 0
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def __call__(self, kind: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        return self.several(kind, 1, *inputs, name=name, **attributes)[0]

    def several(
        self, kind: str, count: int, *inputs: Any, name: str = "", **attributes: Any
    ) -> list[str]:
        """Add a node with `count` outputs."""
        stem = f"{self._prefix}{kind}_{len(self.nodes)}"
        outputs = [name or f"{stem}_{index}" for index in range(count)]
        values = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, values, outputs, name=stem, **attributes))
        return outputs

    def inner(self) -> "Graph":
        """For the body of an If or a Scan, which may use this graph's values."""
        self._inner += 1
        return Graph(f"{self._prefix}{self._inner}/")

    def named(self, name: str) -> str:
        return f"{self._prefix}{name}"

    def unit(self, x: str) -> str:
        """Each row of [N, D] at length 1."""
        return self("Div", x, self("Max", self("ReduceL2", x, [1]), TINY))

    def constant(self, value: Any) -> str:
        """Python's own floats become float32; NumPy's values keep their type."""
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray | np.generic):
            array = array.astype(np.float32)
        name = f"{self._prefix}constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def body(self, inputs: Mapping[str, Port], outputs: Mapping[str, Port]) -> onnx.GraphProto:
        return helper.make_graph(
            self.nodes,
            f"{self._prefix}handful",
            [helper.make_tensor_value_info(name, *port) for name, port in inputs.items()],
            [helper.make_tensor_value_info(name, *port) for name, port in outputs.items()],
            self.constants,
        )

    def model(
        self, inputs: Mapping[str, Port], outputs: Mapping[str, Port], opset: int = OPSET
    ) -> onnx.ModelProto:
        return helper.make_model(
            self.body(inputs, outputs),
            producer_name="Handful",
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid("", opset)],
        )


def unsigned(constant: onnx.TensorProto) -> onnx.TensorProto:
    """Shift signed 8-bit weights and their zero points alike, which changes no result.

    With signed weights, ONNX Runtime's product overflows on x86 without VNNI. With unsigned ones
    it is exact everywhere, and half as quick with VNNI.
    """
    if constant.data_type != onnx.TensorProto.INT8:
        return constant
    shifted = numpy_helper.to_array(constant).astype(np.int16) + 128
    return numpy_helper.from_array(np.asarray(shifted, np.uint8), constant.name)
