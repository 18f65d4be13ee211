"""`ObjectsBackbone.level` as ONNX nodes, for all the levels of a picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import onnx
from onnx import TensorProto

from handful.core.backbones.objects.backbone import MARGIN, TILE
from handful.core.backbones.runtimes.graphs import INT64, Graph, Port
from handful.core.common.pyramids import PATCH_SIDE
from handful.core.export.loops import looped
from handful.core.export.objects.cropping import cropped
from handful.core.export.resizing import DOUBLE
from handful.core.export.sheet_graph import AddNetwork

INT8 = TensorProto.INT8


class _Spans(NamedTuple):
    size: str  # [1]: of a tile
    starts: str  # [tiles]
    homes: str  # [length]: the tile that each patch is kept from
    places: str  # [length]: where it is in that tile


def add_levels(
    g: Graph, picture: str, sides: Sequence[int], network: AddNetwork, depth: int
) -> tuple[str, dict[str, Port]]:
    """The fields of `Cells`: the table, and then the others with their types."""
    height, width = g.several("Split", 2, _doubles(g, g("Shape", picture, end=2)), num_outputs=2)
    stretch, lengths = g("Sqrt", g("Div", height, width)), np.array(sides, np.float64)
    rows, columns = (
        g("Max", g("Cast", g("Round", g(way, lengths, stretch)), to=INT64), 1)
        for way in ("Mul", "Div")
    )
    port: Port = INT8, [g.named("patches"), depth]

    def add_level(each: Graph, table: str, *grid: str) -> dict[str, Port]:
        return {each("Concat", table, _level(each, picture, grid, network, depth), axis=0): port}

    spare = g.constant(np.zeros((1, depth), np.int8))  # OpenVINO takes no empty start
    (table,) = looped(g, [rows, columns], add_level, [(spare, port)])
    starts = g("CumSum", g("Mul", rows, columns), 0, exclusive=1)
    layout: dict[str, Port] = dict.fromkeys([starts, rows, columns], (INT64, [len(sides)]))
    return g("Slice", table, [1], [1 << 30]), layout


def for_any_tile(network: onnx.ModelProto) -> onnx.ModelProto:
    """Divide before rounding: OpenVINO takes a scale for each token only in a fixed shape."""
    g, graph = Graph("scaled/"), network.graph
    sources = {node.output[0]: node.input for node in graph.node}
    for node in graph.node:
        if node.op_type == "QuantizeLinear" and node.input[1] in sources:
            x, steps, zeros = node.input
            scaled = g("Div", x, g("Unsqueeze", steps, [1]))
            g("QuantizeLinear", scaled, 1.0, sources[zeros][0], name=node.output[0])
        else:
            g.nodes.append(node)
    g.constants += graph.initializer
    ports = graph.input, graph.output
    graph.CopyFrom(onnx.helper.make_graph(g.nodes, graph.name, *ports, g.constants))
    return network


def _level(g: Graph, picture: str, grid: Sequence[str], network: AddNetwork, depth: int) -> str:
    """[rows * columns, depth]. Each tile is resized by itself, so no level's pixels are held."""
    down, across = (_spans(g, length) for length in grid)
    lengths = g("Concat", *(g("Unsqueeze", length, [0]) for length in grid), axis=0)
    pitch = g("Div", _doubles(g, g("Shape", picture, end=2)), _doubles(g, lengths))
    size = g("Concat", down.size, across.size, axis=0)
    extent, pixels = g("Mul", _doubles(g, size), pitch), g("Mul", size, PATCH_SIDE)
    counts = g("Concat", g("Shape", down.starts), g("Shape", across.starts), [1], axis=0)
    tops, lefts = g("Reshape", down.starts, [-1, 1, 1]), g("Reshape", across.starts, [1, -1, 1])
    corners = g("Concat", g("Expand", tops, counts), g("Expand", lefts, counts), axis=2)

    def add_tile(each: Graph, start: str) -> dict[str, Port]:
        (patches,) = network(each, cropped(each, picture, start, extent, pixels))
        return {each("Reshape", patches, [-1, depth]): (INT8, [each.named("patches"), depth])}

    (tiles,) = looped(g, [g("Mul", _doubles(g, g("Reshape", corners, [-1, 2])), pitch)], add_tile)

    def numbered(rows: str, width: str, columns: str) -> str:
        return g("Add", g("Mul", g("Unsqueeze", rows, [1]), width), columns)

    tile = numbered(down.homes, g("Shape", across.starts), across.homes)
    place = numbered(down.places, across.size, across.places)
    kept = g("Add", g("Mul", tile, g("Mul", down.size, across.size)), place)
    return g("Gather", g("Reshape", tiles, [-1, depth]), g("Reshape", kept, [-1]))


def _spans(g: Graph, length: str) -> _Spans:
    """The twin of `spans`."""
    shared, stride = 2 * MARGIN, TILE - 2 * MARGIN
    count = g("Max", g("Div", g("Add", length, stride - shared - 1), stride), 1)
    seams = g("Sub", count, 1)
    size = g("Div", g("Add", length, g("Mul", seams, shared + 1)), count)
    spread = g("Mul", g("Range", 0, count, 1), g("Sub", length, size))
    starts = g("Div", spread, g("Max", seams, 1))
    earlier = g(
        "Slice", g("Concat", g("Unsqueeze", g("Neg", size), [0]), starts, axis=0), [0], [-1]
    )
    cuts, every = g("Div", g("Add", g("Add", earlier, starts), size), 2), g("Range", 0, length, 1)
    passed = g("Cast", g("GreaterOrEqual", g("Unsqueeze", every, [1]), cuts), to=INT64)
    homes = g("Sub", g("ReduceSum", passed, [1], keepdims=0), 1)
    places = g("Sub", every, g("Gather", starts, homes))
    return _Spans(g("Unsqueeze", size, [0]), starts, homes, places)


def _doubles(g: Graph, values: str) -> str:
    return g("Cast", values, to=DOUBLE)
