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
    backbone_graph: Path, spec: BackboneSpec, head: Head, names: Sequence[str], strictness: float
) -> onnx.ModelProto:
    backbone = onnx.load(backbone_graph)
    g = Graph("head/")
    embeddings = g("Scan", "images", body=_one_picture(backbone.graph, spec), num_scan_inputs=1)
    add_head(g, embeddings, head, strictness)
    model = g.model(
        {"images": (UINT8, ["N", "H", "W", 3])},
        {
            "scores": (FLOAT, ["N", len(names)]),
            "label": (onnx.TensorProto.INT64, ["N"]),
            "familiarity": (FLOAT, ["N"]),
        },
        opset=next(entry.version for entry in backbone.opset_import if not entry.domain),
    )
    onnx.helper.set_model_props(
        model,
        {"classes": json.dumps(list(names)), "backbone": spec.title, "strictness": str(strictness)},
    )
    return model


def _one_picture(backbone: onnx.GraphProto, spec: BackboneSpec) -> onnx.GraphProto:
    """A batch goes through picture by picture, as in the app, so that none affects another."""
    g = Graph("picture/")
    g("Unsqueeze", squashed(g, "picture", spec.side), [0], name="pixels")
    g.nodes += backbone.node
    g.constants += map(unsigned, backbone.initializer)
    g("Squeeze", "embedding", [0], name="picture/embedding")
    return g.body({"picture": (UINT8, ["H", "W", 3])}, {"picture/embedding": (FLOAT, [spec.width])})
