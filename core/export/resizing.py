"""The app's way of shrinking a picture, as ONNX nodes that give the very same pixels.

ONNX's own Resize is one level off in a few pixels. That is enough to send the 8-bit backbone's
rounding another way, and a close call between two classes with it.
"""

import numpy as np
from onnx import TensorProto

from handful.core.backbones.reading import decoded_side
from handful.core.backbones.runtimes.graphs import FLOAT, UINT8, Graph

DOUBLE = TensorProto.DOUBLE
FIXED_ONE = np.float64(1 << 22)  # Pillow's filter weights have 22 bits after the point

_d = np.float64


def squashed(g: Graph, picture: str, side: int) -> str:
    """uint8 [H, W, 3] to uint8 [side, side, 3]."""
    planes = g("Transpose", _reduced(g, picture, decoded_side(side)), perm=[2, 0, 1])
    height, width = g("Shape", planes, start=1, end=2), g("Shape", planes, start=2)

    def levels(sums: str) -> str:
        return g("Clip", g("Floor", g("Add", g("Div", sums, FIXED_ONE), _d(0.5))), _d(0), _d(255))

    # No Transpose may lead straight to a MatMul: some runtimes fuse the two, and then find that
    # they have no such operator for doubles.
    lines = g("Flatten", planes, axis=2)
    narrowed = levels(g("MatMul", lines, _bicubic_weights(g, width, side, axis=0)))
    narrowed = g("Reshape", narrowed, [3, -1, side])
    planes = levels(g("MatMul", _bicubic_weights(g, height, side, axis=1), narrowed))
    return g("Transpose", g("Cast", planes, to=UINT8), perm=[1, 2, 0])


def _reduced(g: Graph, picture: str, least: int) -> str:
    """Pillow's `reduce`, by the factor that `decode` takes: means of whole squares, as doubles."""
    size = g("Shape", picture, end=2)
    factor = g("Max", g("Div", g("ReduceMin", size), 2 * least), 1)
    squares = g("Div", g("Add", size, g("Sub", factor, 1)), factor)
    padding = g("Concat", [0, 0], g("Sub", g("Mul", squares, factor), size), axis=0)
    rows, columns = g.several("Split", 2, squares, num_outputs=2)
    by_square = g("Concat", rows, factor, columns, factor, [-1], axis=0)

    def summed(values: str) -> str:
        padded = g("Reshape", g("Pad", values, padding, "", [0, 1]), by_square)
        return g("Cast", g("ReduceSum", g("Cast", padded, to=FLOAT), [1, 3], keepdims=0), to=DOUBLE)

    counts = summed(g("Expand", np.uint8(1), g("Concat", size, [1], axis=0)))
    sums = g("Add", summed(picture), g("Floor", g("Div", counts, _d(2))))
    # Pillow divides by multiplying with a 24-bit reciprocal, worked out in single precision.
    reciprocals = g("Floor", g("Div", float(1 << 24), g("Cast", counts, to=FLOAT)))
    return g("Floor", g("Div", g("Mul", sums, g("Cast", reciprocals, to=DOUBLE)), _d(1 << 24)))


def _bicubic_weights(g: Graph, length: str, side: int, axis: int) -> str:
    """What each of a line's pixels, along `axis`, gives to each new pixel, in fixed point."""
    length = g("Cast", g("Squeeze", length), to=DOUBLE)
    scale = g("Div", length, _d(side))
    centres = g("Unsqueeze", g("Range", _d(0.5), length, _d(1)), [1 - axis])
    offsets = g("Sub", centres, g("Mul", np.expand_dims(np.arange(side) + 0.5, axis), scale))
    x = g("Abs", g("Div", offsets, g("Max", scale, _d(1))))

    def cubic(at: str, *coefficients: float) -> str:
        value = g.constant(_d(coefficients[0]))
        for coefficient in coefficients[1:]:
            value = g("Add", g("Mul", value, at), _d(coefficient))
        return value

    # Each piece of the kernel is 0 at the ends of its range, so clipping chooses between them.
    near = cubic(g("Min", x, _d(1)), 1.5, -2.5, 0, 1)
    far = cubic(g("Clip", x, _d(1), _d(2)), -0.5, 2.5, -4, 2)
    weights = g("Add", near, far)
    weights = g("Mul", g("Div", weights, g("ReduceSum", weights, [axis])), FIXED_ONE)
    return g("Mul", g("Sign", weights), g("Floor", g("Add", g("Abs", weights), _d(0.5))))
