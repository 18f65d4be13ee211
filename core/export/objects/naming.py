"""`ObjectLook.named` as ONNX nodes: the choice of crops around its traced arithmetic."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from handful.core.backbones.runtimes.graphs import FLOAT, INT64, Graph, Port
from handful.core.export.loops import looped
from handful.core.export.objects.finding import BOXES, NUMBERS, in_runs
from handful.core.export.objects.tracing import add_traced
from handful.core.learning.familiarity import DEFAULT_STRICTNESS
from handful.core.learning.head import Head
from handful.core.learning.objects.cells import Cells
from handful.core.learning.objects.look import ObjectLook, pooled_patches

AddCrop = Callable[[Graph, str], str]  # from a box to the first part of its embedding
VERDICTS: Sequence[Port] = (INT64, ["boxes"]), NUMBERS, NUMBERS


def add_names(
    g: Graph,
    look: ObjectLook,
    head: Head,
    cells: Mapping[str, Port],
    boxes: str,
    chances: str,
    crop: AddCrop,
) -> list[str]:
    """Each box's class, the chance that it is right, and its familiarity."""

    def by_patches(it: Head, *values: Any) -> Sequence[Any]:
        pooled = pooled_patches(Cells(*values[:-1]), values[-1])
        return pooled, *_verdicts(it, pooled)

    ports: list[Port] = [(FLOAT, ["boxes", head.widths[-1]]), *VERDICTS]
    pooled, *first = in_runs(g, by_patches, look.by_patches or head, cells, {boxes: BOXES}, ports)
    if not look.by_patches:
        return first
    inputs = {chances: NUMBERS, first[1]: NUMBERS}
    (doubts,) = add_traced(g, lambda it, *of: [look.doubts(it, *of)], head, inputs)
    doubtful = g("ReduceSum", g("Cast", g("Greater", doubts, 0.0), to=INT64))
    some, none = g.inner(), g.inner()
    _, rows = some.several("TopK", 2, doubts, some("Min", doubtful, look.most_crops))

    def add_crop(each: Graph, box: str) -> dict[str, Port]:
        return {each("Reshape", crop(each, box), head.widths[:1]): (FLOAT, head.widths[:1])}

    (crops,) = looped(some, [some("Gather", boxes, rows)], add_crop)
    embeddings = some("Concat", crops, some("Gather", pooled, rows), axis=1)
    again = add_traced(some, _verdicts, head, {embeddings: (FLOAT, ["crops", sum(head.widths)])})
    mended = (
        some("ScatterElements", old, rows, new) for old, new in zip(first, again, strict=True)
    )
    then = some.body({}, dict(zip(list(mended), VERDICTS, strict=True)))
    other = none.body({}, dict(zip([none("Identity", it) for it in first], VERDICTS, strict=True)))
    return g.several("If", 3, g("Greater", doubtful, 0), then_branch=then, else_branch=other)


def _verdicts(head: Head, embeddings: Any) -> Sequence[Any]:
    verdicts = head.forward(embeddings, DEFAULT_STRICTNESS)
    return verdicts.best, verdicts.confidence, verdicts.familiarity
