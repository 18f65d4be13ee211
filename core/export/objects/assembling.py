"""Joining the levels, the finder and the head into one model."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import onnx

from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.backbones.runtimes.graphs import FLOAT, INT64, OPSET, UINT8, Graph, Port
from handful.core.common.detections import MOST_OBJECTS, least_familiarity
from handful.core.export.assembling import _add_network
from handful.core.export.loops import looped
from handful.core.export.objects.cropping import cropped
from handful.core.export.objects.finding import NUMBERS, add_finder
from handful.core.export.objects.levels import INT8, add_levels, for_any_tile
from handful.core.export.objects.naming import add_names
from handful.core.export.objects.tracing import add_traced
from handful.core.export.resizing import DOUBLE, reduced
from handful.core.learning.head import Head
from handful.core.learning.objects.look import ObjectLook

_ROWS = MOST_OBJECTS + 1  # with the spare box


def assemble(
    graphs: Sequence[Path],
    spec: ObjectsSpec,
    head: Head,
    look: ObjectLook,
    decoded_side: int,
    strictness: float,
    description: Mapping[str, object],
) -> onnx.ModelProto:
    """`graphs` are the network for tiles, and then any for crops."""
    tiles = partial(_add_network, for_any_tile(onnx.load(graphs[0])), OPSET, "tiles/")
    finder, g = look.finder, Graph("objects/")
    assert finder

    def add_crop(picture: str, each: Graph, box: str) -> str:
        size = each("Cast", each("Shape", picture, end=2), to=FLOAT)
        start, end = (each("Mul", each("Gather", box, at), size) for at in ([1, 0], [3, 2]))
        part = (each("Cast", it, to=DOUBLE) for it in (start, each("Sub", end, start)))
        side = each.constant([spec.crop_networks[0].side] * 2)
        pixels = cropped(each, picture, next(part), next(part), side)
        return _add_network(onnx.load(graphs[1]), OPSET, "crops/", each, pixels)[0]

    def add_picture(each: Graph, picture: str) -> dict[str, Port]:
        picture = reduced(each, picture, decoded_side)
        table, layout = add_levels(each, picture, finder.sides, tiles, spec.depth)
        boxes, scores = add_finder(each, finder, table, layout)
        (chances,) = add_traced(each, lambda _, of: [finder.chances(of)], (), {scores: NUMBERS})
        real = each("Greater", scores, 0.0)
        chances = each("Where", real, chances, -1.0)  # the spare box is never counted
        cells: dict[str, Port] = {table: (INT8, ["patches", spec.depth]), **layout}
        crop = partial(add_crop, picture)
        best, namings, familiarity = add_names(each, look, head, cells, boxes, chances, crop)
        seen = each("GreaterOrEqual", chances, float(strictness))
        known = each("GreaterOrEqual", familiarity, least_familiarity(strictness))
        labels = each("Where", each("And", seen, known), best, -1)
        # A loop's turns give one shape, so all are filled up with rows that are not counted.
        lacking = each("Concat", [0], each("Sub", _ROWS, each("Shape", scores)), axis=0)
        return {
            each("Pad", boxes, each("Gather", lacking, [0, 0, 1, 0])): (FLOAT, [_ROWS, 4]),
            each("Pad", labels, lacking, -1): (INT64, [_ROWS]),
            each("Pad", each("Mul", chances, namings), lacking): (FLOAT, [_ROWS]),
        }

    boxes, labels, confidence = looped(g, ["images"], add_picture)
    places = g("NonZero", g("GreaterOrEqual", labels, 0))
    pictures = g("Gather", places, 0, name="picture")
    rows = g("Add", g("Mul", pictures, _ROWS), g("Gather", places, 1))
    g("Gather", g("Reshape", boxes, [-1, 4]), rows, name="boxes")
    g("Gather", g("Reshape", labels, [-1]), rows, name="labels")
    g("Gather", g("Reshape", confidence, [-1]), rows, name="confidence")
    zeros = g("Expand", 0, g("Concat", g("Shape", labels, end=1), [head.classes + 1], axis=0))
    ones = g("Expand", 1, g("Shape", labels))
    counts = g("ScatterElements", zeros, g("Add", labels, 1), ones, axis=1, reduction="add")
    g("Slice", counts, [1], [head.classes + 1], [1], name="counts")
    outputs: dict[str, Port] = {
        "counts": (INT64, ["N", head.classes]),
        "boxes": (FLOAT, ["objects", 4]),
        "labels": (INT64, ["objects"]),
        "confidence": (FLOAT, ["objects"]),
        "picture": (INT64, ["objects"]),
    }
    model = g.model({"images": (UINT8, ["N", "H", "W", 3])}, outputs)
    onnx.helper.set_model_props(
        model,
        {key: it if isinstance(it, str) else json.dumps(it) for key, it in description.items()},
    )
    return model
