"""The app's way of shrinking a picture, as ONNX nodes that give the very same pixels.

ONNX's own Resize is one level off in a few pixels. That is enough to send the 8-bit backbone's
rounding another way, and a close call between two classes with it.
"""

import numpy as np
from onnx import TensorProto

from handful.core.backbones.reading import decoded_side
from handful.core.backbones.runtimes.graphs import FLOAT, INT64, UINT8, Graph, Port
from handful.core.export.loops import looped

DOUBLE, INT32 = TensorProto.DOUBLE, TensorProto.INT32
FIXED_ONE = 1 << 22  # Pillow's filter weights have 22 bits after the point

_d, _i = np.float64, np.int32


def squashed(g: Graph, picture: str, side: int) -> str:
    """uint8 [H, W, 3] to uint8 [side, side, 3]."""
    size = g.constant(side)
    return resized(g, reduced(g, picture, decoded_side(side)), size, size)


def resized(g: Graph, picture: str, width: str, height: str) -> str:
    """uint8 [H, W, 3] to a size that may depend on it: across, then down."""
    for length in (width, height):
        picture = _with_rows(g, g("Transpose", picture, perm=[1, 0, 2]), length)
    return picture


def reduced(g: Graph, picture: str, least: int) -> str:
    """Pillow's `reduce`, by the factor that `decode` takes."""
    factor = g("Div", g("ReduceMin", g("Shape", picture, end=2)), 2 * least)
    large, small = g.inner(), g.inner()
    port: Port = UINT8, ["rows", "columns", 3]
    means = large("Cast", _means_of_squares(large, picture, factor), to=UINT8)
    same = small("Identity", picture)
    return g(
        "If",
        g("Greater", factor, 1),
        then_branch=large.body({}, {means: port}),
        else_branch=small.body({}, {same: port}),
    )


def _with_rows(g: Graph, picture: str, count: str) -> str:
    """The filter's taps are added one at a time, so memory stays that of the result."""
    rows, weights = _bicubic_taps(g, g("Squeeze", g("Shape", picture, end=1)), count)
    shape = g("Concat", g("Unsqueeze", count, [0]), g("Shape", picture, start=1), axis=0)
    port: Port = INT32, [f"{rows}/rows", f"{rows}/columns", 3]

    def add_tap(tap: Graph, so_far: str, row: str, weight: str) -> dict[str, Port]:
        values = tap("Cast", tap("Gather", picture, row), to=INT32)
        return {tap("Add", so_far, tap("Mul", values, tap("Reshape", weight, [-1, 1, 1]))): port}

    halves = g("Expand", _i(FIXED_ONE // 2), shape)
    (total,) = looped(g, [rows, weights], add_tap, [(halves, port)])
    return g("Cast", g("Clip", g("Div", total, _i(FIXED_ONE)), _i(0), _i(255)), to=UINT8)


def _means_of_squares(g: Graph, picture: str, factor: str) -> str:
    size = g("Shape", picture, end=2)
    squares = g("Div", g("Add", size, g("Sub", factor, 1)), factor)
    padding = g("Concat", [0, 0], g("Sub", g("Mul", squares, factor), size), axis=0)
    rows, columns = g.several("Split", 2, squares, num_outputs=2)
    by_square = g("Concat", rows, factor, columns, factor, [-1], axis=0)

    def summed(values: str) -> str:
        padded = g("Reshape", g("Pad", values, padding, "", [0, 1]), by_square)
        return g("Cast", g("ReduceSum", g("Cast", padded, to=FLOAT), [1, 3], keepdims=0), to=DOUBLE)

    counts = summed(g("Expand", np.uint8(1), g("Concat", size, [1], axis=0)))
    sums = g("Add", summed(picture), g("Floor", g("Div", counts, _d(2))))
    # Pillow rounds exactly, but for whole squares of 3 and 5, where it has a 24-bit reciprocal.
    side = g("Cast", factor, to=DOUBLE)
    is_special = g("Or", g("Equal", side, _d(3)), g("Equal", side, _d(5)))
    is_rough = g("And", is_special, g("Equal", counts, g("Mul", side, side)))
    rough = g("Div", _d(1 << 24), g("Floor", g("Div", _d(1 << 24), counts)))
    return g("Floor", g("Div", sums, g("Where", is_rough, rough, counts)))


def _bicubic_taps(g: Graph, length: str, count: str) -> tuple[str, str]:
    """Both [taps, count]: the rows that give to each new row, and how much, in fixed point."""
    length, count = g("Cast", length, to=DOUBLE), g("Cast", count, to=DOUBLE)
    scale = g("Div", length, count)
    stretch = g("Max", scale, _d(1))
    centres = g("Mul", g("Range", _d(0.5), count, _d(1)), scale)
    taps = g("Range", _d(0), g("Add", g("Mul", stretch, _d(4)), _d(1)), _d(1))
    first = g("Floor", g("Sub", centres, g("Mul", stretch, _d(2))))
    rows = g("Add", first, g("Unsqueeze", taps, [1]))
    inside = g("Clip", rows, _d(0), g("Sub", length, _d(1)))
    x = g("Abs", g("Div", g("Sub", g("Add", rows, _d(0.5)), centres), stretch))

    def cubic(at: str, *coefficients: float) -> str:
        value = g.constant(_d(coefficients[0]))
        for coefficient in coefficients[1:]:
            value = g("Add", g("Mul", value, at), _d(coefficient))
        return value

    # Each piece of the kernel is 0 at the ends of its range, so clipping chooses between them.
    near = cubic(g("Min", x, _d(1)), 1.5, -2.5, 0, 1)
    far = cubic(g("Clip", x, _d(1), _d(2)), -0.5, 2.5, -4, 2)
    weights = g("Mul", g("Add", near, far), g("Cast", g("Equal", rows, inside), to=DOUBLE))
    weights = g("Mul", g("Div", weights, g("ReduceSum", weights, [0])), _d(FIXED_ONE))
    whole = g("Mul", g("Sign", weights), g("Floor", g("Add", g("Abs", weights), _d(0.5))))
    return g("Cast", inside, to=INT64), g("Cast", whole, to=INT32)
