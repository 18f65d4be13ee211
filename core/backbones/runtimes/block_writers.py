"""A transformer's blocks as ONNX nodes, in float32 or with 8-bit matrix products.

Eight bits go badly with the few very large activations that a transformer has. So every vector is
rotated before it is rounded, which spreads those over all its components, and the next matrix
undoes the rotation. This needs no calibration pictures. The nodes are standard operators only.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from handful.core.backbones.families.transformer import NORM_EPSILON, Block, Encoder, Linear
from handful.core.backbones.runtimes.graphs import FLOAT, Graph
from handful.core.backbones.runtimes.rounding import HIDDEN_GROUP, Rotations, in_steps
from handful.core.common.arrays import TINY, Floats

MIDDLE = np.uint8(128)  # stands for 0
NORMED_REACH = 3.8  # a normed, rotated token is close to Gaussian: clip at this many deviations
NARROW_REACH = 64.0

Memory = tuple[str, str]  # keys and values, each [heads, tokens, size]


class FloatWriter:
    """Tokens are [count, width]. They and the blocks are in rotated form."""

    def __init__(self, encoder: Encoder) -> None:
        self.g = Graph()
        self.encoder = encoder
        self.rotations = Rotations(encoder)
        self.faint = False  # whether the block being written has a signal that rounding may drown

    def rows(self, x: str, start: int, end: int) -> str:
        return self.g("Slice", x, [start], [end], [0])

    def normed(self, x: str) -> str:
        ones = np.ones(self.encoder.width, np.float32)
        return self.g("RMSNormalization", x, ones, epsilon=NORM_EPSILON)

    def gelu(self, x: str) -> str:
        return self.g("Gelu", x, approximate=self.encoder.gelu)

    def dense(self, x: str, layer: Linear) -> str:
        """A layer that is never rounded to 8 bits."""
        return self.g("Gemm", x, self.halved(layer.weight), layer.bias)

    def halved(self, weight: Floats) -> str:
        """Float32 weights that the file keeps in 16 bits."""
        return self.g("Cast", weight.astype(np.float16), to=FLOAT)

    def rounded_norm(self, x: str) -> str:
        return self.normed(x)

    def blocks(self, faint: int) -> Iterator[Block]:
        """Each in its turn to be written. The first `faint` are so."""
        for index, block in enumerate(self.encoder.blocks):
            self.faint = index < faint
            yield self.rotations.applied(block)

    def every_block(self, x: str) -> str:
        for block in self.blocks(self.encoder.faint_blocks):
            rounded = self.rounded_norm(x)
            x = self.block(x, rounded, self.keys_and_values(rounded, block), block)
        return x

    def keys_and_values(self, rounded: str, block: Block) -> Memory:
        layers = block.keys, block.values
        keys, values = (self._by_head(self._fixed(rounded, layer)) for layer in layers)
        return keys, values

    def block(self, x: str, rounded: str, memory: Memory, block: Block) -> str:
        g = self.g
        seen = self._attention(self._fixed(rounded, block.queries), memory)
        mix = self._by_token if self.encoder.uneven_attention else self._linear
        x = g("Add", x, mix(seen, block.mix))
        if block.exact_expand:
            expanded = self.dense(self.normed(x), block.expand)
        else:
            expanded = self._fixed(self.rounded_norm(x), block.expand)
        return g("Add", x, self._by_token(self._hidden(expanded, block), block.contract))

    def fine_block(self, x: str, memory: Memory, block: Block) -> str:
        """The same block for one token, with inputs of at least 14 bits."""
        g, fine = self.g, self._fine
        seen = self._attention(fine(self.normed(x), block.queries), memory)
        x = g("Add", x, fine(seen, block.mix))
        hidden = self._hidden(fine(self.normed(x), block.expand), block)
        return g("Add", x, fine(hidden, block.contract))

    def first_scores(self, rounded: str, memory: Memory, block: Block) -> str:
        """[heads, 1, tokens]: the first token's attention, before its softmax."""
        return self._scores(self._fixed(self.rows(rounded, 0, 1), block.queries), memory[0])

    def _linear(self, x: str, layer: Linear) -> str:
        return self.g("Gemm", x, layer.weight, layer.bias)

    def _fine(self, x: str, layer: Linear) -> str:
        return self._linear(x, layer)

    def _by_token(self, x: str, layer: Linear) -> str:
        return self._linear(x, layer)

    def _fixed(self, rounded: str, layer: Linear) -> str:
        return self._linear(rounded, layer)

    def _by_head(self, x: str) -> str:
        shape = [-1, self.encoder.heads, self.encoder.width // self.encoder.heads]
        return self.g("Transpose", self.g("Reshape", x, shape), perm=[1, 0, 2])

    def _scores(self, queries: str, keys: str) -> str:
        return self.g("MatMul", self._by_head(queries), self.g("Transpose", keys, perm=[0, 2, 1]))

    def _attention(self, queries: str, memory: Memory) -> str:
        g, (keys, values) = self.g, memory
        seen = g("MatMul", g("Softmax", self._scores(queries, keys)), values)
        return g("Reshape", g("Transpose", seen, perm=[1, 0, 2]), [-1, self.encoder.width])

    def _hidden(self, expanded: str, block: Block) -> str:
        g = self.g
        groups = g("Reshape", self.gelu(expanded), [-1, HIDDEN_GROUP])
        turned = g("MatMul", groups, self.rotations.hidden)
        return g("Reshape", turned, [-1, len(block.expand.bias)])


class RoundedWriter(FloatWriter):
    """Float32 products on the 8-bit weights, as on a GPU. The file keeps them in 8 bits."""

    def _linear(self, x: str, layer: Linear) -> str:
        g, (counts, steps) = self.g, in_steps(layer)
        # Unsigned from the start, as an export would shift signed ones without their zero.
        shifted = g("Cast", _unsigned(counts), to=FLOAT)
        return g("Gemm", x, g("Mul", g("Sub", shifted, float(MIDDLE)), steps), layer.bias)


class IntegerWriter(FloatWriter):
    """Inputs are rounded to `reach` steps on either side of `zero`."""

    @property
    def reach(self) -> float:
        return 127.0

    @property
    def zero(self) -> np.uint8:
        return MIDDLE

    def rounded_norm(self, x: str) -> str:
        return self.g("QuantizeLinear", self.normed(x), NORMED_REACH / self.reach, self.zero)

    def _linear(self, x: str, layer: Linear) -> str:
        """A layer whose input has no known range."""
        g = self.g
        weight, steps = in_steps(layer)
        rounded, step, zero = g.several("DynamicQuantizeLinear", 3, x)
        sums = g("Cast", g("MatMulInteger", rounded, weight, zero, np.int8(0)), to=FLOAT)
        return g("Add", g("Mul", sums, g("Mul", step, steps)), layer.bias)

    def _fine(self, x: str, layer: Linear) -> str:
        """The token goes in as two rows, a high digit and a low one, so weights are read once."""
        g, base = self.g, 2 * self.reach - 1
        peak = g("Max", g("ReduceMax", g("Abs", x), [1]), TINY)
        places = np.array([[self.reach], [self.reach * base]], np.float32)
        whole = g("Round", g("Mul", g("Div", x, peak), places))
        digits = g("MatMul", [[1.0, 0.0], [-base, 1.0]], whole)
        sums = self._sums(g("QuantizeLinear", digits, 1.0, self.zero), layer)
        return g("Add", g("Mul", g("MatMul", 1 / places.T, sums), peak), layer.bias)

    def _by_token(self, x: str, layer: Linear) -> str:
        """A layer whose input is rounded on a scale for each token: one can dwarf the rest."""
        g = self.g
        peak = g("Max", g("ReduceMax", x, [1]), g("Neg", g("ReduceMin", x, [1])), TINY)
        column = g("Div", peak, self.reach)
        steps = g("Reshape", column, [-1])
        rounded = g("QuantizeLinear", x, steps, g("Expand", self.zero, g("Shape", steps)), axis=0)
        return g("Add", g("Mul", self._sums(rounded, layer), column), layer.bias)

    def _sums(self, rounded: str, layer: Linear) -> str:
        counts = self.g("DequantizeLinear", rounded, 1.0, self.zero)
        return self.g("Gemm", counts, self._stepped(*in_steps(layer)))

    def _fixed(self, rounded: str, layer: Linear) -> str:
        """A layer after `rounded_norm`. ONNX Runtime fuses this into one integer product."""
        g, step = self.g, NORMED_REACH / self.reach
        weight, steps = in_steps(layer)
        bias_steps = steps * step
        bias = np.rint(layer.bias / bias_steps).astype(np.int32)
        x = g("DequantizeLinear", rounded, step, self.zero)
        return g("Gemm", x, self._stepped(weight, steps), self._stepped(bias, bias_steps))

    def _stepped(self, counts: NDArray[np.signedinteger], steps: Floats) -> str:
        """Whole numbers times each output's step."""
        zeros = np.zeros(len(steps), counts.dtype)
        return self.g("DequantizeLinear", counts, steps, zeros, axis=counts.ndim - 1)


class NarrowWriter(IntegerWriter):
    """The same weights with inputs of 7 bits, for x86 without VNNI.

    There the quick product adds its terms in pairs, in 16 bits, and 2 x 128 x 127 just fits.
    Blocks that carry a faint signal keep 8 bits, with unsigned weights and so the exact product.
    """

    @property
    def reach(self) -> float:
        return super().reach if self.faint else NARROW_REACH

    @property
    def zero(self) -> np.uint8:
        return super().zero if self.faint else np.uint8(NARROW_REACH)

    def rounded_norm(self, x: str) -> str:
        rounded = super().rounded_norm(x)
        return rounded if self.faint else self.g("Clip", rounded, np.uint8(0), 2 * self.zero)

    def gelu(self, x: str) -> str:
        """Without AVX-512 the approximation takes half the time, and is far within one step."""
        return super().gelu(x) if self.faint else self.g("Gelu", x, approximate="tanh")

    def _linear(self, x: str, layer: Linear) -> str:
        return self._by_token(x, layer)

    def _stepped(self, counts: NDArray[np.signedinteger], steps: Floats) -> str:
        if not (self.faint and counts.dtype == np.int8):
            return super()._stepped(counts, steps)
        zeros = np.full(len(steps), MIDDLE)
        return self.g("DequantizeLinear", _unsigned(counts), steps, zeros, axis=1)


def _unsigned(counts: NDArray[np.signedinteger]) -> NDArray[np.uint8]:
    return (counts.astype(np.int16) + MIDDLE).astype(np.uint8)
