"""`Head.judge` as ONNX nodes: the twin of head.py, scoring.py and glance.py in learning/."""

import numpy as np

from handful.core.backbones.runtimes.graphs import Graph
from handful.core.common.arrays import TINY, Bools
from handful.core.learning import scoring
from handful.core.learning.collapse import NARROWNESS, Collapse
from handful.core.learning.glance import FAMILIAR, HESITATION, LEAST_DOUBT, Glance
from handful.core.learning.head import Head
from handful.core.learning.linear import Linear
from handful.core.learning.naming import NAME_SHARPNESS, Names
from handful.core.learning.scoring import (
    FADING,
    FAINTEST,
    NAME_HEADROOM,
    Scorer,
    least_familiarity,
)
from handful.core.learning.spaces import Chain

UNKNOWN = -1


def add_head(
    g: Graph,
    embeddings: str,
    head: Head,
    strictness: float,
    familiarities: str | None = None,
    evidence: str | None = None,
) -> None:
    """From [N, D], make "scores" [N, K], "label" [N] and "familiarity" [N].

    `familiarities` [N, C] take the place of those of the classes that have pictures, and
    `evidence` [N, K] is added to the logits.
    """
    scorer = head.scorer
    naming = _naming(g, embeddings, head.names)
    logits = g("Mul", naming, NAME_SHARPNESS)
    table = by_name = g("Div", g("Sub", naming, scorer.name_floor), NAME_HEADROOM)
    if scorer.pictured.any():
        parts = enumerate(_parts(g, embeddings, head.chain))
        compared = [_cosines(g, part, head.chain, at) for at, part in parts]
        collapsed = _collapsed(g, embeddings, head.collapse, head.chain) if head.collapse else None
        logits, own = _with_pictures(g, scorer, compared, collapsed, naming, by_name)
        table = _merged(g, table, familiarities or own, scorer.pictured)
    logits = logits if evidence is None else g("Add", logits, evidence)
    scores, familiarity = _verdicts(g, logits, table)
    if glance := head.glance:
        alone = _with_pictures(g, glance.scorer, [compared[glance.part]], None, naming, by_name)
        glanced = _verdicts(g, *alone)
        say = _say(g, glance, *glanced)
        scores, familiarity = (
            g("Add", g("Mul", say, own), g("Mul", g("Sub", 1.0, say), full))
            for own, full in zip(glanced, (scores, familiarity), strict=True)
        )
    g("Identity", scores, name="scores")
    familiarity = g("Squeeze", familiarity, [1], name="familiarity")
    known = g("GreaterOrEqual", familiarity, float(least_familiarity(strictness)))
    g("Where", known, g("ArgMax", scores, axis=1, keepdims=0), UNKNOWN, name="label")


def _verdicts(g: Graph, logits: str, familiarities: str) -> tuple[str, str]:
    """The chances [N, K], and the best class's familiarity [N, 1]."""
    shares = g("Softmax", logits)
    familiarity = g("GatherElements", familiarities, g("ArgMax", shares, axis=1), axis=1)
    return g("Mul", shares, g("Clip", _along(g, familiarity, FADING), FAINTEST, 1.0)), familiarity


def _say(g: Graph, glance: Glance, chances: str, familiarity: str) -> str:
    """[N, 1], from the glance's own verdicts."""
    best, wary = g("ArgMax", chances, axis=1), g("Mul", chances, _single(glance.wariness))
    doubt = g("Sub", g("ReduceSum", wary, [1]), g("GatherElements", wary, best, axis=1))
    share = g("Div", g("Add", doubt, LEAST_DOUBT), g("Gather", _single(glance.bars), best))
    say = g("Min", _along(g, share, (1 + HESITATION, 1.0)), _along(g, familiarity, FAMILIAR))
    return g("Clip", say, 0.0, 1.0)


def _along(g: Graph, x: str, ends: tuple[float, float]) -> str:
    """0 at the first end, and 1 at the second."""
    return g("Div", g("Sub", x, ends[0]), ends[1] - ends[0])


def _with_pictures(
    g: Graph,
    scorer: Scorer,
    compared: list[tuple[str, str]],
    collapsed: str | None,
    naming: str,
    by_name: str,
) -> tuple[str, str]:
    """The logits [N, K], and the familiarities [N, C]. `by_name` [N, K] are those of the names."""
    pictured, nears, terms = scorer.pictured, [], []
    for at, (near, cosines) in enumerate(compared):
        nears.append(g("Mul", near, float(scorer.shares[at])))
        terms.append(g("Mul", cosines, _single(scorer.weights[at] * scorer.lifts[at])))
    if collapsed:
        terms.append(g("Mul", collapsed, float(scorer.weights[-2])))
    shown_naming, named = (
        g("Gather", x, np.flatnonzero(pictured), axis=1) for x in (naming, by_name)
    )
    terms.append(g("Mul", shown_naming, float(scorer.weights[-1])))
    shown, close = g("Sum", *terms), g("Sum", *nears)
    seen = g("Div", _less(g, close, scorer.floors), _single(scorer.typicals - scorer.floors))
    familiarities = g("Add", seen, g("Mul", g("Sub", named, seen), float(scorer.name_say)))

    logits = shown
    if scorer.rules_out:
        far = g("Greater", g("Sub", _top(g, close), close), scoring.FAR_BEHIND)
        logits = g("Where", far, scoring.RULED_OUT, shown)
    if pictured.all():
        return logits, familiarities
    odds = g("Mul", g("Sub", familiarities, scoring.EVEN_FAMILIARITY), scoring.ODDS_SLOPE)
    odds = g("Min", g("Max", odds, _single(-scorer.reaches)), _single(scorer.reaches))
    level = g("Sub", _top(g, shown), _top(g, odds))
    ahead = g("Mul", g("Sub", naming, _top(g, shown_naming)), NAME_SHARPNESS)
    return _merged(g, g("Add", ahead, level), logits, pictured), familiarities


def _merged(g: Graph, table: str, shown: str, pictured: Bools) -> str:
    """`table` [N, K], with `shown` [N, C] in the columns of the classes that have pictures."""
    order = np.where(pictured, len(pictured) + np.cumsum(pictured) - 1, np.arange(len(pictured)))
    return g("Gather", g("Concat", table, shown, axis=1), order, axis=1)


def _cosines(g: Graph, part: str, chain: Chain, at: int) -> tuple[str, str]:
    """One part's, [N, C]: after the transform, and after the projection."""
    footing, layers, method = chain.foundation.footing(at), chain.layers[at], chain.method
    moved = _linear(g, _less(g, part, footing.centre), footing.transform)
    whitened = _linear(g, moved, layers.whitening)
    features = transformed = _unit(g, whitened)
    if method.projection != "none":
        centred = _less(g, whitened, layers.centre)
        given = centred if method.transform == "none" else _unit(g, centred)
        features = _unit(g, g("Tanh", _linear(g, given, layers.projection)))
    after_transform, after_projection = map(_single, chain.prototypes[at])
    cosines = g("Gemm", features, after_projection, transB=1)
    closeness = g("Gemm", transformed, after_transform, transB=1)
    return closeness, g("Abs", cosines) if method.even_scores else cosines


def _parts(g: Graph, embeddings: str, chain: Chain) -> list[str]:
    return g.several("Split", len(chain.widths), embeddings, list(chain.widths), axis=1)


def _collapsed(g: Graph, embeddings: str, collapse: Collapse, chain: Chain) -> str:
    scaled = g("Mul", _less(g, embeddings, collapse.centre), _single(collapse.scales))
    units = [_unit(g, part) for part in _parts(g, scaled, chain)]
    scale = NARROWNESS * len(units) ** -0.5
    cosines = g("Gemm", g("Concat", *units, axis=1), _single(collapse.units), transB=1, alpha=scale)
    corners = g("MatMul", g("Exp", g("Sub", cosines, NARROWNESS)), _single(collapse.pulls))
    placing = collapse.places[:, None] == np.arange(len(chain.means))
    return g("MatMul", g("Sub", corners, _top(g, corners)), _single(placing))


def _naming(g: Graph, embeddings: str, names: Names) -> str:
    # Without names, one column times zeros gives the right shape.
    vectors = names.vectors if names.vectors.size else np.zeros((len(names.vectors), 1))
    worded = g("Slice", embeddings, [names.start], [names.start + vectors.shape[1]], [1])
    return g("Gemm", _unit(g, worded), _single(vectors), -_single(names.blank), transB=1)


def _linear(g: Graph, x: str, layer: Linear) -> str:
    mapped = x if layer.dense is None else g("MatMul", x, _single(layer.dense))
    if layer.down is None or layer.up is None or not layer.down.size:
        return mapped
    return g("Add", mapped, g("MatMul", g("MatMul", x, _single(layer.down)), _single(layer.up)))


def _less(g: Graph, x: str, centre: np.ndarray | None) -> str:
    return x if centre is None else g("Sub", x, _single(centre))


def _top(g: Graph, x: str) -> str:
    return g("ReduceMax", x, [1])


def _unit(g: Graph, x: str) -> str:
    return g("Div", x, g("Max", g("ReduceL2", x, [1]), TINY))


def _single(array: np.ndarray) -> np.ndarray:
    return np.asarray(array, np.float32)
