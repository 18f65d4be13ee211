"""The close look's ONNX graph: a square of pixels in, and what a sheet holds out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from handful.core.backbones.close.spec import DETAIL, PATCH_SIDE, CloseSpec
from handful.core.backbones.families.transformer import VisionTransformer
from handful.core.backbones.runtimes.block_writers import FloatWriter
from handful.core.backbones.runtimes.graphs import FLOAT, INT64, UINT8, Graph, Port
from handful.core.backbones.runtimes.rounding import random_rotation
from handful.core.backbones.runtimes.transformer_graph import patch_tokens
from handful.core.common.arrays import TINY
from handful.core.common.sheets import PATCH_STEP, RECIPES

# The zoom settles on a blob of attention. Lengths are shares of the square's side.
ZOOM_STEPS = 4
FIRST_SPREAD, LEAST_SPREAD = 5 / 32, 1 / 32
ZOOM_REACH = 2.5  # spreads from the blob's centre
LEAST_ZOOM = 0.25


def close_graph(spec: CloseSpec, weights: Path, kind: type[FloatWriter]) -> onnx.ModelProto:
    network, count = replace(spec.patch_network, side=spec.grid * PATCH_SIDE), spec.grid**2
    net = network.kind.code().read_transformer(network, weights)
    writer, recipe = kind(net.encoder), RECIPES[spec.recipe]
    g, blocks = writer.g, list(map(writer.rotations.applied, net.encoder.blocks))
    planes = g("Cast", g("Transpose", "pixels", perm=[0, 3, 1, 2]), to=FLOAT)
    pooled = g("AveragePool", planes, kernel_shape=[DETAIL] * 2, strides=[DETAIL] * 2)
    after = [patch_tokens(writer, net, g("Transpose", pooled, perm=[0, 2, 3, 1]), spec.grid)]
    mixed = [max(round(share * len(blocks)), 1) for share in recipe.blocks]
    # Unless the patches need the last block, only the class token goes through it.
    for block in blocks[: max(*mixed, 0 if spec.patches_only else len(blocks) - 1)]:
        rounded = writer.rounded_norm(after[-1])
        memory = writer.keys_and_values(rounded, block)
        after.append(writer.block(after[-1], rounded, memory, block))
    _add_patches(writer, net, [after[number] for number in mixed], spec)
    outputs: dict[str, Port] = {
        "embedding": (FLOAT, [1, sum(spec.wholes) if spec.patches_only else spec.wholes[-1]]),
        "patches": (onnx.TensorProto.INT8, [count, spec.depth]),
        "attention": (FLOAT, [count]),
    }
    if spec.patches_only:
        g("Identity", np.zeros((1, sum(spec.wholes)), np.float32), name="embedding")
        g("Identity", np.ones(count, np.float32), name="attention")
    else:
        if len(after) > len(blocks):
            token = writer.rows(after[-1], 0, 1)
        else:
            rounded = writer.rounded_norm(after[-1])
            memory = writer.keys_and_values(rounded, blocks[-1])
            token = writer.fine_block(writer.rows(after[-1], 0, 1), memory, blocks[-1])
        _add_class_token(writer, net, token, writer.first_scores(rounded, memory, blocks[-1]))
        if spec.zooming_networks:
            _add_zoom(g, planes, spec)
            outputs["zoomed"] = UINT8, [1, spec.side, spec.side, 3]
    return g.model({"pixels": (UINT8, [1, spec.square, spec.square, 3])}, outputs)


def _add_patches(
    writer: FloatWriter, net: VisionTransformer, mixed: Sequence[str], spec: CloseSpec
) -> None:
    g, encoder, terms = writer.g, net.encoder, []
    kept = RECIPES[spec.recipe].final_norm
    unturn = writer.rotations.tokens.T * (encoder.norm_scale if kept else 1)
    # Each block has a rotation of its own, so that the sum keeps what each says.
    for seed, x in enumerate(mixed):
        tokens = writer.normed(writer.rows(x, *_patch_span(net)))
        turn = random_rotation(encoder.width, seed)
        turned = g("Gemm", tokens, unturn @ turn, kept * encoder.norm_shift @ turn)
        terms.append(g("Slice", g.unit(turned), [0], [spec.depth], [1]))
    steps = g("Round", g("Div", g.unit(g("Sum", *terms)), PATCH_STEP))
    g("Cast", g("Clip", steps, -127.0, 127.0), to=onnx.TensorProto.INT8, name="patches")


def _add_class_token(writer: FloatWriter, net: VisionTransformer, token: str, scores: str) -> None:
    """Its embedding, and from the last block's `scores` its attention to the patches."""
    g, encoder, (start, end) = writer.g, net.encoder, _patch_span(net)
    unturn = writer.rotations.tokens.T * encoder.norm_scale
    g("Gemm", writer.normed(token), unturn, encoder.norm_shift, name="embedding")
    shares = g("Softmax", g("Slice", scores, [start], [end], [2]))
    shares = g("ReduceMean", shares, [0, 1], keepdims=0)
    g("Mul", shares, float(len(net.positions)), name="attention")


def _patch_span(net: VisionTransformer) -> tuple[int, int]:
    return len(net.prefix), len(net.prefix) + len(net.positions)


def _add_zoom(g: Graph, planes: str, spec: CloseSpec) -> None:
    """A square around the heaviest blob of attention, at the other networks' size."""
    grid = spec.grid
    places = ((np.mgrid[:grid, :grid][::-1].reshape(2, -1).T + 0.5) / grid).astype(np.float32)
    mass = g("Reshape", g("Mul", "attention", "attention"), [grid, grid])
    near = (abs(np.subtract.outer(range(grid), range(grid))) <= 1).astype(np.float32)
    near[[0, -1], [0, -1]] = 2  # an edge counts for what lies beyond it
    peak = g("ArgMax", g("Reshape", g("MatMul", g("MatMul", near, mass), near), [-1]))
    centre, variance = g("Gather", places, peak), g.constant(FIRST_SPREAD**2)

    def squares_from(point: str) -> str:
        offsets = g("Sub", places, point)
        return g("Mul", offsets, offsets)

    for _ in range(ZOOM_STEPS):
        distances = g("ReduceSum", squares_from(centre), [1], keepdims=0)
        nearness = g("Exp", g("Div", distances, g("Mul", variance, -8.0)))
        weights = g("Mul", g("Reshape", mass, [1, -1]), nearness)
        weights = g("Div", weights, g("Max", g("ReduceSum", weights), TINY))
        centre = g("MatMul", weights, places)
        variance = g("ReduceMax", g("MatMul", weights, squares_from(centre)), keepdims=0)
        variance = g("Max", variance, LEAST_SPREAD**2)
    half = g("Clip", g("Mul", g("Sqrt", variance), ZOOM_REACH), LEAST_ZOOM / 2, 0.5)
    centre = g("Clip", centre, half, g("Sub", 1.0, half))
    start, end = (
        g("Cast", g("Round", g("Mul", g("Squeeze", edge), float(spec.square))), to=INT64)
        for edge in (g("Sub", centre, half), g("Add", centre, half))
    )
    window, size = g("Slice", planes, start, end, [3, 2]), [1, 3, spec.side, spec.side]
    zoomed = g("Resize", window, "", "", size, mode="linear", antialias=1)
    g("Transpose", g("Cast", g("Round", zoomed), to=UINT8), perm=[0, 2, 3, 1], name="zoomed")
