"""`Finder.__call__` as ONNX nodes: the loops and the suppression around its traced arithmetic."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from handful.core.backbones.runtimes.graphs import FLOAT, INT64, Graph, Port
from handful.core.common.detections import MOST_OBJECTS
from handful.core.export.loops import looped
from handful.core.export.objects.levels import INT8
from handful.core.export.objects.tracing import add_traced
from handful.core.learning.objects.cells import Cells
from handful.core.learning.objects.finder import AT_ONCE, MOST_PROPOSALS, Finder

BOXES: Port = FLOAT, ["boxes", 4]
NUMBERS: Port = FLOAT, ["boxes"]


def add_finder(g: Graph, finder: Finder, table: str, layout: Mapping[str, Port]) -> tuple[str, str]:
    """Boxes and their scores, the best first, and last a spare one with a score of 0."""
    depth, width = finder.axes.shape
    patches: dict[str, Port] = {table: (INT8, ["patches", depth])}
    reduced: Port = FLOAT, ["patches", width]
    (table,) = in_runs(g, lambda it, rows: [it.components(rows)], finder, {}, patches, [reduced])
    cells = {table: reduced, **layout}

    def stage(method: Callable[..., Sequence[Any]], rows: Mapping[str, Port]) -> list[str]:
        def function(it: Finder, *values: Any) -> Sequence[Any]:
            return method(it, Cells(*values[: len(cells)]), *values[len(cells) :])

        return in_runs(g, function, finder, cells, rows, [BOXES, NUMBERS])

    every = g("Range", 0, g("Squeeze", g("Shape", table, end=1)), 1)
    found = stage(Finder.proposed, {every: (INT64, ["patches"])})
    boxes, scores = _best(g, found, MOST_PROPOSALS, finder.proposal_overlap, finder.least_proposal)
    found = stage(Finder.judged, {boxes: BOXES, scores: NUMBERS})
    return _best(g, found, MOST_OBJECTS, finder.overlap, finder.least_score)


def in_runs(
    g: Graph,
    function: Callable[..., Sequence[Any]],
    record: object,
    whole: Mapping[str, Port],
    rows: Mapping[str, Port],
    outputs: Sequence[Port],
) -> list[str]:
    """Trace `function(record, *whole, *rows)`, for a few rows at a time to bound the memory."""
    count = g("Squeeze", g("Shape", next(iter(rows)), end=1))
    runs = g("Div", g("Add", count, AT_ONCE - 1), AT_ONCE)
    # The last run is filled up with the last row, so that all have one shape.
    filled = g("Min", g("Range", 0, g("Mul", runs, AT_ONCE), 1), g("Sub", count, 1))

    def sized(port: Port) -> Port:
        return port[0], [AT_ONCE, *port[1][1:]]

    def add_run(each: Graph, run: str) -> dict[str, Port]:
        some = {each("Gather", name, run): sized(port) for name, port in rows.items()}
        results = add_traced(each, function, record, {**whole, **some})
        return dict(zip(results, map(sized, outputs), strict=True))

    stacks = looped(g, [g("Reshape", filled, [-1, AT_ONCE])], add_run)
    return [
        g("Slice", g("Reshape", stack, [-1, *shape[1:]]), [0], g("Unsqueeze", count, [0]))
        for stack, (_, shape) in zip(stacks, outputs, strict=True)
    ]


def _best(
    g: Graph, found: Sequence[str], most: int, overlap: float, least: float
) -> tuple[str, str]:
    """The spare box at the end saves all that follows from having no rows."""
    boxes, scores = found
    batch = g("Unsqueeze", boxes, [0]), g("Unsqueeze", scores, [0, 1])
    chosen = g("NonMaxSuppression", *batch, [most], [float(overlap)], [float(least)])
    kept = g("Gather", chosen, 2, axis=1)
    return (
        g("Concat", g("Gather", boxes, kept), [[0.0, 0.0, 1.0, 1.0]], axis=0),
        g("Concat", g("Gather", scores, kept), [0.0], axis=0),
    )
