"""Joining resizing, the backbone's graph and the head into one model."""

import json
from collections.abc import Sequence
from pathlib import Path

import onnx

from handful.core.backbones.runtimes.graphs import FLOAT, UINT8, Graph, unsigned
from handful.core.backbones.spec import BackboneSpec
from handful.core.export.head_graph import add_head
from handful.core.export.resizing import squashed
from handful.core.learning.head import Head


def assemble(
    graphs: Sequence[Path], spec: BackboneSpec, head: Head, names: Sequence[str], strictness: float
) -> onnx.ModelProto:
    """`graphs` are those of the backbone's networks."""
    networks = [onnx.load(graph) for graph in graphs]
    opset = max(map(_opset_of, networks))
    networks = [
        one if _opset_of(one) == opset else onnx.version_converter.convert_version(one, opset)
        for one in networks
    ]
    g = Graph("head/")
    embeddings = g("Scan", "images", body=_one_picture(networks, spec), num_scan_inputs=1)
    add_head(g, embeddings, head, strictness)
    model = g.model(
        {"images": (UINT8, ["N", "H", "W", 3])},
        {
            "scores": (FLOAT, ["N", len(names)]),
            "label": (onnx.TensorProto.INT64, ["N"]),
            "familiarity": (FLOAT, ["N"]),
        },
        opset=opset,
    )
    onnx.helper.set_model_props(
        model,
        {"classes": json.dumps(list(names)), "backbone": spec.title, "strictness": str(strictness)},
    )
    return model


def _opset_of(model: onnx.ModelProto) -> int:
    return next(entry.version for entry in model.opset_import if not entry.domain)


def _one_picture(networks: Sequence[onnx.ModelProto], spec: BackboneSpec) -> onnx.GraphProto:
    """A batch goes through picture by picture, as in the app, so that none affects another."""
    g = Graph("picture/")
    pixels, parts = g("Unsqueeze", squashed(g, "picture", spec.side), [0]), []
    for index, network in enumerate(networks):
        graph = onnx.compose.add_prefix_graph(network.graph, f"{index}/", inplace=True)
        g("Identity", pixels, name=f"{index}/pixels")
        g.nodes += graph.node
        g.constants += map(unsigned, graph.initializer)
        parts.append(f"{index}/embedding")
    g("Squeeze", g("Concat", *parts, axis=1), [0], name="picture/embedding")
    return g.body({"picture": (UINT8, ["H", "W", 3])}, {"picture/embedding": (FLOAT, [spec.width])})
