"""What a camera that stands still saw in one frame."""

import math
import struct
from typing import NamedTuple

from handful.core.common.boxes import Box

LAYOUT = [("box", "<f4", 4), ("strength", "<f4"), ("animals", "<i4")]  # as packed, for NumPy
_PACKED = struct.Struct("<5fi")


class Sighting(NamedTuple):
    box: Box | None  # around the animal, if one stands out
    strength: float  # of the evidence for one; 1 is the least that keeps a frame
    animals: int  # none in an empty frame

    @property
    def empty(self) -> bool:
        return not self.animals

    def packed(self) -> bytes:
        return _PACKED.pack(*(self.box or [math.nan] * 4), self.strength, self.animals)

    @classmethod
    def unpacked(cls, data: bytes) -> "Sighting":
        *sides, strength, animals = _PACKED.unpack(data)
        return cls(None if math.isnan(sides[0]) else Box(*sides), strength, animals)


UNSIGHTED = Sighting(None, 0, -1).packed()  # for a picture that is no trap's
