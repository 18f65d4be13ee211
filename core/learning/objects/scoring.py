"""How well objects were found: average precision, as PASCAL VOC defines it from 2010 on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.detections import Detections
from handful.core.common.overlaps import hits


class Tested(NamedTuple):
    """A picture whose objects are known. Classes are numbered alike throughout."""

    found: Detections
    boxes: Floats
    labels: Ints


def matches(pictures: Sequence[Tested], label: int) -> tuple[Bools, Floats]:
    """For every answer of one class, whether it is right, and its confidence; the surest first."""
    right, sure = [np.zeros(0, np.bool_)], [np.zeros(0, np.float32)]
    for found, boxes, labels in pictures:
        rows = np.flatnonzero(found.classes == label)
        rows = rows[np.argsort(-found.confidence[rows], kind="stable")]
        right.append(hits(found.boxes[rows], boxes[labels == label]))
        sure.append(found.confidence[rows])
    order = np.argsort(-np.concatenate(sure), kind="stable")
    return np.concatenate(right)[order], np.concatenate(sure)[order]


def average_precision(pictures: Sequence[Tested], label: int) -> float | None:
    """None if no picture shows the class."""
    if not (count := sum(int((one.labels == label).sum()) for one in pictures)):
        return None
    right = matches(pictures, label)[0]
    precisions = np.cumsum(right) / np.arange(1, len(right) + 1)
    return float(np.maximum.accumulate(precisions[::-1])[::-1] @ right / count)


def counted_right(picture: Tested, label: int, strictness: float) -> tuple[int, int]:
    """How many boxes of the class are counted, and how many of those are on such an object."""
    found = picture.found
    rows = np.flatnonzero(found.counted(strictness) & (found.classes == label))
    return len(rows), int(hits(found.boxes[rows], picture.boxes[picture.labels == label]).sum())
