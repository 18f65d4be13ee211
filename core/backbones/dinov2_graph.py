"""DINOv2 as an ONNX graph for one picture."""

import numpy as np
import onnx

from handful.core.backbones.dinov2 import NORM_EPSILON, Linear, Transformer
from handful.core.backbones.graphs import Graph
from handful.core.backbones.spec import BackboneSpec


def dinov2_graph(net: Transformer, spec: BackboneSpec, int8: bool) -> onnx.ModelProto:
    g = Graph()
    width, rows, p = net.prefix.shape[1], spec.side // net.patch_side, net.patch_side
    ones = g.constant(np.ones(width, np.float32))

    def linear(x: str, layer: Linear) -> str:
        return g("Add", g("MatMul", x, layer.weight), layer.bias)

    def norm(x: str) -> str:
        return g("LayerNormalization", x, ones, epsilon=NORM_EPSILON)

    def final(x: str, start: int, end: int) -> str:
        x = g("Slice", x, [start], [end], [1])
        return g("LayerNormalization", x, net.norm_scale, net.norm_shift, epsilon=NORM_EPSILON)

    x = g("Cast", "pixels", to=onnx.TensorProto.FLOAT)
    x = g("Transpose", g("Reshape", x, [rows, p, rows, 3 * p]), perm=[0, 2, 1, 3])
    x = g("Add", linear(g("Reshape", x, [1, rows * rows, -1]), net.patches), net.positions)
    x = g("Concat", net.prefix[None], x, axis=1)
    classes, patches = {}, {}
    for index, block in enumerate(net.blocks):
        parts = g.several("Split", 3, linear(norm(x), block.attend), axis=2, num_outputs=3)
        seen = g("MultiHeadAttention", *parts, num_heads=net.heads, domain="com.microsoft")
        x = g("Add", x, linear(seen, block.mix))
        x = g("Add", x, linear(g("Gelu", linear(norm(x), block.expand)), block.contract))
        if index in spec.class_blocks:
            classes[index] = final(x, 0, 1)
        if index in spec.patch_blocks:
            patches[index] = final(x, len(net.prefix), 1 << 30)
    parts = [classes[index] for index in spec.class_blocks]
    parts += [g("ReduceMean", patches[index], [1]) for index in spec.patch_blocks]
    g("Reshape", g("Concat", *parts, axis=2), [1, spec.width], name="embedding")
    g("Reshape", patches[spec.patch_blocks[-1]], [1, rows, rows, width], name="regions")
    return g.model(
        {"pixels": (onnx.TensorProto.UINT8, [1, spec.side, spec.side, 3])},
        {
            "embedding": (onnx.TensorProto.FLOAT, [1, spec.width]),
            "regions": (onnx.TensorProto.FLOAT, [1, rows, rows, width]),
        },
    )
