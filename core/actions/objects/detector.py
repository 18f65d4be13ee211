"""A project's way of finding objects at one revision, for the threads that read pictures."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from handful.core.actions.objects.taught import WHOLE, TaughtPicture, taught_pictures
from handful.core.common.detections import Detections
from handful.core.common.overlaps import ious
from handful.core.common.pyramids import Pyramid
from handful.core.learning.head import Head
from handful.core.learning.objects.cells import Cells
from handful.core.learning.objects.finder import Finder
from handful.core.learning.objects.look import Crops, ObjectLook
from handful.core.storage.state import State

SPOKEN_FOR = 0.3  # the IoU from which a box is one that the user has had their say on


@dataclass(frozen=True, eq=False)
class Detector:
    head: Head
    look: ObjectLook
    finder: Finder
    state: State

    @property
    def sides(self) -> tuple[int, ...]:
        return self.finder.sides

    @cached_property
    def stamp(self) -> int:
        """Differs whenever a picture's objects may."""
        said = [
            (it.class_id, it.digest, it.boxes, it.complete, it.rejected)
            for it in self.state.learned
        ]
        return zlib.crc32(repr((list(self.state.places), said)).encode(), self.look.stamp)

    @cached_property
    def taught(self) -> Mapping[bytes, TaughtPicture]:
        return taught_pictures(self.state)

    def __call__(self, digest: bytes, pyramid: Pyramid, crops: Crops) -> Detections:
        cells = Cells.of(list(pyramid.values()))
        boxes, scores = self.finder(cells)
        found = self.look.named(self.head, cells, boxes, self.finder.chances(scores), crops)
        found = _as_taught(found, self.taught[digest]) if digest in self.taught else found
        ids = np.array([row.id for row in self.state.classes], np.int64)
        return replace(found, classes=ids[found.classes], stamp=self.stamp)


def _as_taught(found: Detections, picture: TaughtPicture) -> Detections:
    """The user's own boxes, and then the model's wherever the user has left it open."""
    said = np.vstack([picture.boxes, picture.rejected])
    free = ious(found.boxes, said).max(axis=1, initial=0) < SPOKEN_FOR
    free &= ~picture.complete[found.classes] & (WHOLE not in picture.said.boxes)
    sure = np.ones(len(picture.boxes), np.float32)
    chances, namings, familiarity = (
        np.r_[sure, it[free]] for it in (found.chances, found.namings, found.familiarity)
    )
    boxes, labels = (
        np.r_[picture.boxes, found.boxes[free]],
        np.r_[picture.labels, found.classes[free]],
    )
    return Detections(boxes, labels, chances, namings, familiarity, found.stamp)
