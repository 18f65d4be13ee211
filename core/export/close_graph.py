"""`Lens.glimpse` as ONNX nodes: the twin of learning/close/lens.py and maps.py."""

from collections.abc import Callable, Sequence

import numpy as np

from handful.core.backbones.runtimes.graphs import FLOAT, Graph
from handful.core.common.arrays import TINY
from handful.core.common.sheets import ODD_PATCHES, PATCH_STEP
from handful.core.export.sheet_graph import SheetNodes
from handful.core.learning.close import lens as lenses
from handful.core.learning.close.banks import FAR, Bank
from handful.core.learning.close.lens import Lens
from handful.core.learning.close.maps import BOX_BLUR, BOX_LEVEL, BOX_REACH, FOCUS


def add_glimpse(
    g: Graph, sheet: SheetNodes, lens: Lens, inspect: Callable[..., list[str]] | None
) -> str:
    """[1, D], in the columns of `Glimpses`. `inspect` adds the lens's inspector, if it has one."""
    if inspect:
        places = g("Unsqueeze", g("Range", 0, g("ReduceProd", sheet.grid, keepdims=0), 1), [1])
        cells = (g(kind, places, g("Gather", sheet.grid, 1)) for kind in ("Div", "Mod"))
        at, grid = (g("Cast", it, to=FLOAT) for it in (g("Concat", *cells, axis=1), sheet.grid))
        flaw, rarity = inspect(g, vectors=sheet.vectors, colours=sheet.colours, cells=at, grid=grid)
        oddity = rarity
    else:
        flaw, (rarity, oddity) = g.constant(1.0), _rarity(g, sheet, lens)
    maps = _maps(g, sheet, rarity, lens)
    oddness = oddity, _blurred(g, oddity, sheet.grid, lenses.ODD_BLUR)
    counts = zip(oddness, (lenses.SHARPEST, ODD_PATCHES - lenses.SHARPEST), strict=True)
    odd = g("Concat", *(g.several("TopK", 2, x, [n])[1] for x, n in counts), axis=0)
    boxed = _blurred(g, oddity, sheet.grid, lenses.POOL_BLUR), maps[1]
    columns = [
        sheet.whole,
        *(g("MatMul", _focus(g, one), sheet.vectors) for one in maps),
        g("Reshape", g("ReduceMean", g("Gather", rarity, odd)), [1, 1]),
        *(_box_around_peak(g, one, sheet.grid) for one in boxed),
        lens.stamp[None],
        g("Reshape", g("Log", flaw), [1, 1]),
        g("Reshape", g("Gather", sheet.vectors, odd), [1, -1]),
    ]
    return g("Concat", *columns, axis=1)


def _distances(g: Graph, vectors: str, banks: Sequence[Bank]) -> str:
    """[1, N]: from each of [N, D] to the nearest patch of the banks, which stay in 8 bits."""
    patches = [bank.patches for bank in banks if len(bank.patches)]
    if not patches:
        return g("Expand", [[FAR]], g("Shape", vectors, end=1))
    taught = g("Cast", np.concatenate(patches), to=FLOAT)
    cosines = g("Gemm", taught, vectors, transB=1, alpha=float(PATCH_STEP))
    return g("Min", g("Sub", 1.0, g("ReduceMax", cosines, [0])), FAR)


def _rarity(g: Graph, sheet: SheetNodes, lens: Lens) -> tuple[str, str]:
    if not lens.banks:
        shares = g("Div", sheet.attention, g("ReduceMax", sheet.attention))
        return shares, shares
    table = g("Concat", *(_distances(g, sheet.vectors, banks) for banks in lens.banks), axis=0)
    ranks = lenses.rival_ranks(len(lens.banks))
    nearest, _ = g.several("TopK", 2, table, [ranks.stop], axis=0, largest=0)
    rare = g("ReduceMean", g("Slice", nearest, [ranks.start], [ranks.stop]), [0], keepdims=0)
    return rare, g("Min", rare, g("Gather", table, lens.plainest))


def _maps(g: Graph, sheet: SheetNodes, rarity: str, lens: Lens) -> tuple[str, str]:
    cues = [
        _blurred(g, rarity, sheet.grid, lenses.POOL_BLUR),
        g("Log", g("Add", sheet.attention, lenses.ATTENTION_FLOOR)),
    ]
    if len(lens.probes):
        for probes in np.split(lens.probes.astype(np.float32), [-1]):
            likeness = g("Gemm", sheet.vectors, probes[:, :-1], probes[:, -1], transB=1)
            cues.append(g("ReduceMax", likeness, [1], keepdims=0))
    terms = (g("Mul", cue, float(trust)) for cue, trust in zip(cues, lens.trust, strict=False))
    return cues[0], g("Sum", *terms)


def _blurred(g: Graph, values: str, grid: str, neighbours: float) -> str:
    line = np.array([neighbours, 1, neighbours], np.float32) / (1 + 2 * neighbours)
    padded = g("Pad", _plane(g, values, grid), [0, 0, 1, 1] * 2, mode="edge")
    return g("Reshape", g("Conv", padded, np.outer(line, line)[None, None]), [-1])


def _plane(g: Graph, values: str, grid: str) -> str:
    return g("Reshape", values, g("Concat", [1, 1], grid, axis=0))


def _focus(g: Graph, values: str) -> str:
    centred = g("Sub", values, g("ReduceMean", values))
    deviation = g("Sqrt", g("ReduceMean", g("Mul", centred, centred)))
    logits = g("Div", g("Mul", centred, FOCUS), g("Max", deviation, TINY))
    return g("Softmax", g("Unsqueeze", logits, [0]))


def _box_around_peak(g: Graph, values: str, grid: str) -> str:
    values = _blurred(g, values, grid, BOX_BLUR)
    mean, peak = g("ReduceMean", values), g("ReduceMax", values)
    level = g("Min", g("Add", mean, g("Mul", g("Sub", peak, mean), BOX_LEVEL)), peak)
    high = _plane(g, g("Cast", g("GreaterOrEqual", values, level), to=FLOAT), grid)
    reached = _plane(g, g("Hardmax", values), grid)
    for _ in range(BOX_REACH):
        reached = g("Mul", high, g("MaxPool", reached, kernel_shape=[3, 3], pads=[1] * 4))
    lines = [g("ReduceMax", reached, [0, 1, across], keepdims=0) for across in (2, 3)]
    starts = [g("ArgMax", line) for line in lines]
    ends = [g("Add", g("ArgMax", line, select_last_index=1), 1) for line in lines]
    edges = g("Cast", g("Concat", *starts, *ends, axis=0), to=FLOAT)
    return g("Div", edges, g("Cast", g("Gather", grid, [[1, 0, 1, 0]]), to=FLOAT))
