"""`Head.judge` as ONNX nodes."""

import numpy as np

from handful.core.backbones.runtimes.graphs import Graph
from handful.core.common.arrays import TINY
from handful.core.learning.head import FADING, FAINTEST, FAR_BEHIND, Head, least_familiarity
from handful.core.learning.linear import Linear

UNKNOWN = -1


def add_head(g: Graph, embeddings: str, head: Head, strictness: float) -> None:
    """From [N, D], make "scores" [N, K], "label" [N] and "familiarity" [N]."""
    layers, method, centre = head.layers, head.layers.method, head.foundation.centre
    centred = embeddings if centre is None else g("Sub", embeddings, _single(centre))
    whitened = _linear(g, _linear(g, centred, head.foundation.transform), layers.whitening)
    features = transformed = _unit(g, whitened)
    if method.projection != "none":
        given = whitened if method.transform == "none" else transformed
        features = _unit(g, g("Tanh", _linear(g, given, layers.projection)))

    after_transform, after_projection = map(_single, head.prototypes)
    cosines = g("Gemm", features, after_projection, transB=1)
    cosines = g("Abs", cosines) if method.even_scores else cosines
    logits = g("Mul", cosines, _single(head.sharpness * head.lifts))
    closeness = g("Gemm", transformed, after_transform, transB=1)
    above_floor = g("Sub", closeness, _single(head.floors))
    familiarities = g("Div", above_floor, _single(head.typicals - head.floors))
    if method.norm_correction:
        behind = g("Sub", g("ReduceMax", closeness, [1]), closeness)
        logits = g("Where", g("Greater", behind, FAR_BEHIND), -np.inf, logits)
    shares = g("Softmax", logits)
    best = g("ArgMax", shares, axis=1, keepdims=0)

    chosen = g("GatherElements", familiarities, g("Unsqueeze", best, [1]), axis=1)
    familiarity = g("Squeeze", chosen, [1], name="familiarity")
    belonging = g("Div", g("Sub", familiarity, FADING[0]), FADING[1] - FADING[0])
    g("Mul", shares, g("Unsqueeze", g("Clip", belonging, FAINTEST, 1.0), [1]), name="scores")
    known = g("GreaterOrEqual", familiarity, float(least_familiarity(strictness)))
    g("Where", known, best, UNKNOWN, name="label")


def _linear(g: Graph, x: str, layer: Linear) -> str:
    mapped = x if layer.dense is None else g("MatMul", x, _single(layer.dense))
    if layer.down is None or layer.up is None or not layer.down.size:
        return mapped
    return g("Add", mapped, g("MatMul", g("MatMul", x, _single(layer.down)), _single(layer.up)))


def _unit(g: Graph, x: str) -> str:
    return g("Div", x, g("Max", g("ReduceL2", x, [1]), TINY))


def _single(array: np.ndarray) -> np.ndarray:
    return np.asarray(array, np.float32)
