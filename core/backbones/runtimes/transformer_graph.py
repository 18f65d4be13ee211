"""Any plain transformer as an ONNX graph, for one picture or one text."""

import numpy as np
import onnx

from handful.core.backbones.families.transformer import (
    NORM_EPSILON,
    Pooling,
    TextTransformer,
    VisionTransformer,
)
from handful.core.backbones.runtimes.block_writers import FloatWriter
from handful.core.backbones.runtimes.graphs import FLOAT, UINT8
from handful.core.backbones.spec import NetworkSpec, WordsSpec


def picture_graph(
    net: VisionTransformer, spec: NetworkSpec, kind: type[FloatWriter]
) -> onnx.ModelProto:
    writer = kind(net.encoder)
    x = patch_tokens(writer, net, "pixels", spec.side // net.patch_side)
    parts = _pooled(writer, x, net.pooling) if net.pooling else _tapped(writer, x, net, spec)
    writer.g("Reshape", parts, [1, spec.width], name="embedding")
    return writer.g.model(
        {"pixels": (UINT8, [1, spec.side, spec.side, 3])}, {"embedding": (FLOAT, [1, spec.width])}
    )


def words_graph(net: TextTransformer, spec: WordsSpec, kind: type[FloatWriter]) -> onnx.ModelProto:
    """Its input is the tokens' rows of the table, which is too large to go in the graph."""
    writer = kind(net.encoder)
    g, turn, length = writer.g, writer.rotations, len(net.positions)
    x = g("MatMul", g("Add", "tokens", net.positions), turn.onto_tokens)
    x = writer.every_block(x)
    last = g("MatMul", writer.normed(writer.rows(x, length - 1, length)), turn.tokens.T)
    g("Reshape", writer.dense(last, net.projection), [1, spec.width], name="embedding")
    return g.model(
        {"tokens": (FLOAT, net.positions.shape)},
        {"embedding": (FLOAT, [1, spec.width])},
    )


def patch_tokens(writer: FloatWriter, net: VisionTransformer, pixels: str, rows: int) -> str:
    g, side, turn = writer.g, net.patch_side, writer.rotations.onto_tokens
    x = g("Transpose", g("Reshape", pixels, [rows, side, rows, 3 * side]), perm=[0, 2, 1, 3])
    x = g("Cast", g("Reshape", x, [rows * rows, -1]), to=FLOAT)
    x = g("MatMul", x, net.patches.weight @ turn)
    x = g("Add", x, (net.positions + net.patches.bias) @ turn)
    return g("Concat", net.prefix @ turn, x, axis=0) if len(net.prefix) else x


def _tapped(writer: FloatWriter, x: str, net: VisionTransformer, spec: NetworkSpec) -> str:
    g, encoder, prefix = writer.g, net.encoder, len(net.prefix)
    depth = len(encoder.blocks)
    wanted = {(tap.token, tap.block) for tap in spec.taps}
    # Early on, the class token is a large constant and a faint signal, which rounding would drown.
    early = [number for token, number in wanted if token == "class" and number <= depth / 2]
    fine = writer.rows(x, 0, 1)
    tapped = {}
    for number, block in enumerate(writer.blocks(faint=max(early, default=0)), start=1):
        rounded = writer.rounded_norm(x)
        memory = writer.keys_and_values(rounded, block)
        class_only = number == depth and ("patches", number) not in wanted
        if class_only or writer.faint:
            fine = writer.fine_block(writer.rows(x, 0, 1) if class_only else fine, memory, block)
            tapped["class", number] = fine
        if not class_only:
            x = writer.block(x, rounded, memory, block)
        for token, span in (("class", (0, 1)), ("patches", (prefix, prefix + len(net.positions)))):
            if (token, number) in wanted - tapped.keys():
                tapped[token, number] = writer.rows(x, *span)
    parts = [g("ReduceMean", writer.normed(tapped[t.token, t.block]), [0]) for t in spec.taps]
    unturn = writer.rotations.tokens.T * encoder.norm_scale
    normed = g("Add", g("MatMul", g("Concat", *parts, axis=0), unturn), encoder.norm_shift)
    return g("Mul", normed, [[float(tap.weight)] for tap in spec.taps])


def _pooled(writer: FloatWriter, x: str, pooling: Pooling) -> str:
    g, encoder, turn = writer.g, writer.encoder, writer.rotations.tokens
    tokens = writer.normed(writer.every_block(x))
    shares = g("Softmax", g("Transpose", g("MatMul", tokens, turn.T @ pooling.scores)))
    # A head's shares sum to 1, so its values can be worked out after pooling, once.
    means = g("Unsqueeze", g("MatMul", shares, tokens), [1])
    values = (turn.T @ pooling.values.weight).reshape(encoder.width, encoder.heads, -1)
    seen = g("Reshape", g("MatMul", means, writer.halved(values.transpose(1, 0, 2))), [1, -1])
    x = writer.dense(g("Add", seen, pooling.values.bias), pooling.mix)
    normed = g("LayerNormalization", x, np.ones(encoder.width, np.float32), epsilon=NORM_EPSILON)
    hidden = writer.gelu(writer.dense(normed, pooling.expand))
    return g("Add", x, writer.dense(hidden, pooling.contract))
