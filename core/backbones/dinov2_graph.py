"""DINOv2 as an ONNX graph for one picture, with 8-bit matrix products.

Eight bits go badly with the few very large activations that a transformer has. So every vector is
rotated before it is rounded, which spreads those over all its components, and the next matrix
undoes the rotation. This needs no calibration pictures. The graph uses standard operators only.
"""

import functools
import math

import numpy as np
import onnx
from numpy.typing import NDArray

from handful.core.arrays import TINY, Floats
from handful.core.backbones.dinov2 import NORM_EPSILON, Block, Linear, Transformer
from handful.core.backbones.graphs import FLOAT, UINT8, Graph
from handful.core.backbones.spec import BackboneSpec

MIDDLE = np.uint8(128)  # stands for 0
NORMED_STEP = 3.8 / 127  # a normed, rotated token is close to Gaussian: clip at 3.8 deviations
HIDDEN_GROUP = 16  # the hidden layer's rotation cannot be folded away, so it is done in groups

Memory = tuple[str, str]  # keys and values, each [heads, tokens, size]


def dinov2_graph(net: Transformer, spec: BackboneSpec) -> onnx.ModelProto:
    writer = _Writer(net)
    g, rows, prefix = writer.g, spec.side // net.patch_side, len(net.prefix)
    x = writer.tokens("pixels", rows)
    wanted = {(tap.token, tap.block) for tap in spec.taps}
    # Early on, the class token is a large constant and a faint signal, which rounding would drown.
    early = [number for token, number in wanted if token == "class" and number <= spec.depth / 2]
    fine = writer.rows(x, 0, 1)
    tapped = {}
    for number, block in enumerate(net.blocks, start=1):
        rounded = writer.rounded_norm(x)
        memory = writer.keys_and_values(rounded, block)
        class_only = number == spec.depth and ("patches", number) not in wanted
        if class_only or number <= max(early, default=0):
            fine = writer.fine_block(writer.rows(x, 0, 1) if class_only else fine, memory, block)
            tapped["class", number] = fine
        if not class_only:
            x = writer.block(x, rounded, memory, block)
        for token, span in (("class", (0, 1)), ("patches", (prefix, prefix + rows * rows))):
            if (token, number) in wanted - tapped.keys():
                tapped[token, number] = writer.rows(x, *span)
    parts = [g("ReduceMean", writer.normed(tapped[t.token, t.block]), [0]) for t in spec.taps]
    normed = g("MatMul", g("Concat", *parts, axis=0), writer.turn.T * net.norm_scale)
    weighted = g("Mul", g("Add", normed, net.norm_shift), [[float(t.weight)] for t in spec.taps])
    g("Reshape", weighted, [1, spec.width], name="embedding")
    return g.model(
        {"pixels": (UINT8, [1, spec.side, spec.side, 3])}, {"embedding": (FLOAT, [1, spec.width])}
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
        self._per_head = np.kron(
            np.eye(net.heads, dtype=np.float32), spreading_rotation(self.width // net.heads)
        )
        self._centre_and_turn = self.turn - self.turn.mean(axis=0)

    def tokens(self, pixels: str, rows: int) -> str:
        g, net, side = self.g, self.net, self.net.patch_side
        x = g("Transpose", g("Reshape", pixels, [rows, side, rows, 3 * side]), perm=[0, 2, 1, 3])
        x = g("Cast", g("Reshape", x, [rows * rows, -1]), to=FLOAT)
        x = g("MatMul", x, net.patches.weight @ self._centre_and_turn)
        x = g("Add", x, (net.positions + net.patches.bias) @ self._centre_and_turn)
        return g("Concat", net.prefix @ self._centre_and_turn, x, axis=0)

    def rows(self, x: str, start: int, end: int) -> str:
        return self.g("Slice", x, [start], [end], [0])

    def normed(self, x: str) -> str:
        return self.g("RMSNormalization", x, np.ones(self.width, np.float32), epsilon=NORM_EPSILON)

    def rounded_norm(self, x: str) -> str:
        return self.g("QuantizeLinear", self.normed(x), NORMED_STEP, MIDDLE)

    def keys_and_values(self, rounded: str, block: Block) -> Memory:
        turned = Linear(block.values.weight @ self._per_head, block.values.bias @ self._per_head)
        keys, values = (self._by_head(self._fixed(rounded, it)) for it in (block.keys, turned))
        return keys, values

    def block(self, x: str, rounded: str, memory: Memory, block: Block) -> str:
        g = self.g
        seen = self._attention(self._fixed(rounded, block.queries), memory)
        x = g("Add", x, self._linear(seen, self._mix(block)))
        hidden = self._hidden(self._fixed(self.rounded_norm(x), block.expand), block)
        return g("Add", x, self._by_token(hidden, self._contract(block)))

    def fine_block(self, x: str, memory: Memory, block: Block) -> str:
        """The same block for one token, with inputs of 16 bits."""
        g, fine = self.g, functools.partial(self._linear, fine=True)
        seen = self._attention(fine(self.normed(x), self._from_tokens(block.queries)), memory)
        x = g("Add", x, fine(seen, self._mix(block)))
        hidden = self._hidden(fine(self.normed(x), self._from_tokens(block.expand)), block)
        return g("Add", x, fine(hidden, self._contract(block)))

    def _linear(self, x: str, layer: Linear, fine: bool = False) -> str:
        """A layer whose input has no known range. If `fine`, what rounding lost goes in too."""
        g = self.g
        weight, steps = map(g.constant, _rounded(layer))

        def product(values: str) -> str:
            rounded, step, zero = g.several("DynamicQuantizeLinear", 3, values)
            sums = g("Cast", g("MatMulInteger", rounded, weight, zero, np.int8(0)), to=FLOAT)
            return g("Mul", sums, g("Mul", step, steps))

        y = g("Add", product(x), layer.bias)
        if not fine:
            return y
        kept = g("DequantizeLinear", *g.several("DynamicQuantizeLinear", 3, x))
        return g("Add", y, product(g("Sub", x, kept)))

    def _by_token(self, x: str, layer: Linear) -> str:
        """A layer whose input is rounded on a scale for each token: one can dwarf the rest."""
        g = self.g
        reach = g("Max", g("ReduceMax", x, [1]), g("Neg", g("ReduceMin", x, [1])), TINY)
        column = g("Div", reach, 127.0)
        steps = g("Reshape", column, [-1])
        rounded = g("QuantizeLinear", x, steps, g("Expand", MIDDLE, g("Shape", steps)), axis=0)
        weight = self._stepped(*_rounded(layer))
        sums = g("Gemm", g("DequantizeLinear", rounded, 1.0, MIDDLE), weight)
        return g("Add", g("Mul", sums, column), layer.bias)

    def _fixed(self, rounded: str, layer: Linear) -> str:
        """A layer after `rounded_norm`. ONNX Runtime fuses this into one integer product."""
        g = self.g
        weight, steps = _rounded(self._from_tokens(layer))
        bias_steps = steps * NORMED_STEP
        bias = np.rint(layer.bias / bias_steps).astype(np.int32)
        x = g("DequantizeLinear", rounded, NORMED_STEP, MIDDLE)
        return g("Gemm", x, self._stepped(weight, steps), self._stepped(bias, bias_steps))

    def _stepped(self, counts: NDArray[np.signedinteger], steps: Floats) -> str:
        """Whole numbers times each output's step."""
        zeros = np.zeros(len(steps), counts.dtype)
        return self.g("DequantizeLinear", counts, steps, zeros, axis=counts.ndim - 1)

    def _by_head(self, x: str) -> str:
        shape = [-1, self.net.heads, self.width // self.net.heads]
        return self.g("Transpose", self.g("Reshape", x, shape), perm=[1, 0, 2])

    def _attention(self, queries: str, memory: Memory) -> str:
        g, (keys, values) = self.g, memory
        scores = g("MatMul", self._by_head(queries), g("Transpose", keys, perm=[0, 2, 1]))
        seen = g("MatMul", g("Softmax", scores), values)
        return g("Reshape", g("Transpose", seen, perm=[1, 0, 2]), [-1, self.width])

    def _hidden(self, expanded: str, block: Block) -> str:
        g = self.g
        groups = g("Reshape", g("Gelu", expanded), [-1, HIDDEN_GROUP])
        turned = g("MatMul", groups, spreading_rotation(HIDDEN_GROUP))
        return g("Reshape", turned, [-1, len(block.expand.bias)])

    def _mix(self, block: Block) -> Linear:
        return self._onto_tokens(self._per_head.T @ block.mix.weight, block.mix.bias)

    def _contract(self, block: Block) -> Linear:
        groups = block.contract.weight.reshape(-1, HIDDEN_GROUP, self.width)
        turned = (spreading_rotation(HIDDEN_GROUP).T @ groups).reshape(-1, self.width)
        return self._onto_tokens(turned, block.contract.bias)

    def _from_tokens(self, layer: Linear) -> Linear:
        return Linear(self.turn.T @ layer.weight, layer.bias)

    def _onto_tokens(self, weight: Floats, bias: Floats) -> Linear:
        return Linear(weight @ self._centre_and_turn, bias @ self._centre_and_turn)


def _rounded(layer: Linear) -> tuple[NDArray[np.int8], Floats]:
    """The weights in whole steps, and each output's step."""
    # A bias may be counted in steps too, and must then fit in 32 bits.
    reach = np.maximum(np.abs(layer.weight).max(axis=0), np.abs(layer.bias) * 1e-5)
    steps = np.maximum(reach, TINY) / 127
    return np.rint(layer.weight / steps).astype(np.int8), steps
