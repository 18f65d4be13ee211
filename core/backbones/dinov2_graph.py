"""DINOv2 as an ONNX graph for one picture, with 8-bit matrix products.

Eight bits go badly with the few very large activations that a transformer has. So every vector is
rotated before it is rounded, which spreads those over all its components, and the next matrix
undoes the rotation. This needs no calibration pictures. The graph uses standard operators only.
"""

import functools

import numpy as np
import onnx
from numpy.typing import NDArray

from handful.core.backbones.dinov2 import NORM_EPSILON, Block, Linear, Transformer
from handful.core.backbones.rounding import HIDDEN_GROUP, Rotations, in_steps
from handful.core.backbones.runtimes.graphs import FLOAT, UINT8, Graph
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.arrays import TINY, Floats

MIDDLE = np.uint8(128)  # stands for 0
NORMED_STEP = 3.8 / 127  # a normed, rotated token is close to Gaussian: clip at 3.8 deviations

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
    for number, block in enumerate(map(writer.rotations.applied, net.blocks), start=1):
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
    normed = g("MatMul", g("Concat", *parts, axis=0), writer.rotations.tokens.T * net.norm_scale)
    weighted = g("Mul", g("Add", normed, net.norm_shift), [[float(t.weight)] for t in spec.taps])
    g("Reshape", weighted, [1, spec.width], name="embedding")
    return g.model(
        {"pixels": (UINT8, [1, spec.side, spec.side, 3])}, {"embedding": (FLOAT, [1, spec.width])}
    )


class _Writer:
    """Tokens are [count, width]. They and the blocks are in rotated form."""

    def __init__(self, net: Transformer) -> None:
        self.g = Graph()
        self.net = net
        self.width = net.prefix.shape[1]
        self.rotations = Rotations(net)

    def tokens(self, pixels: str, rows: int) -> str:
        g, net, side, turn = self.g, self.net, self.net.patch_side, self.rotations.onto_tokens
        x = g("Transpose", g("Reshape", pixels, [rows, side, rows, 3 * side]), perm=[0, 2, 1, 3])
        x = g("Cast", g("Reshape", x, [rows * rows, -1]), to=FLOAT)
        x = g("MatMul", x, net.patches.weight @ turn)
        x = g("Add", x, (net.positions + net.patches.bias) @ turn)
        return g("Concat", net.prefix @ turn, x, axis=0)

    def rows(self, x: str, start: int, end: int) -> str:
        return self.g("Slice", x, [start], [end], [0])

    def normed(self, x: str) -> str:
        return self.g("RMSNormalization", x, np.ones(self.width, np.float32), epsilon=NORM_EPSILON)

    def rounded_norm(self, x: str) -> str:
        return self.g("QuantizeLinear", self.normed(x), NORMED_STEP, MIDDLE)

    def keys_and_values(self, rounded: str, block: Block) -> Memory:
        layers = block.keys, block.values
        keys, values = (self._by_head(self._fixed(rounded, layer)) for layer in layers)
        return keys, values

    def block(self, x: str, rounded: str, memory: Memory, block: Block) -> str:
        g = self.g
        seen = self._attention(self._fixed(rounded, block.queries), memory)
        x = g("Add", x, self._linear(seen, block.mix))
        hidden = self._hidden(self._fixed(self.rounded_norm(x), block.expand), block)
        return g("Add", x, self._by_token(hidden, block.contract))

    def fine_block(self, x: str, memory: Memory, block: Block) -> str:
        """The same block for one token, with inputs of 16 bits."""
        g, fine = self.g, functools.partial(self._linear, fine=True)
        seen = self._attention(fine(self.normed(x), block.queries), memory)
        x = g("Add", x, fine(seen, block.mix))
        hidden = self._hidden(fine(self.normed(x), block.expand), block)
        return g("Add", x, fine(hidden, block.contract))

    def _linear(self, x: str, layer: Linear, fine: bool = False) -> str:
        """A layer whose input has no known range. If `fine`, what rounding lost goes in too."""
        g = self.g
        weight, steps = map(g.constant, in_steps(layer))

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
        weight = self._stepped(*in_steps(layer))
        sums = g("Gemm", g("DequantizeLinear", rounded, 1.0, MIDDLE), weight)
        return g("Add", g("Mul", sums, column), layer.bias)

    def _fixed(self, rounded: str, layer: Linear) -> str:
        """A layer after `rounded_norm`. ONNX Runtime fuses this into one integer product."""
        g = self.g
        weight, steps = in_steps(layer)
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
        turned = g("MatMul", groups, self.rotations.hidden)
        return g("Reshape", turned, [-1, len(block.expand.bias)])
