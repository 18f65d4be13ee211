"""Everything that a head is fitted from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.learning.metrics import scene_weights
from handful.core.learning.spaces import Foundation
from handful.core.learning.whitening import class_sums


@dataclass(frozen=True, eq=False)
class Knowledge:
    """K classes in order of arrival. Each has founders, shots or a name."""

    sessions: Ints  # [K]
    # The images that the foundation learned from count only through their class means.
    founder_means: Floats  # [K, D]
    founders: Ints  # [K]
    shots: Floats  # [N, D]
    labels: Ints  # [N]
    background: Floats  # [B, D]: pictures of nothing, which show how close unrelated ones come
    # [N]: shots of one number are left out together, and count as one. By default all differ.
    scenes: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    # [N]: chosen by the model's doubt, so learned from but never a trial. By default none is.
    picked: Bools = field(default_factory=lambda: np.zeros(0, np.bool_))
    widths: tuple[int, ...] = ()  # of the parts that lie side by side in D. By default it is one
    worded: int | None = None  # the part that lies in the same space as the names
    # [K, T]: each class's name as a unit vector, or zeros
    names: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))

    def __post_init__(self) -> None:
        defaults = {
            "scenes": np.arange(len(self.labels)),
            "picked": np.zeros(len(self.labels), np.bool_),
            "widths": (self.shots.shape[1],),
            "names": np.zeros((self.classes, 0), np.float32),
        }
        for name, default in defaults.items():
            if not len(getattr(self, name)):
                object.__setattr__(self, name, default)

    @property
    def classes(self) -> int:
        return len(self.sessions)

    @cached_property
    def weights(self) -> Floats:
        """[N]: a class's shots of one scene share a weight of 1."""
        return scene_weights(self.labels, self.scenes)

    @cached_property
    def counts(self) -> Ints:
        """[K]: how many independent pictures each class has."""
        scenes = np.bincount(self.labels, self.weights, self.classes)
        return self.founders + scenes.round().astype(np.int64)

    @cached_property
    def means(self) -> Floats:
        """[K, D], and zeros for a class with no picture."""
        sums, _ = class_sums(self.shots, self.labels, self.classes, self.weights)
        sums += self.founder_means * self.founders[:, None].astype(np.float32)
        return np.divide(sums, np.maximum(self.counts, 1)[:, None], dtype=np.float32)

    def pictured(self) -> "Knowledge":
        """The classes that have pictures, numbered afresh."""
        kept = self.counts > 0
        return replace(self._of_classes(kept), labels=(np.cumsum(kept) - 1)[self.labels])

    def through(self, foundation: Foundation) -> list["Knowledge"]:
        """Each part by itself, after its footing's transform."""
        moved = (foundation(vectors, self.widths) for vectors in (self.founder_means, self.shots))
        return [
            replace(self, founder_means=means, shots=shots, widths=(shots.shape[1],), worded=None)
            for means, shots in zip(*moved, strict=True)
        ]

    def keeping(self, shots: Bools) -> "Knowledge":
        columns = ("shots", "labels", "scenes", "picked")
        return replace(self, **{name: getattr(self, name)[shots] for name in columns})

    def until(self, session: int) -> "Knowledge":
        """The classes that had arrived by the end of `session`."""
        seen = self.sessions <= session
        return self.keeping(seen[self.labels])._of_classes(seen)

    def _of_classes(self, kept: Bools) -> "Knowledge":
        columns = ("sessions", "founder_means", "founders", "names")
        return replace(self, **{name: getattr(self, name)[kept] for name in columns})
