"""The head as ONNX nodes, traced from the arithmetic that the app runs."""

from collections.abc import Mapping
from typing import Any

import ndonnx
import onnx
from onnx import numpy_helper

from handful.core.learning.head import Head
from handful.core.learning.packing import Arrays, put_together, taken_apart

UNKNOWN = -1


def traced(head: Head, width: int, strictness: float) -> onnx.ModelProto:
    """From "embeddings" [N, width] to "scores", "label", "familiarity" and a close look's "box"."""
    arrays: Arrays = {}
    inputs: dict[str, Any] = {
        "embeddings": ndonnx.argument(shape=("N", width), dtype=ndonnx.float32)
    }

    # Traced as constants, the arrays would be multiplied out, and 8 bits would become 32.
    def argument(entry: Mapping[str, Any]) -> Any:
        name = entry["array"]
        dtype = ndonnx.from_numpy_dtype(arrays[name].dtype)
        inputs[name] = ndonnx.argument(shape=arrays[name].shape, dtype=dtype)
        return inputs[name]

    stand_in = put_together(taken_apart(head, arrays), argument)
    verdicts = stand_in.forward(inputs["embeddings"], strictness)
    outputs = {
        "scores": verdicts.probabilities,
        "label": ndonnx.where(verdicts.known, verdicts.best, UNKNOWN),
        "familiarity": verdicts.familiarity,
    }
    boxes = {"box": verdicts.boxes} if head.close else {}
    model = ndonnx.build(inputs, outputs | boxes, drop_unused=True)
    for port in [port for port in model.graph.input if port.name in arrays]:
        model.graph.initializer.append(numpy_helper.from_array(arrays[port.name], port.name))
        model.graph.input.remove(port)
    return model
