"""The head as ONNX nodes, traced from the arithmetic that the app runs."""

from collections.abc import Callable, Mapping
from typing import Any

import ndonnx
import onnx
from onnx import numpy_helper

from handful.core.learning.head import Head
from handful.core.learning.inspection.inspector import Inspector, Patchwork
from handful.core.learning.packing import Arrays, put_together, taken_apart

UNKNOWN = -1


def traced(head: Head, width: int, strictness: float) -> onnx.ModelProto:
    """From "embeddings" [N, width] to the model's outputs."""

    def answer(head: Any, embeddings: Any) -> dict[str, Any]:
        found = head.forward(embeddings, strictness)
        outputs = {
            "scores": found.probabilities,
            "label": ndonnx.where(found.known, found.best, UNKNOWN),
            "familiarity": found.familiarity,
            "box": found.boxes,
            "verdict": found.verdict,
        }
        return {name: output for name, output in outputs.items() if output is not None}

    return _traced(head, answer, embeddings=("N", width))


def traced_inspector(inspector: Inspector, patches: int, depth: int) -> onnx.ModelProto:
    """From the arrays of a `Patchwork` to the flaw and its map."""

    def inspect(inspector: Inspector, *arrays: Any) -> dict[str, Any]:
        return dict(zip(("flaw", "map"), inspector(Patchwork(*arrays)), strict=True))

    shapes = (patches, depth), (patches, 3), (patches, 2), (2,)
    return _traced(inspector, inspect, **dict(zip(Patchwork._fields, shapes, strict=True)))


def _traced(
    record: object, work: Callable[..., dict[str, Any]], **shapes: tuple[int | str, ...]
) -> onnx.ModelProto:
    """`work` takes the record, and a float32 array of each shape."""
    arrays: Arrays = {}
    given = [ndonnx.argument(shape=shape, dtype=ndonnx.float32) for shape in shapes.values()]
    inputs = dict(zip(shapes, given, strict=True))

    # Traced as constants, the arrays would be multiplied out, and 8 bits would become 32.
    def argument(entry: Mapping[str, Any]) -> Any:
        name = entry["array"]
        dtype = ndonnx.from_numpy_dtype(arrays[name].dtype)
        inputs[name] = ndonnx.argument(shape=arrays[name].shape, dtype=dtype)
        return inputs[name]

    outputs = work(put_together(taken_apart(record, arrays), argument), *given)
    model = ndonnx.build(inputs, outputs, drop_unused=True)
    for port in [port for port in model.graph.input if port.name in arrays]:
        model.graph.initializer.append(numpy_helper.from_array(arrays[port.name], port.name))
        model.graph.input.remove(port)
    return model
