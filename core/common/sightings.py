"""What a camera that stands still saw in one frame."""

from typing import NamedTuple

from handful.core.common.boxes import Box


class Sighting(NamedTuple):
    box: Box | None  # around the animal, if one stands out
    strength: float  # of the evidence for one; 1 is the least that keeps a frame
    animals: int  # none in an empty frame
    given: bool = False  # by a detector's file or by the user, so not to be worked out again

    @property
    def empty(self) -> bool:
        return not self.animals
