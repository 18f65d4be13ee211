"""A region of a picture."""

from collections.abc import Iterable
from typing import NamedTuple

from handful.core.errors import HandfulError


class Box(NamedTuple):
    """Shares of the upright picture's width and height, from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float


WHOLE_PICTURE = Box(0.0, 0.0, 1.0, 1.0)
NO_OBJECT = Box(0, 0, 0, 0)  # stands for the boxes of a picture whose labels say that it has none
UNNAMED = Box(1, 1, 1, 1)  # and for objects that its labels box, but give no one class each
STAND_INS = NO_OBJECT, UNNAMED


def checked(box: tuple[float, float, float, float]) -> Box:
    left, top, right, bottom = map(float, box)
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise HandfulError(
            "A mark is left, top, right and bottom, as shares from 0 to 1, with left less than "
            f"right and top less than bottom. This one is {left:g}, {top:g}, {right:g}, {bottom:g}."
        )
    return Box(left, top, right, bottom)


def within(frame: Box, boxes: Iterable[Box]) -> tuple[Box, ...]:
    """As much of each as lies in `frame`, in shares of that."""
    spans = [(frame.left, frame.right), (frame.top, frame.bottom)] * 2

    def share(edge: float, span: tuple[float, float]) -> float:
        return min(max((edge - span[0]) / (span[1] - span[0]), 0.0), 1.0)

    cut = (Box(*map(share, box, spans)) for box in boxes)
    return tuple(box for box in cut if box.left < box.right and box.top < box.bottom)
