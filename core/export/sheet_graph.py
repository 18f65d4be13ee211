"""`CloseBackbone.sheet` as ONNX nodes, for a picture of any shape."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.runtimes.graphs import FLOAT, INT64, Graph, Port
from handful.core.common.sheets import PATCH_STEP, places_in_square, strip_choices
from handful.core.export.loops import looped
from handful.core.export.resizing import reduced, resized

AddNetwork = Callable[[Graph, str], list[str]]  # from pixels to its outputs


class SheetNodes(NamedTuple):
    whole: str  # [1, W]
    vectors: str  # [P, D]
    attention: str  # [P]
    grid: str  # rows and columns
    colours: str  # [P, 3], from 0 to 1


def add_sheet(
    g: Graph, picture: str, spec: CloseSpec, networks: Sequence[AddNetwork]
) -> SheetNodes:
    """The patch network comes last among `networks`. With tiles, any before it see the whole."""
    picture = reduced(g, picture, spec.decoded_side)
    if spec.region:
        size = g("Cast", g("Shape", picture, end=2), to=TensorProto.DOUBLE)
        left, top, right, bottom = spec.region
        start, end = (
            g("Cast", g(rounded, g("Mul", size, np.array(corner, np.float64))), to=INT64)
            for rounded, corner in (("Floor", (top, left)), ("Ceil", (bottom, right)))
        )
        picture = g("Slice", picture, start, end, [0, 1])
    if not spec.tiled:
        return _square(g, picture, spec, networks)
    sheet = _tiles(g, picture, spec, networks[-1])
    return (
        sheet._replace(whole=_square(g, picture, spec, networks[:-1]).whole)
        if networks[:-1]
        else sheet
    )


def _tiles(g: Graph, picture: str, spec: CloseSpec, network: AddNetwork) -> SheetNodes:
    (across, down), count = spec.tiles, spec.grid**2

    def by_tile(values: str, size: str) -> str:
        rows, columns = g.several("Split", 2, size, num_outputs=2)
        return g("Reshape", values, g("Concat", [down], rows, [across], columns, [3], axis=0))

    def look(body: Graph, tile: str) -> dict[str, Port]:
        sheet = _square(body, tile, spec, [network])
        return {
            sheet.vectors: (FLOAT, [count, spec.depth]),
            sheet.colours: (FLOAT, [count, 3]),
            sheet.grid: (INT64, [2]),
        }

    size = g("Max", g("Div", g("Shape", picture, end=2), [down, across]), 1)
    covered = g("Sub", g("Mul", size, [down, across]), g("Shape", picture, end=2))
    picture = g("Pad", picture, g("Concat", [0, 0, 0], g("Max", covered, 0), [0], axis=0))
    picture = g("Slice", picture, [0, 0], g("Mul", size, [down, across]), [0, 1])
    tiles = g("Transpose", by_tile(picture, size), perm=[0, 2, 1, 3, 4])
    tiles = g("Reshape", tiles, g("Concat", [down * across], size, [3], axis=0))
    vectors, colours, grids = looped(g, [tiles], look)
    grid = g("Gather", grids, 0)

    def stitched(values: str, width: int) -> str:
        laid = g("Reshape", values, g("Concat", [down, across], grid, [width], axis=0))
        return g("Reshape", g("Transpose", laid, perm=[0, 2, 1, 3, 4]), [spec.patches, width])

    return SheetNodes(
        whole=g.constant(np.zeros((1, sum(spec.wholes)), np.float32)),
        vectors=stitched(vectors, spec.depth),
        attention=g.constant(np.ones(spec.patches, np.float32)),
        grid=g("Mul", grid, [down, across]),
        colours=stitched(colours, 3),
    )


def _square(g: Graph, picture: str, spec: CloseSpec, networks: Sequence[AddNetwork]) -> SheetNodes:
    side, square = spec.grid, spec.square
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
    patch = square // side
    by_patch = g("Reshape", g("Cast", pixels, to=FLOAT), [side, patch, side, patch, 3])
    sums = g("Reshape", g("ReduceSum", by_patch, [1, 3], keepdims=0), [side * side, 3])
    return SheetNodes(
        whole=_as_stored(g, g("Concat", *parts, token, axis=1)),
        vectors=g("Mul", g("Cast", g("Gather", patches, order), to=FLOAT), PATCH_STEP),
        attention=_as_stored(g, g("Gather", attention, order)),
        grid=chosen(lambda rows: (rows, side * side // rows)),
        colours=g("Div", g("Floor", g("Div", g("Gather", sums, order), float(patch**2))), 255.0),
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
