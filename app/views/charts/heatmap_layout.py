"""Where a heatmap's cells and names go, in a given room."""

from typing import NamedTuple

PITCH = 14  # pixels of a row that is named, if the map must scroll
LEAST_PITCH = 11  # if that spares the scrolling
LARGEST_CELL = 84
GAP = 6  # between the cells and their names
COLUMN_NAMES_SHARE = 0.35  # of the height, in a map that scrolls


class Grid(NamedTuple):
    cell: float  # the side of one, in pixels
    rows: int  # in sight
    columns: int
    left: int = 0  # pixels for the rows' names; 0 if they are too thin to be named
    below: int = 0
    numbered: bool = False  # for lack of room, each column has only the number of its row


def arrange(width: int, height: int, count: int, names: int, digits: int, whole: bool) -> Grid:
    """Square cells. `names` and `digits` are the widths of the longest name and number.

    Each row in sight is named. If they don't all fit, the map scrolls, unless it must be `whole`.
    """

    def with_names(numbered: bool, pitch: int = 0) -> Grid:
        left = names + GAP + (digits + GAP) * numbered
        below = (digits if numbered else names) + GAP
        across, down = width - left, height - below
        cell = pitch or min(across // count, down // count, LARGEST_CELL)
        rows, columns = (max(1, min(count, room // max(cell, 1))) for room in (down, across))
        return Grid(cell, rows, columns, left, below, numbered)

    named, numbered = with_names(False), with_names(True)
    if named.cell >= max(LEAST_PITCH, min(0.7 * numbered.cell, 2 * PITCH)):
        return named
    if numbered.cell >= LEAST_PITCH:
        return numbered
    if whole:
        return Grid(max(min(width, height), 1) / count, count, count)
    return with_names(names > COLUMN_NAMES_SHARE * height, PITCH)
