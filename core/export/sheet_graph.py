"""`CloseBackbone.sheet` as ONNX nodes, for a picture of any shape."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.runtimes.graphs import FLOAT, INT64, Graph
from handful.core.common.sheets import PATCH_STEP, places_in_square, strip_choices
from handful.core.export.resizing import reduced, resized

AddNetwork = Callable[[Graph, str], list[str]]  # from pixels to its outputs


class SheetNodes(NamedTuple):
    whole: str  # [1, W]
    vectors: str  # [P, D]
    attention: str  # [P]
    grid: str  # rows and columns


def add_sheet(
    g: Graph, picture: str, spec: CloseSpec, networks: Sequence[AddNetwork]
) -> SheetNodes:
    """The patch network comes last among `networks`."""
    side, square = spec.grid, spec.square
    picture = reduced(g, picture, spec.decoded_side)
    choices = strip_choices(side)
    every_rows = [rows for count, _ in choices for rows in (side // count, side * count)]
    layout = _layout(g, picture, [length for _, length in choices])

    def chosen(table: Callable[[int], object]) -> str:
        return g("Gather", np.array([table(rows) for rows in every_rows]), layout)

    width = chosen(lambda rows: square * side // rows)
    height = chosen(lambda rows: square * rows // side)
    by_strip = chosen(lambda rows: _strips(square * rows // side, square))
    strips = g("Reshape", resized(g, picture, width, height), by_strip)
    pixels = g("Reshape", g("Transpose", strips, perm=[2, 1, 0, 3, 4]), [1, square, square, 3])

    token, patches, attention, *zoomed = networks[-1](g, pixels)
    parts = [network(g, zoomed[0])[0] for network in networks[:-1]]
    order = chosen(lambda rows: places_in_square(rows, side))
    return SheetNodes(
        whole=_as_stored(g, g("Concat", *parts, token, axis=1)),
        vectors=g("Mul", g("Cast", g("Gather", patches, order), to=FLOAT), PATCH_STEP),
        attention=_as_stored(g, g("Gather", attention, order)),
        grid=chosen(lambda rows: (rows, side * side // rows)),
    )


def _layout(g: Graph, picture: str, lengths: Sequence[float]) -> str:
    """As `rows_for` chooses: twice the index of the strips' choice, and 1 more if upright."""
    size = g("Cast", g("Shape", picture, end=2), to=FLOAT)
    needed = g("Mul", g("ReduceMin", size), np.array(lengths[1:], np.float32))
    reached = g("Cast", g("GreaterOrEqual", g("ReduceMax", size), needed), to=INT64)
    upright = g("Cast", g("Greater", g("Gather", size, 0), g("Gather", size, 1)), to=INT64)
    return g("Add", g("Mul", g("ReduceSum", reached, keepdims=0), 2), upright)


def _strips(height: int, square: int) -> list[int]:
    """The shape in which `folded` sees a picture of that height."""
    width = square * square // height
    down, across = max(1, height // square), max(1, width // square)
    return [down, height // down, across, width // across, 3]


def _as_stored(g: Graph, x: str) -> str:
    return g("Cast", g("Cast", x, to=TensorProto.FLOAT16), to=FLOAT)
