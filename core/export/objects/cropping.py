"""Pillow's bicubic resizing of a part of a picture, as ONNX nodes."""

import numpy as np

from handful.core.backbones.runtimes.graphs import INT64, UINT8, Graph, Port
from handful.core.export.loops import looped
from handful.core.export.resizing import DOUBLE, FIXED_ONE, INT32

_d, _i = np.float64, np.int32


def cropped(g: Graph, picture: str, start: str, extent: str, size: str) -> str:
    """uint8 [H, W, 3] to [1, *size, 3]. The part is in pixels, as doubles. All go down, across."""
    whole = g("Shape", picture, end=2)
    taps = [
        _taps(g, *(g("Gather", it, at) for it in (whole, start, extent, size))) for at in (0, 1)
    ]
    firsts = [g("ReduceMin", g("Reshape", rows, [-1])) for rows, _ in taps]
    ends = [g("Add", g("ReduceMax", g("Reshape", rows, [-1])), 1) for rows, _ in taps]
    part = g("Slice", picture, g("Concat", *firsts, axis=0), g("Concat", *ends, axis=0), [0, 1])
    for (rows, weights), first in zip(taps[::-1], firsts[::-1], strict=True):
        part = _filtered(g, g("Transpose", part, perm=[1, 0, 2]), g("Sub", rows, first), weights)
    return g("Reshape", part, g("Concat", [1], size, [3], axis=0))


def _filtered(g: Graph, picture: str, rows: str, weights: str) -> str:
    shape = g("Concat", g("Shape", rows, start=1), g("Shape", picture, start=1), axis=0)
    port: Port = INT32, [f"{rows}/rows", f"{rows}/columns", 3]

    def add_tap(tap: Graph, so_far: str, row: str, weight: str) -> dict[str, Port]:
        values = tap("Cast", tap("Gather", picture, row), to=INT32)
        return {tap("Add", so_far, tap("Mul", values, tap("Reshape", weight, [-1, 1, 1]))): port}

    halves = g("Expand", _i(FIXED_ONE // 2), shape)
    (total,) = looped(g, [rows, weights], add_tap, [(halves, port)])
    return g("Cast", g("Clip", g("Div", total, _i(FIXED_ONE)), _i(0), _i(255)), to=UINT8)


def _taps(g: Graph, length: str, start: str, extent: str, count: str) -> tuple[str, str]:
    """Both [taps, count]: the rows that give to each new row, and how much, in fixed point."""
    length, count = g("Cast", length, to=DOUBLE), g("Cast", count, to=DOUBLE)
    scale = g("Div", extent, count)
    stretch = g("Max", scale, _d(1))
    centres = g("Add", start, g("Mul", g("Range", _d(0.5), count, _d(1)), scale))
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
