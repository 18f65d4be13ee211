"""A project's rows as pictures with boxes. A row is one class's boxes in one picture."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.boxes import Box
from handful.core.storage.state import ImageRow, State

WHOLE = Box(0.0, 0.0, 1.0, 1.0)


class Said(NamedTuple):
    """All that the finder takes from a picture's rows."""

    boxes: frozenset[Box]
    rejected: frozenset[Box]
    complete: bool


@dataclass(frozen=True, eq=False)
class TaughtPicture:
    rows: tuple[ImageRow, ...]
    boxes: Floats  # [B, 4]
    labels: Ints  # places among the classes
    rejected: Floats
    complete: Bools  # [K]

    @property
    def digest(self) -> bytes:
        return self.rows[0].digest

    @property
    def said(self) -> Said:
        boxes = (frozenset(map(Box._make, it.tolist())) for it in (self.boxes, self.rejected))
        return Said(next(boxes), next(boxes), bool(self.complete.any()))


def boxes_of(row: ImageRow) -> tuple[Box, ...]:
    """A picture that came with no word on its objects shows one thing, which fills it."""
    return row.boxes if row.boxes or row.complete or row.rejected else (WHOLE,)


def taught_pictures(state: State) -> dict[bytes, TaughtPicture]:
    """A complete picture is so for the classes of its session. Nobody looked for the others."""
    rows: dict[bytes, list[ImageRow]] = defaultdict(list)
    taught_in = defaultdict[int, Bools](lambda: np.zeros(len(state.classes), np.bool_))
    for row in state.learned:
        rows[row.digest].append(row)
        taught_in[row.session][state.places[row.class_id]] = True

    def picture(own: list[ImageRow]) -> TaughtPicture:
        complete = np.zeros(len(state.classes), np.bool_)
        for row in own:
            complete |= taught_in[row.session] & row.complete
        return TaughtPicture(
            tuple(own),
            as_array([box for row in own for box in boxes_of(row)]),
            np.array([state.places[row.class_id] for row in own for _ in boxes_of(row)], np.int64),
            as_array([box for row in own for box in row.rejected]),
            complete,
        )

    return {digest: picture(own) for digest, own in rows.items()}


def as_array(boxes: "list[Box] | tuple[Box, ...]") -> Floats:
    return np.array(boxes, np.float32).reshape(-1, 4)
