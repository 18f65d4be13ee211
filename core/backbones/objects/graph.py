"""The ONNX graph that turns a tile of any shape into patches."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.backbones.runtimes.block_writers import FloatWriter
from handful.core.backbones.runtimes.graphs import FLOAT, UINT8
from handful.core.backbones.runtimes.rounding import random_rotation
from handful.core.common.pyramids import PATCH_SIDE
from handful.core.common.sheets import PATCH_STEP

MIXED_BLOCKS = (0.5, 0.75, 1.0)  # as shares of the depth: the early know edges, the late things
# DINOv2 hardly tells a red bead from a green one, so a patch's last numbers are its colour:
# a little brightness, red against green, and yellow against blue.
COLOUR_AXES = np.array([[0.07, 0.07, 0.07], [0.35, -0.35, 0], [0.2, 0.2, -0.4]])
COLOUR_SHARE = 64  # of the numbers, one in so many is each of those
TRAINED_GRID = 37  # of DINOv2's position embeddings


def tile_graph(spec: ObjectsSpec, weights: Path, kind: type[FloatWriter]) -> onnx.ModelProto:
    network = replace(spec.patch_network, side=TRAINED_GRID * PATCH_SIDE)
    net = network.kind.code().read_transformer(network, weights)
    writer, encoder = kind(net.encoder), net.encoder
    g, turn, width = writer.g, writer.rotations.onto_tokens, encoder.width
    grid = g("Div", g("Shape", "pixels", start=1, end=3), PATCH_SIDE)
    by_patch = g("Concat", g("Slice", grid, [0], [1]), [PATCH_SIDE, -1, 3 * PATCH_SIDE], axis=0)
    x = g("Transpose", g("Reshape", "pixels", by_patch), perm=[0, 2, 1, 3])
    x = g("Cast", g("Reshape", x, [-1, 3 * PATCH_SIDE**2]), to=FLOAT)
    axes = np.tile(COLOUR_AXES.T, (PATCH_SIDE**2, max(spec.depth // COLOUR_SHARE, 1)))
    colours = g("MatMul", g("Sub", x, 127.5), (axes / 255 / PATCH_SIDE**2).astype(np.float32))
    planes = ((net.positions + net.patches.bias) @ turn).T.reshape(1, width, TRAINED_GRID, -1)
    size = g("Concat", [1, width], grid, axis=0)
    planes = g("Resize", planes.astype(np.float32), "", "", size, mode="cubic", antialias=1)
    positions = g("Transpose", g("Reshape", planes, [width, -1]))
    x = g("Add", g("MatMul", x, net.patches.weight @ turn), positions)
    x, terms = g("Concat", net.prefix @ turn, x, axis=0), list[str]()
    mixed = {max(round(share * len(encoder.blocks)), 1) for share in MIXED_BLOCKS}
    unturn = writer.rotations.tokens.T * encoder.norm_scale
    for number, block in enumerate(writer.blocks(faint=0), start=1):
        rounded = writer.rounded_norm(x)
        x = writer.block(x, rounded, writer.keys_and_values(rounded, block), block)
        if number in mixed:  # each with a rotation of its own, so that the sum keeps what it says
            own = random_rotation(width, len(terms))
            tokens = writer.normed(writer.rows(x, len(net.prefix), 1 << 30))
            turned = g.unit(g("Gemm", tokens, unturn @ own, encoder.norm_shift @ own))
            terms.append(g("Slice", turned, [0], [spec.depth], [1]))
    looks = g("Slice", g.unit(g("Sum", *terms)), [0], [spec.depth - axes.shape[1]], [1])
    steps = g("Div", g("Concat", looks, colours, axis=1), PATCH_STEP)
    steps = g("Clip", g("Round", steps), -127.0, 127.0)
    patches = g("Cast", steps, to=onnx.TensorProto.INT8)
    g("Reshape", patches, g("Concat", grid, [spec.depth], axis=0), name="patches")
    return g.model(
        {"pixels": (UINT8, [1, "height", "width", 3])},
        {"patches": (onnx.TensorProto.INT8, ["rows", "columns", spec.depth])},
    )
