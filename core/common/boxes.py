"""A region of a picture."""

from typing import NamedTuple


class Box(NamedTuple):
    """Shares of the upright picture's width and height, from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float
