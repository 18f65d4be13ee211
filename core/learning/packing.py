"""A head's records as plain arrays and a layout, to be stored or traced. Nothing is pickled."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from handful.core.learning.base_layers import Base, BaseLayers, for_each_part
from handful.core.learning.close.banks import Bank
from handful.core.learning.close.lens import Lens
from handful.core.learning.close.look import CloseLook
from handful.core.learning.familiarity import Familiarity
from handful.core.learning.head import Head
from handful.core.learning.inspection.inspector import Inspector
from handful.core.learning.inspection.limits import Limits
from handful.core.learning.linear import Linear
from handful.core.learning.objects.finder import Finder
from handful.core.learning.objects.look import ObjectLook
from handful.core.learning.objects.perceptron import Perceptron
from handful.core.learning.out_of_fold import Budget, Fit, OutOfFold
from handful.core.learning.recall import Recall
from handful.core.learning.scorer import EarlyExit, Family, Scorer, Stage
from handful.core.learning.terms.examples import Examples
from handful.core.learning.terms.names import Names
from handful.core.learning.terms.patches import Patches
from handful.core.learning.terms.prototypes import Layers, Prototypes

Arrays = dict[str, NDArray[Any]]
Row = tuple[str, int, bytes | None]  # an array's name, a block's number, and any bytes

BLOCK = 1 << 15  # bytes
_LAYOUT = "layout"
_RECORDS = {
    record.__name__: record
    for record in (
        *(Fit, OutOfFold, Budget, Head, BaseLayers, Linear, Recall, Scorer, Family, Stage),
        *(EarlyExit, Familiarity, Prototypes, Layers, Examples, Names, Patches),
        *(CloseLook, Lens, Bank, Inspector, Limits, ObjectLook, Finder, Perceptron),
    )
}


def taken_apart(value: Any, arrays: Arrays, path: str = "") -> Any:
    """The layout of `value` as JSON can hold it. Its arrays join `arrays`, under their paths."""
    if isinstance(value, np.ndarray):
        arrays[path] = value
        return {"array": path, "type": value.dtype.newbyteorder("<").str, "shape": value.shape}
    if is_dataclass(value):
        parts = {it.name: getattr(value, it.name) for it in fields(value)}
        inner = {name: taken_apart(it, arrays, f"{path}/{name}") for name, it in parts.items()}
        return {"record": type(value).__name__, "fields": inner}
    if isinstance(value, tuple | list):
        return [taken_apart(it, arrays, f"{path}/{at}") for at, it in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def put_together(layout: Any, array: Callable[[Mapping[str, Any]], Any]) -> Any:
    """`array` gives what stands for an array's entry in the layout."""
    if isinstance(layout, list):
        return tuple(put_together(it, array) for it in layout)
    if not isinstance(layout, dict):
        return layout
    if "array" in layout:
        return array(layout)
    inner = {name: put_together(it, array) for name, it in layout["fields"].items()}
    return _RECORDS[layout["record"]](**inner)


def pack_fit(fit: Fit) -> bytes:
    return save({name: _bytes_of(array) for name, array in _arrays(fit).items()})


def unpack_fit(data: bytes, base: Base, classes: int) -> Fit:
    return _fit({name: array.data for name, array in load(data).items()}, base, classes)


def size_of(fit: Fit) -> int:
    return sum(array.nbytes for array in _arrays(fit).values())


def rows_of_fit(fit: Fit, old: Fit | None = None) -> Iterator[Row]:
    """Every array in blocks: all of them, or those that differ from an `old` fit's."""
    before, after = _arrays(old) if old else {}, _arrays(fit)
    for name in before.keys() | after.keys():
        if (was := before.get(name)) is not (now := after.get(name)):
            one, other = (b"" if it is None else _bytes_of(it).data for it in (was, now))
            for number, start in enumerate(range(0, max(len(one), len(other)), BLOCK)):
                block = bytes(other[start : start + BLOCK])
                if block != bytes(one[start : start + BLOCK]):
                    yield name, number, block or None


def fit_of_rows(rows: Mapping[str, Sequence[bytes]], base: Base, classes: int) -> Fit:
    return _fit({name: b"".join(blocks) for name, blocks in rows.items()}, base, classes)


def _arrays(fit: Fit) -> Arrays:
    """The base layers never change, so are stored once, by themselves."""
    arrays: Arrays = {}
    layout = taken_apart(replace(fit, head=replace(fit.head, base=())), arrays)
    return arrays | {_LAYOUT: np.frombuffer(json.dumps(layout).encode(), np.uint8)}


def _bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def _fit(data: Mapping[str, bytes | memoryview], base: Base, classes: int) -> Fit:
    def array(entry: Mapping[str, Any]) -> NDArray[Any]:
        return np.frombuffer(data.get(entry["array"], b""), entry["type"]).reshape(entry["shape"])

    fit = put_together(json.loads(bytes(data[_LAYOUT])), array)
    if not isinstance(fit, Fit) or fit.head.classes != classes:
        raise ValueError("The head is of other classes.")
    return replace(fit, head=replace(fit.head, base=for_each_part(base, len(fit.head.widths))))


# The first part's base layers have bare names, and each further part's have its number before them.
_NUMBERS = {"images": "images", "likeness": "likeness", "sharpness": "inverse_temperature"}
_LAYERS, _FACTORS = ("transform", "projection"), ("dense", "down", "up")


def pack_base(base: Base) -> bytes:
    values: dict[str, Any] = {}
    for at, layers in zip(_prefixes(), base, strict=False):
        values |= {at + key: getattr(layers, name) for key, name in _NUMBERS.items()}
        values[f"{at}centre"] = layers.centre
        for name in _LAYERS:
            values |= {f"{at}{name}.{it}": getattr(getattr(layers, name), it) for it in _FACTORS}
    return save({key: np.array(it, order="C") for key, it in values.items() if it is not None})


def unpack_base(data: bytes) -> Base:
    arrays = load(data)

    def layer(name: str) -> Linear:
        return Linear(*(arrays.get(f"{name}.{factor}") for factor in _FACTORS))

    return tuple(
        BaseLayers(
            arrays.get(f"{at}centre"),
            layer(f"{at}transform"),
            layer(f"{at}projection"),
            **{name: arrays[at + key].item() for key, name in _NUMBERS.items()},
        )
        for at in takewhile(lambda at: f"{at}images" in arrays, _prefixes())
    )


def _prefixes() -> Iterator[str]:
    return (f"{part}." if part else "" for part in count())
