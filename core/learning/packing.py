"""The head and its foundation as safetensors bytes.

The first part's arrays have bare names, and each further part's have its number before them.
"""

from collections.abc import Mapping
from dataclasses import fields
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from handful.core.common.arrays import Floats
from handful.core.learning.collapse import Collapse
from handful.core.learning.glance import Glance
from handful.core.learning.head import Head
from handful.core.learning.linear import Linear
from handful.core.learning.method import Method
from handful.core.learning.naming import Names
from handful.core.learning.scoring import Scorer
from handful.core.learning.spaces import Chain, Footing, Foundation, SessionLayers

Arrays = Mapping[str, NDArray[Any]]

_FACTORS = ("dense", "down", "up")
_FOOTING_NUMBERS = ("images", "trials", "likeness", "sharpness")
_SCORER_ARRAYS = ("pictured", "lifts", "weights", "floors", "typicals", "reaches")
_GLANCE_VALUES = ("part", "wariness", "bars")


def _pack(values: Mapping[str, Any]) -> bytes:
    return save(
        {key: np.array(value, order="C") for key, value in values.items() if value is not None}
    )


def _prefix(part: int) -> str:
    return f"{part}." if part else ""


def _factors(name: str, layer: Linear) -> dict[str, Floats | None]:
    return {f"{name}.{factor}": getattr(layer, factor) for factor in _FACTORS}


def _layer(name: str, arrays: Arrays) -> Linear:
    return Linear(*(arrays.get(f"{name}.{factor}") for factor in _FACTORS))


def pack_foundation(foundation: Foundation) -> bytes:
    values: dict[str, Any] = {}
    for part, footing in enumerate(foundation.footings):
        at = _prefix(part)
        values |= {at + name: getattr(footing, name) for name in ("centre", *_FOOTING_NUMBERS)}
        values |= _factors(f"{at}transform", footing.transform)
        values |= _factors(f"{at}projection", footing.projection)
    return _pack(values)


def unpack_foundation(data: bytes) -> Foundation:
    arrays = load(data)
    footings = (
        Footing(
            centre=arrays.get(f"{at}centre"),
            transform=_layer(f"{at}transform", arrays),
            projection=_layer(f"{at}projection", arrays),
            **{name: arrays[at + name].item() for name in _FOOTING_NUMBERS},
        )
        for at in takewhile(lambda at: f"{at}images" in arrays, map(_prefix, count()))
    )
    return Foundation(tuple(footings))


def pack_head(head: Head) -> bytes:
    values: dict[str, Any] = {"means": head.chain.means, "widths": head.chain.widths}
    values |= _scorer_values("", head.scorer)
    if head.glance:
        values |= _scorer_values("glance.", head.glance.scorer)
        values |= {f"glance.{name}": getattr(head.glance, name) for name in _GLANCE_VALUES}
    values |= {"names.start": head.names.start, "names.vectors": head.names.vectors}
    if head.collapse:
        values |= {f"collapse.{name}": value for name, value in vars(head.collapse).items()}
    for part, layers in enumerate(head.chain.layers):
        at = _prefix(part)
        values[f"{at}centre"] = layers.centre
        values |= _factors(f"{at}whitening", layers.whitening)
        values |= _factors(f"{at}projection", layers.projection)
    return _pack(values)


def unpack_head(data: bytes, method: Method, foundation: Foundation, classes: int) -> Head:
    arrays = load(data)
    if "sharpness" in arrays:
        arrays |= _in_format_2(arrays)
    scorer, glance = _scorer("", arrays, method), None
    if len(scorer.pictured) != classes or len(arrays["means"]) != scorer.pictured.sum():
        raise ValueError("The head is of other classes.")
    widths = tuple(arrays["widths"].tolist())
    layers = tuple(
        SessionLayers(
            method,
            _layer(f"{at}whitening", arrays),
            _layer(f"{at}projection", arrays),
            arrays.get(f"{at}centre"),
        )
        for at in map(_prefix, range(len(widths)))
    )
    collapse, names = None, Names.none(~scorer.pictured)
    if "collapse.units" in arrays:
        collapse = Collapse(*(arrays[f"collapse.{field.name}"] for field in fields(Collapse)))
    if "names.start" in arrays:
        vectors = arrays["names.vectors"]
        names = Names(arrays["names.start"].item(), vectors, names.blank & ~vectors.any(axis=1))
    if "glance.part" in arrays:
        part, wariness, bars = (arrays[f"glance.{name}"] for name in _GLANCE_VALUES)
        glance = Glance(part.item(), _scorer("glance.", arrays, method), wariness, bars)
    chain = Chain(foundation, widths, layers, arrays["means"])
    return Head(chain, collapse, names, scorer, glance=glance)


def _scorer_values(at: str, scorer: Scorer) -> dict[str, Any]:
    return {at + name: getattr(scorer, name) for name in ("name_say", *_SCORER_ARRAYS)}


def _scorer(at: str, arrays: Arrays, method: Method) -> Scorer:
    return Scorer(
        name_say=arrays[f"{at}name_say"].item(),
        rules_out=bool(method.norm_correction),
        **{name: arrays[at + name] for name in _SCORER_ARRAYS},
    )


def _in_format_2(arrays: Arrays) -> Arrays:
    """A head of format 1 has one part, and pictures of every class."""
    classes, width = arrays["means"].shape
    return {
        "widths": np.array([width]),
        "pictured": np.ones(classes, np.bool_),
        "lifts": arrays["lifts"][None],
        "reaches": np.zeros(classes, np.float32),
        "name_say": np.zeros(()),
        "weights": np.array([arrays["sharpness"].item(), 0, 0], np.float32),
    }
