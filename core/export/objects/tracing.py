"""ONNX nodes traced from the arithmetic that the app runs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ndonnx
import onnx
from onnx import helper, numpy_helper

from handful.core.backbones.runtimes.graphs import OPSET, Graph, Port
from handful.core.export.assembling import _in_opset
from handful.core.learning.packing import Arrays, put_together, taken_apart


def add_traced(
    g: Graph,
    function: Callable[..., Sequence[Any]],
    record: object,
    inputs: Mapping[str, Port],
    opset: int = OPSET,
) -> list[str]:
    """Add `function(record, *inputs)` to `g`. Anything that a fit stores can be the `record`."""
    arrays: Arrays = {}
    arguments: dict[str, Any] = {
        f"input_{at}": _argument(helper.tensor_dtype_to_np_dtype(kind), shape)
        for at, (kind, shape) in enumerate(inputs.values())
    }
    given = dict(zip(arguments, inputs, strict=True))

    # Traced as constants, the arrays would be multiplied out, and 8 bits would become 32.
    def stand_in(entry: Mapping[str, Any]) -> Any:
        name = entry["array"]
        return arguments.setdefault(name, _argument(arrays[name].dtype, arrays[name].shape))

    record = put_together(taken_apart(record, arrays), stand_in)
    results = function(record, *(arguments[name] for name in given))
    outputs = {f"output_{at}": result for at, result in enumerate(results)}
    graph = _in_opset(ndonnx.build(arguments, outputs, drop_unused=True), opset)
    prefix, used = g.inner().named(""), [port.name for port in graph.input]
    for name in used:
        if name in given:
            g("Identity", given[name], name=prefix + name)
        else:
            g.constants.append(numpy_helper.from_array(arrays[name], prefix + name))
    graph = onnx.compose.add_prefix_graph(graph, prefix, inplace=True)
    g.nodes += graph.node
    g.constants += graph.initializer
    return [prefix + name for name in outputs]


def _argument(dtype: Any, shape: Sequence[int | str]) -> Any:
    return ndonnx.argument(shape=tuple(shape), dtype=ndonnx.from_numpy_dtype(dtype))
