"""Joining resizing, the backbone's graph and the head into one model."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import onnx

from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.runtimes.graphs import FLOAT, INT64, UINT8, Graph, Port, unsigned
from handful.core.backbones.spec import BackboneSpec
from handful.core.export.classes_file import described
from handful.core.export.close_graph import add_glimpse
from handful.core.export.head_graph import traced, traced_inspector
from handful.core.export.loops import looped
from handful.core.export.resizing import squashed
from handful.core.export.sheet_graph import add_sheet
from handful.core.learning.head import Head


def assemble(
    graphs: Sequence[Path],
    spec: BackboneSpec,
    head: Head,
    names: Sequence[str],
    strictness: float,
    codes: Sequence[str],
) -> onnx.ModelProto:
    """`graphs` are those of the backbone's networks. A close look's patch network comes last."""
    models = [onnx.load(graph) for graph in graphs]
    opset = max(map(_opset_of, models))
    networks = [partial(_add_network, one, opset, f"{at}/") for at, one in enumerate(models)]
    g = Graph("head/")
    outputs: dict[str, Port] = {
        "scores": (FLOAT, ["N", len(names)]),
        "label": (INT64, ["N"]),
        "familiarity": (FLOAT, ["N"]),
    }
    if head.close:
        outputs["box"] = FLOAT, ["N", 4]
    if head.scorer.limits:
        outputs["verdict"] = INT64, ["N"]

    def embed(each: Graph, picture: str) -> dict[str, Port]:
        if isinstance(spec, CloseSpec) and head.close:
            lens, inspect = head.close.lens, None
            if lens.inspector:
                model = traced_inspector(lens.inspector, spec.patches, spec.depth)
                inspect = partial(_add_network, model, opset, "inspector/")
            row = add_glimpse(each, add_sheet(each, picture, spec, networks), lens, inspect)
        else:
            pixels = each("Unsqueeze", squashed(each, picture, spec.side), [0])
            row = each("Concat", *(network(each, pixels)[0] for network in networks), axis=1)
        return {each("Reshape", row, [spec.width]): (FLOAT, [spec.width])}

    # Picture by picture, as in the app, so that none affects another.
    g("Identity", *looped(g, ["images"], embed), name="embeddings")
    scorer = _in_opset(traced(head, spec.width, strictness), opset)
    g.nodes += scorer.node
    g.constants += scorer.initializer
    model = g.model({"images": (UINT8, ["N", "H", "W", 3])}, outputs, opset)
    description = described(names, codes, spec.title, strictness).items()
    onnx.helper.set_model_props(
        model, {key: it if isinstance(it, str) else json.dumps(it) for key, it in description}
    )
    return model


def _opset_of(model: onnx.ModelProto) -> int:
    return next(entry.version for entry in model.opset_import if not entry.domain)


def _in_opset(model: onnx.ModelProto, opset: int) -> onnx.GraphProto:
    same = _opset_of(model) == opset
    return (model if same else onnx.version_converter.convert_version(model, opset)).graph


def _add_network(
    model: onnx.ModelProto, opset: int, prefix: str, g: Graph, pixels: str = "", **inputs: str
) -> list[str]:
    """Copy a prepared graph into `g`, and return its outputs."""
    graph = onnx.compose.add_prefix_graph(_in_opset(model, opset), prefix, inplace=True)
    for name, value in (inputs or {"pixels": pixels}).items():
        g("Identity", value, name=f"{prefix}{name}")
    g.nodes += graph.node
    g.constants += map(unsigned, graph.initializer)
    return [output.name for output in graph.output]
