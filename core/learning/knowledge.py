"""Everything that a head is fitted from."""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.learning.spaces import Foundation
from handful.core.learning.whitening import class_sums


@dataclass(frozen=True, eq=False)
class Knowledge:
    """K classes in order of arrival. Each has at least one image, among `founders` or the shots."""

    sessions: Ints  # [K]
    # The images that the foundation learned from count only through their class means.
    founder_means: Floats  # [K, D]
    founders: Ints  # [K]
    shots: Floats  # [N, D]
    labels: Ints  # [N]
    background: Floats  # [B, D]: pictures of nothing, which show how close unrelated ones come

    @property
    def classes(self) -> int:
        return len(self.sessions)

    @property
    def counts(self) -> Ints:
        return self.founders + np.bincount(self.labels, minlength=self.classes)

    def means(self) -> Floats:
        sums, _ = class_sums(self.shots, self.labels, self.classes)
        sums += self.founder_means * self.founders[:, None].astype(np.float32)
        return np.divide(sums, self.counts[:, None], dtype=np.float32)

    def through(self, foundation: Foundation) -> "Knowledge":
        return replace(
            self, founder_means=foundation(self.founder_means), shots=foundation(self.shots)
        )

    def keeping(self, shots: Bools) -> "Knowledge":
        return replace(self, shots=self.shots[shots], labels=self.labels[shots])

    def until(self, session: int) -> "Knowledge":
        """The classes that had arrived by the end of `session`."""
        seen = int((self.sessions <= session).sum())
        return replace(
            self.keeping(self.labels < seen),
            sessions=self.sessions[:seen],
            founder_means=self.founder_means[:seen],
            founders=self.founders[:seen],
        )
