"""DINOv2 as an ONNX graph for one picture, with 8-bit matrix products.

Eight bits go badly with the few very large activations that a transformer has. So every vector is
rotated before it is rounded, which spreads those over all its components, and the next matrix
undoes the rotation. This needs no calibration pictures. The graph uses standard operators only.
"""

import math

import numpy as np
import onnx
from numpy.typing import NDArray

from handful.core.arrays import TINY, Floats
from handful.core.backbones.dinov2 import NORM_EPSILON, Block, Linear, Transformer
from handful.core.backbones.graphs import FLOAT, UINT8, Graph
from handful.core.backbones.spec import BackboneSpec

NORMED_STEP = 3.8 / 127  # a normed, rotated token is close to Gaussian: clip at 3.8 deviations
HIDDEN_GROUP = 16  # the hidden layer's rotation cannot be folded away, so it is done in groups


def dinov2_graph(net: Transformer, spec: BackboneSpec) -> onnx.ModelProto:
    writer = _Writer(net)
    g, rows, prefix = writer.g, spec.side // net.patch_side, len(net.prefix)
    x = writer.tokens("pixels", rows)
    after = {}
    wanted = {(tap.token, tap.block) for tap in spec.taps}
    for number, block in enumerate(net.blocks, start=1):
        class_only = number == spec.depth and ("patches", number) not in wanted
        after[number] = x = writer.block(x, block, class_only)
    parts = []
    for token, number, _ in spec.taps:
        span = (0, 1) if token == "class" else (prefix, prefix + rows * rows)
        normed = writer.normed(writer.rows(after[number], *span))
        parts.append(g("ReduceMean", normed, [0]))
        if token == "patches":
            patches = normed
    final = Linear(writer.turn.T * net.norm_scale, net.norm_shift)
    embedding = g("Add", g("MatMul", g("Concat", *parts, axis=0), final.weight), final.bias)
    g(
        "Reshape",
        g("Mul", embedding, [[float(tap.weight)] for tap in spec.taps]),
        [1, spec.width],
        name="embedding",
    )
    regions = writer.linear(patches, final)
    g("Reshape", regions, [1, rows, rows, writer.width], name="regions")
    return g.model(
        {"pixels": (UINT8, [1, spec.side, spec.side, 3])},
        {"embedding": (FLOAT, [1, spec.width]), "regions": (FLOAT, [1, rows, rows, writer.width])},
    )


def spreading_rotation(size: int) -> Floats:
    """An orthogonal matrix whose entries are of nearly one size: Hadamard's, where there is one."""
    odd = size // (size & -size)
    angles = 2 * np.pi * np.outer(np.arange(odd), np.arange(odd)) / odd
    matrix = np.cos(angles) + np.sin(angles)
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    # Random signs, lest a vector whose components are alike be gathered into one.
    signs = np.random.RandomState(size).choice([-1, 1], (size, 1))
    return (signs * matrix / math.sqrt(size)).astype(np.float32)


class _Writer:
    """Tokens are [count, width], centred and rotated by `turn`, so a layer norm only scales."""

    def __init__(self, net: Transformer) -> None:
        self.g = Graph()
        self.net = net
        self.width = net.prefix.shape[1]
        self.turn = spreading_rotation(self.width)
        self._centre_and_turn = self.turn - self.turn.mean(axis=0)

    def tokens(self, pixels: str, rows: int) -> str:
        g, net, side = self.g, self.net, self.net.patch_side
        x = g("Transpose", g("Reshape", pixels, [rows, side, rows, 3 * side]), perm=[0, 2, 1, 3])
        x = g("Cast", g("Reshape", x, [rows * rows, -1]), to=FLOAT)
        x = g("MatMul", x, net.patches.weight @ self._centre_and_turn)
        x = g("Add", x, (net.positions + net.patches.bias) @ self._centre_and_turn)
        return g("Concat", net.prefix @ self._centre_and_turn, x, axis=0)

    def block(self, x: str, block: Block, class_only: bool) -> str:
        seen = self._attention(x, block, class_only)
        x = self.g("Add", self.rows(x, 0, 1) if class_only else x, seen)
        return self.g("Add", x, self._perceptron(x, block))

    def rows(self, x: str, start: int, end: int) -> str:
        return self.g("Slice", x, [start], [end], [0])

    def normed(self, x: str) -> str:
        return self.g("RMSNormalization", x, np.ones(self.width, np.float32), epsilon=NORM_EPSILON)

    def linear(self, x: str, layer: Linear) -> str:
        """A layer whose input has no known range, and is rounded on a scale of its own."""
        g = self.g
        rounded, step, zero = g.several("DynamicQuantizeLinear", 3, x)
        weight, steps = _rounded(layer)
        sums = g("Cast", g("MatMulInteger", rounded, weight, zero, np.int8(0)), to=FLOAT)
        return g("Add", g("Mul", sums, g("Mul", step, steps)), layer.bias)

    def _attention(self, x: str, block: Block, class_only: bool) -> str:
        g, heads = self.g, self.net.heads
        size = self.width // heads
        per_head = np.kron(np.eye(heads, dtype=np.float32), spreading_rotation(size))
        weights, biases = np.split(block.attend.weight, 3, axis=1), np.split(block.attend.bias, 3)
        queries, keys, values = map(Linear, weights, biases)

        def by_head(rounded: str, layer: Linear) -> str:
            y = g("Reshape", self._after_norm(rounded, layer), [-1, heads, size])
            return g("Transpose", y, perm=[1, 0, 2])

        rounded = self._rounded_norm(x)
        q = by_head(self.rows(rounded, 0, 1) if class_only else rounded, queries.scaled(size**-0.5))
        k = g("Transpose", by_head(rounded, keys), perm=[0, 2, 1])
        v = by_head(rounded, Linear(values.weight @ per_head, values.bias @ per_head))
        seen = g("MatMul", g("Softmax", g("MatMul", q, k)), v)
        seen = g("Reshape", g("Transpose", seen, perm=[1, 0, 2]), [-1, self.width])
        return self.linear(seen, self._onto_tokens(per_head.T @ block.mix.weight, block.mix.bias))

    def _perceptron(self, x: str, block: Block) -> str:
        g, weight = self.g, block.contract.weight
        group = spreading_rotation(HIDDEN_GROUP)
        hidden = g("Gelu", self._after_norm(self._rounded_norm(x), block.expand))
        hidden = g("MatMul", g("Reshape", hidden, [-1, HIDDEN_GROUP]), group)
        turned = (group.T @ weight.reshape(-1, HIDDEN_GROUP, self.width)).reshape(weight.shape)
        hidden = g("Reshape", hidden, [-1, len(weight)])
        return self.linear(hidden, self._onto_tokens(turned, block.contract.bias))

    def _onto_tokens(self, weight: Floats, bias: Floats) -> Linear:
        return Linear(weight @ self._centre_and_turn, bias @ self._centre_and_turn)

    def _rounded_norm(self, x: str) -> str:
        return self.g("QuantizeLinear", self.normed(x), NORMED_STEP, np.uint8(128))

    def _after_norm(self, rounded: str, layer: Linear) -> str:
        """ONNX Runtime fuses this into one integer product."""
        g = self.g
        weight, steps = _rounded(Linear(self.turn.T @ layer.weight, layer.bias))
        bias_steps = steps * NORMED_STEP
        bias = np.rint(layer.bias / bias_steps).astype(np.int32)
        return g(
            "Gemm",
            g("DequantizeLinear", rounded, NORMED_STEP, np.uint8(128)),
            g("DequantizeLinear", weight, steps, np.zeros(len(steps), np.int8), axis=1),
            g("DequantizeLinear", bias, bias_steps, np.zeros(len(steps), np.int32), axis=0),
        )


def _rounded(layer: Linear) -> tuple[NDArray[np.int8], Floats]:
    """The weights in whole steps, and each output's step."""
    # A bias may be counted in steps too, and must then fit in 32 bits.
    reach = np.maximum(np.abs(layer.weight).max(axis=0), np.abs(layer.bias) * 1e-5)
    steps = np.maximum(reach, TINY) / 127
    return np.rint(layer.weight / steps).astype(np.int8), steps
