"""The head, its foundation and its scorecard as safetensors bytes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from handful.core.common.arrays import Floats
from handful.core.learning.head import Head
from handful.core.learning.linear import Linear
from handful.core.learning.method import Method
from handful.core.learning.scorecard import Scorecard
from handful.core.learning.spaces import Foundation, SessionLayers

Arrays = Mapping[str, NDArray[Any]]

_FACTORS = ("dense", "down", "up")
_FOUNDATION_NUMBERS = ("images", "trials", "likeness", "sharpness")
_HEAD_ARRAYS = ("means", "lifts", "floors", "typicals")


def _pack(values: Mapping[str, Any]) -> bytes:
    return save(
        {key: np.array(value, order="C") for key, value in values.items() if value is not None}
    )


def _factors(name: str, layer: Linear) -> dict[str, Floats | None]:
    return {f"{name}.{factor}": getattr(layer, factor) for factor in _FACTORS}


def _layer(name: str, arrays: Arrays) -> Linear:
    return Linear(*(arrays.get(f"{name}.{factor}") for factor in _FACTORS))


def pack_foundation(foundation: Foundation) -> bytes:
    return _pack(
        {name: getattr(foundation, name) for name in ("centre", *_FOUNDATION_NUMBERS)}
        | _factors("transform", foundation.transform)
        | _factors("projection", foundation.projection)
    )


def unpack_foundation(data: bytes) -> Foundation:
    arrays = load(data)
    return Foundation(
        centre=arrays.get("centre"),
        transform=_layer("transform", arrays),
        projection=_layer("projection", arrays),
        **{name: arrays[name].item() for name in _FOUNDATION_NUMBERS},
    )


def pack_fit(head: Head | None, scorecard: Scorecard) -> dict[str, bytes | None]:
    """The project's two arrays that every change to its classes replaces."""
    if head is None:
        return {"head": None, "scorecard": None}
    return {"head": _pack_head(head), "scorecard": _pack(vars(scorecard))}


def _pack_head(head: Head) -> bytes:
    return _pack(
        {name: getattr(head, name) for name in ("sharpness", *_HEAD_ARRAYS)}
        | _factors("whitening", head.layers.whitening)
        | _factors("projection", head.layers.projection)
    )


def unpack_head(data: bytes, method: Method, foundation: Foundation, classes: int) -> Head:
    arrays = load(data)
    if any(len(arrays[name]) != classes for name in _HEAD_ARRAYS):
        raise ValueError("The head is of other classes.")
    return Head(
        foundation=foundation,
        layers=SessionLayers(method, _layer("whitening", arrays), _layer("projection", arrays)),
        sharpness=arrays["sharpness"].item(),
        **{name: arrays[name] for name in _HEAD_ARRAYS},
    )


def unpack_scorecard(data: bytes, classes: int) -> Scorecard:
    scorecard = Scorecard(**load(data))
    if scorecard.tallies.shape != (classes, 3):
        raise ValueError("The scorecard is of other classes.")
    return scorecard
