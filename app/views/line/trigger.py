"""Telling when a new part has come to rest before the camera."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

SIDE = 32
CHANGED_LEVELS, CHANGED_SHARE = 16, 0.005  # so many cells differ by so much: more than noise
STILL_LOOKS = 3


def view_of(frame: QImage) -> bytes:
    modes = Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation
    small = frame.scaled(SIDE, SIDE, *modes).convertToFormat(QImage.Format.Format_RGB888)
    return bytes(small.constBits())


def _differ(one: bytes, other: bytes) -> bool:
    first, second = (np.frombuffer(it, np.uint8).astype(np.int16) for it in (one, other))
    by_cell = np.abs(first - second).reshape(-1, 3).max(axis=1)
    return bool((by_cell > CHANGED_LEVELS).mean() > CHANGED_SHARE)


class Trigger:
    """Fires once whenever the view has moved, and has settled on more than the `empty` one.

    Where that is not known, it is the first to settle: a camera begins by finding its exposure.
    """

    def __init__(self, empty: bytes = b"") -> None:
        self.empty = self._resting = empty
        self._still = 0

    @property
    def moving(self) -> bool:
        return self._still < STILL_LOOKS

    def fires(self, view: bytes) -> bool:
        if not self._resting or _differ(view, self._resting):
            self._resting, self._still = view, 0
        else:
            self._still += 1
        if self._still != STILL_LOOKS:
            return False
        self.empty = self.empty or view
        return _differ(view, self.empty)
