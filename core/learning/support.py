"""The support set: everything that a head is fitted from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, blocks
from handful.core.learning.metrics import scene_weights
from handful.core.learning.whitening import class_sums


def _none() -> Ints:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Support:
    """K classes in order of arrival. Each has base examples, shots or a name."""

    sessions: Ints  # [K]: 0 for the base's classes, and less for those of the base's own base
    # The examples that the base transform learned from count only through their class means.
    base_means: Floats  # [K, D]
    base_counts: Ints  # [K]
    shots: Floats  # [N, D]
    labels: Ints  # [N]
    background: Floats  # [B, D]: pictures of nothing, which show how close unrelated ones come
    # [N]: shots of one number are left out together, and count as one. By default all differ.
    scenes: Ints = field(default_factory=_none)
    # [N]: chosen by the model's doubt, so learned from but never scored. By default none is.
    picked: Bools = field(default_factory=lambda: np.zeros(0, np.bool_))
    widths: tuple[int, ...] = ()  # of the parts that lie side by side in D. By default it is one
    text_part: int | None = None  # the part that lies in the same space as the names
    # [K, T]: each class's name as a unit vector, or zeros
    names: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    catch_all: Bools = field(default_factory=lambda: np.zeros(0, np.bool_))  # [K]: "other", "no …"

    def __post_init__(self) -> None:
        defaults = {
            "scenes": np.arange(len(self.labels)),
            "picked": np.zeros(len(self.labels), np.bool_),
            "widths": (self.shots.shape[1],),
            "names": np.zeros((self.classes, 0), np.float32),
            "catch_all": np.zeros(self.classes, np.bool_),
        }
        for name, default in defaults.items():
            if not any(np.shape(getattr(self, name))):
                object.__setattr__(self, name, default)

    @property
    def classes(self) -> int:
        return len(self.sessions)

    @cached_property
    def scene_rows(self) -> Ints:
        """[N]: each shot's row of `scene_means`."""
        return np.unique(self.scenes * self.classes + self.labels, return_inverse=True)[1]

    @cached_property
    def scene_firsts(self) -> Ints:
        """[S]: each scene's first shot."""
        return np.unique(self.scene_rows, return_index=True)[1]

    @cached_property
    def scene_labels(self) -> Ints:
        return self.labels[self.scene_firsts]

    @cached_property
    def scene_means(self) -> Floats:
        """[S, D]: a class's shots of one scene count as their mean."""
        if np.array_equal(self.scene_firsts, np.arange(len(self.labels))):
            return self.shots
        return class_sums(self.shots, self.scene_rows, len(self.scene_labels), self.weights)[0]

    @cached_property
    def weights(self) -> Floats:
        return scene_weights(self.labels, self.scenes)

    @cached_property
    def counts(self) -> Ints:
        """[K]: how many independent pictures each class has."""
        return self.base_counts + np.bincount(self.scene_labels, minlength=self.classes)

    @cached_property
    def means(self) -> Floats:
        """[K, D], and zeros for a class with no picture."""
        sums, _ = class_sums(self.scene_means, self.scene_labels, self.classes)
        sums += self.base_means * self.base_counts[:, None].astype(np.float32)
        return np.divide(sums, np.maximum(self.counts, 1)[:, None], dtype=np.float32)

    @property
    def scored(self) -> Ints:
        """The shots that can be left out for a fair test."""
        return np.flatnonzero(~self.picked & (self.counts[self.labels] > 1))

    @property
    def older(self) -> Bools:
        """[K]: the base's classes, if others have come since."""
        return self.sessions < min(self.sessions.max(initial=0), 1)

    def residuals(self) -> tuple[Floats, float]:
        """Rows whose products sum to the scatter within classes, and its degrees of freedom."""
        sizes = (self.base_counts + np.bincount(self.labels, minlength=self.classes))[self.labels]
        rows = np.flatnonzero(sizes > 1)
        residuals = self.shots[rows]
        for some in blocks(*residuals.shape):
            residuals[some] -= self.means[self.labels[rows[some]]]
        residuals *= np.sqrt(self.weights[rows, None])
        return residuals, float(self.weights @ (1 - 1 / sizes))

    def only(self, classes: Bools) -> "Support":
        """Those classes, numbered afresh."""
        if classes.all():
            return self
        by_class = ("sessions", "base_means", "base_counts", "names", "catch_all")
        own = classes[self.labels]
        return replace(
            self,
            labels=places_among(classes)[self.labels[own]],
            **{name: getattr(self, name)[classes] for name in by_class},
            **{name: getattr(self, name)[own] for name in ("shots", "scenes", "picked")},
        )


def places_among(classes: Bools) -> Ints:
    """[K + 1]: where each lies among the chosen `classes`. The rest, and the label -1, get -1."""
    return np.r_[np.where(classes, np.cumsum(classes) - 1, -1), -1]
