"""A label or a mark for one picture, whichever kind of file it came from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from handful.core.common.boxes import Box
from handful.core.errors import HandfulError
from handful.core.images.labels.pixels import upright_size
from handful.core.images.sources import Source

Size = tuple[float, float]
SHARES = (1.0, 1.0)
ROUNDING = 0.02  # how far a share may stray past an edge


@dataclass(frozen=True)
class Row:
    where: str  # for messages: "Line 3 of labels.csv"
    path: str  # as written
    label: str = ""
    box: Box | None = None
    size: Size | None = SHARES  # of the picture, in the box's units; None is its own pixels
    split: str = ""
    copy: str = ""  # where Handful's own export says that it copied the file
    fault: str = ""  # why its box can't be used, as a sentence; it has none then
    crowd: bool = False  # its box holds many things


@dataclass(frozen=True, eq=False)
class Table:
    source: Source
    rows: tuple[Row, ...]
    has_labels: bool = True
    has_boxes: bool = True
    exported: bool = False  # by a labelling tool, where a picture may have any number of classes
    holds_answers: bool = False  # Handful's own export, whose labels may be only the model's
    holds_counts: bool = False  # such an export, from a project that finds objects
    of_sites: bool = False  # its pictures' folders are cameras, and no classes
    columns: tuple[str, ...] = ()  # that could hold the labels, the one in use first
    rivalled: bool = False  # another of them is as likely
    guessed: bool = False  # no title says that it holds labels at all
    found: Mapping[str, Source] = field(default_factory=dict)  # what each written path means

    @property
    def paths(self) -> list[str]:
        return [*dict.fromkeys(row.path for row in self.rows if row.path)]

    def located(self, found: Mapping[str, Source]) -> "Table":
        """With its pictures, and so with every box in shares."""
        size_of, rows = cache(upright_size), []
        for row in self.rows:
            if row.box and row.path in found:
                size = row.size or size_of(found[row.path])
                row = self._in_shares(row, row.box, size) if size else replace(row, box=None)
            rows.append(row)
        return replace(self, rows=tuple(rows), found=found)

    def _in_shares(self, row: Row, box: Box, size: Size) -> Row:
        """Tools let a box run over the edge, and a point or a slip of the mouse has no area."""
        shares = [side / whole for side, whole in zip(box, size * 2, strict=True)]
        inside = Box(*(min(max(share, 0.0), 1.0) for share in shares))
        if not self.exported and not all(-ROUNDING <= share <= 1 + ROUNDING for share in shares):
            fault = (
                f"{row.where} has a mark outside its picture. Give shares from 0 to 1, or pixels "
                "of the picture at the size that it has now."
            )
        elif inside.left < inside.right and inside.top < inside.bottom:
            return replace(row, box=inside, size=SHARES)
        else:
            fault = f"{row.where} has a mark with no area within its picture."
        return replace(row, box=None, fault=fault)

    def refuse_faults(self) -> None:
        """Where marks only help, a tool's bad one is passed over, and a typed one is an error."""
        if not self.exported and (fault := next((it.fault for it in self.rows if it.fault), "")):
            raise HandfulError(fault)

    def matches(self) -> Iterator[tuple[Row, Source]]:
        return ((row, self.found[row.path]) for row in self.rows if row.path in self.found)


def around(numbers: Sequence[float]) -> Box:
    """The box of points that are given as x, y, x, y and so on."""
    across, down = numbers[::2], numbers[1::2]
    return Box(min(across), min(down), max(across), max(down))


def from_corner(left: float, top: float, width: float, height: float) -> Box:
    return around((left, top, left + width, top + height))
