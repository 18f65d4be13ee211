"""Boxes as arrays [N, 4] of left, top, right and bottom, and how they overlap."""

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints

SAME_OBJECT = 0.5  # the IoU from which an answer's box counts as the true one


def ious(first: Floats, second: Floats) -> Floats:
    """[N, M]: intersection over union."""
    (left, top, right, bottom), other = first.T[:, :, None], second.T
    across = (np.minimum(right, other[2]) - np.maximum(left, other[0])).clip(0)
    shared = across * (np.minimum(bottom, other[3]) - np.maximum(top, other[1])).clip(0)
    areas = (right - left) * (bottom - top) + (other[2] - other[0]) * (other[3] - other[1])
    return shared / np.maximum(areas - shared, 1e-12)


def suppressed(boxes: Floats, scores: Floats, overlap: float, most: int) -> Ints:
    """Non-maximum suppression: the best boxes in order, less any that overlaps a better one."""
    left, kept = np.argsort(-scores, kind="stable"), list[int]()
    while len(left) and len(kept) < most:
        block, left = left[:256], left[256:]
        clashes, alive = ious(boxes[block], boxes[block]) > overlap, np.ones(len(block), np.bool_)
        for at in range(len(block)):
            if alive[at]:
                alive[at + 1 :] &= ~clashes[at, at + 1 :]
        kept += block[alive].tolist()
        left = left[ious(boxes[block[alive]], boxes[left]).max(axis=0) <= overlap]
    return np.array(kept[:most], np.int64)


def hits(answers: Floats, truth: Floats) -> Bools:
    """Which `answers`, the surest first, find a true box that no surer one has."""
    overlaps, found = ious(answers, truth), np.zeros(len(answers), np.bool_)
    for at in np.flatnonzero(overlaps.max(axis=1, initial=0) >= SAME_OBJECT).tolist():
        if overlaps[at, nearest := overlaps[at].argmax()] >= SAME_OBJECT:
            found[at], overlaps[:, nearest] = True, 0
    return found
