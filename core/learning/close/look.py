"""What a close look adds to a head: the lens, and how its glimpses become parts and boxes."""

from dataclasses import dataclass

from handful.core.common.arrays import Bools, Floats, Ints, dot, unit
from handful.core.learning.close.lens import Glimpses, Lens


@dataclass(frozen=True, eq=False)
class CloseLook:
    lens: Lens
    centre: Floats  # [D]
    whitening: Floats  # [D, D]
    strength: tuple[float, float]  # the shots' mean and deviation
    marked: Bools  # [K]
    frame: tuple[float, float, float, float]  # the box of a picture that its sheet shows
    strength_weight: float = 0.6  # against a pool of length 1

    def split(self, glimpses: Floats) -> Glimpses:
        return Glimpses.of(glimpses, self.centre.shape[0])

    def pooled(self, glimpses: Floats) -> Floats:
        """[N, W + 2 (D + 1)]. The strength tells a defect from the rarest patch of a good part."""
        xp, seen = glimpses.__array_namespace__(), self.split(glimpses)
        mean, deviation = self.strength
        strength = self.strength_weight * xp.tanh((seen.strength - mean) / deviation)
        rare, subject = (unit(dot(one - self.centre, self.whitening)) for one in seen[1:3])
        return xp.concat([seen.whole, rare, strength, subject, strength], axis=1)

    def differs(self, best: Ints, known: Bools) -> Bools:
        """Whose box goes on what is odd: marks would only find what is like them."""
        return ~known & ~best.__array_namespace__().take(self.marked, best, axis=0)

    def boxes(self, glimpses: Floats, best: Ints, known: Bools) -> Floats:
        xp, seen = glimpses.__array_namespace__(), self.split(glimpses)
        boxes = xp.where(self.differs(best, known)[:, None], seen.odd_box, seen.subject_box)
        return self.in_picture(boxes)

    def in_picture(self, boxes: Floats) -> Floats:
        """From shares of the sheet."""
        xp, (left, top, right, bottom) = boxes.__array_namespace__(), self.frame
        size = xp.asarray([right - left, bottom - top] * 2, dtype=xp.float32)
        return boxes * size + xp.asarray([left, top] * 2, dtype=xp.float32)

    def outdated(self, glimpses: Floats) -> Bools:
        """Which were taken through a lens that would look elsewhere."""
        return (self.split(glimpses).stamp != self.lens.stamp).any(axis=1)
