"""`Lens.glimpse` and `CloseHead.judge` as ONNX nodes: the twin of learning/close/."""

from collections.abc import Sequence

import numpy as np

from handful.core.backbones.runtimes.graphs import FLOAT, Graph
from handful.core.common.arrays import TINY
from handful.core.common.sheets import ODD_PATCHES, PATCH_STEP
from handful.core.export.head_graph import UNKNOWN, add_head
from handful.core.export.sheet_graph import SheetNodes
from handful.core.learning.close import lens as lenses
from handful.core.learning.close.banks import FAR, Bank
from handful.core.learning.close.head import STRENGTH_WEIGHT, CloseHead
from handful.core.learning.close.lens import Lens
from handful.core.learning.close.maps import BOX_BLUR, BOX_LEVEL, BOX_REACH, FOCUS
from handful.core.learning.close.tolerance import (
    MOST_WITHIN,
    NEAREST,
    ODD_WEIGHT,
    ODDS_AT_EDGE,
    PLAIN_WEIGHT,
)


def add_glimpse(g: Graph, sheet: SheetNodes, head: CloseHead) -> list[str]:
    """One row each: the parts, the odd box, the subject's box, and any distances."""
    pools, (rarity, oddity) = head.pools, _rarity(g, sheet, head.lens)
    maps = _maps(g, sheet, rarity, head.lens)
    oddness = oddity, _blurred(g, oddity, sheet.grid, lenses.ODD_BLUR)
    counts = zip(oddness, (head.lens.sharpest, ODD_PATCHES - head.lens.sharpest), strict=True)
    odd = g("Concat", *(g.several("TopK", 2, x, [n])[1] for x, n in counts if n), axis=0)
    strength = g("Reshape", g("ReduceMean", g("Gather", rarity, odd)), [1, 1])
    strength = g("Div", g("Sub", strength, float(pools.strength[0])), float(pools.strength[1]))
    strength = g("Mul", g("Tanh", strength), STRENGTH_WEIGHT)
    centre, whitening = (
        g.constant(one.astype(np.float32)) for one in (pools.centre, pools.whitening)
    )
    rare, subject = (
        g.unit(g("MatMul", g("Sub", g("MatMul", _focus(g, one), sheet.vectors), centre), whitening))
        for one in maps
    )
    rows = [g("Concat", sheet.whole, rare, strength, subject, strength, axis=1)]
    boxed = _blurred(g, oddity, sheet.grid, lenses.POOL_BLUR), maps[1]
    rows += [_box_around_peak(g, one, sheet.grid) for one in boxed]
    if head.tolerance.banks:
        patches = g("Gather", sheet.vectors, odd)
        means = [g("ReduceMean", _distances(g, patches, [bank])) for bank in head.tolerance.banks]
        rows.append(g("Log", g("Max", g("Concat", *means, axis=1), NEAREST)))
    return rows


def add_close_head(g: Graph, glimpses: Sequence[str], head: CloseHead, strictness: float) -> None:
    """From the rows of `add_glimpse`, make what `add_head` does and "box" [N, 4]."""
    parts, odd_box, subject_box, *distances = glimpses
    from_patches = _judged(g, distances[0], head) if distances else ()
    add_head(g, parts, head.plain, strictness, *from_patches)
    unmarked = g("Gather", ~head.marked, g("ArgMax", "scores", axis=1))
    differs = g("And", g("Unsqueeze", g("Equal", "label", UNKNOWN), [1]), unmarked)
    g("Where", differs, odd_box, subject_box, name="box")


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


def _judged(g: Graph, distances: str, head: CloseHead) -> tuple[str, str]:
    """The familiarities [N, C], and the evidence [N, K]."""
    tolerance, pictured = head.tolerance, head.scorer.pictured
    slopes = (np.log(ODDS_AT_EDGE) / 2 / tolerance.rooms).astype(np.float32)
    lead = g("Relu", g("Sub", g("ReduceMean", distances, [1]), distances))
    beyond = g("Sub", distances, g("Mul", lead, tolerance.forgiveness))
    beyond = g("Sub", beyond, tolerance.typicals.astype(np.float32))
    behind = g("Sub", distances, g("ReduceMin", distances, [1]))
    within = g("Sub", tolerance.typicals + tolerance.rooms, distances)
    plain = g(
        "Mul", g("Clip", within, -MOST_WITHIN, MOST_WITHIN), PLAIN_WEIGHT * tolerance.is_plainest
    )
    placing = np.eye(len(pictured), dtype=np.float32)[pictured]
    evidence = g("MatMul", g("Sub", plain, g("Mul", behind, ODD_WEIGHT)), placing)
    return g("Sub", 1.0, g("Tanh", g("Mul", beyond, slopes))), evidence
