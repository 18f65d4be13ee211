"""The cosine to each class's mean, after the session's whitening and EPRC's projection."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from handful.core.common.arrays import TINY, Floats, Ints, dot, unit
from handful.core.jobs import Job
from handful.core.learning.features import LeftOut
from handful.core.learning.likeness import expected_cosine
from handful.core.learning.linear import Linear
from handful.core.learning.method import Method
from handful.core.learning.projection import fine_tune, project, tuned_offset
from handful.core.learning.whitening import session_whitening

MOST_CORRECTION = 2.0  # past this, a class of one loose shot takes images from every other
BASE_WEIGHT = 0.3  # of a base example against a shot, in the whitening
MOST_IMAGES_PER_DIMENSION = 2  # so that even a huge base can adapt to another domain


@dataclass(frozen=True, eq=False)
class Layers:
    """What follows one part's base transform, and is fitted again at every session."""

    whitening: Linear
    gain: float  # of the scatter, in the whitening
    projection: Linear | None
    offset: Floats | None  # taken off before the projection
    normalises: bool  # the transform ends at unit length; without one, embeddings go in raw

    def __call__(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Unit vectors after the transform, and after the projection."""
        whitened = self.whitening(vectors)
        if self.projection is None:
            return (unit(whitened),) * 2
        return unit(whitened), project(self.projection, self.replayed(whitened))

    def replayed(self, whitened: Floats) -> Floats:
        centred = whitened if self.offset is None else whitened - self.offset
        return unit(centred) if self.normalises else centred


def fit_layers(
    method: Method, start: Linear, images: int, means: Floats, residuals: Floats, freedom: float
) -> Layers:
    """But for the projection's weights. `images` is how many the base transform learned from."""
    settled = min(images / means.shape[1], MOST_IMAGES_PER_DIMENSION)
    strength = method.session_whitening / (1 + method.session_whitening * BASE_WEIGHT * settled)
    whitening, gain = session_whitening(residuals, freedom, strength)
    projects, offset = method.projection != "none", None
    if method.tuned == "offset" and method.tuning_steps:
        offset = tuned_offset(whitening(means), method.tuning_steps)
    return Layers(whitening, gain, start if projects else None, offset, method.transform != "none")


def with_tuned_weights(method: Method, layers: Layers, means: Floats, job: Job) -> Layers:
    if layers.projection is None or method.tuned != "weights":
        return layers
    replayed = layers.replayed(layers.whitening(means))
    settings = method.tuning_steps, method.tuning_rate, job, method.tuning_loss
    return replace(layers, projection=fine_tune(layers.projection, replayed, *settings))


@dataclass(frozen=True, eq=False)
class Prototypes:
    """Of one part. Row 0 of each table is zeros, and stands for every class with no picture."""

    layers: Layers
    transformed: Floats  # [1 + C, d]
    projected: Floats  # [1 + C, d]
    rows: Ints  # [K]
    even: bool  # EPRC's Eq. 14 matches a vector to its opposite

    @classmethod
    def of(cls, layers: Layers, means: Floats, counts: Ints, even: bool) -> "Prototypes":
        """`means` are those of the classes that have pictures, after the base transform."""
        tables = (np.pad(table, ((1, 0), (0, 0))) for table in layers(means))
        return cls(layers, next(tables), next(tables), _rows(counts), even)

    def spliced(self, new: "Prototypes", order: Ints) -> "Prototypes":
        """The classes at `order`, among these followed by the `new` ones."""
        rows = np.r_[self.rows, (new.rows + len(self.projected)) * (new.rows > 0)][order]
        kept = np.r_[0, rows[rows > 0]]
        transformed = np.vstack([self.transformed, new.transformed])[kept]
        projected = np.vstack([self.projected, new.projected])[kept]
        return replace(self, transformed=transformed, projected=projected, rows=_rows(rows))

    def __call__(self, vectors: Floats) -> tuple[Floats, Floats]:
        """[N, K] cosines after the transform, and after the projection."""
        transformed, projected = self.layers(vectors)
        return self._by_class(
            dot(transformed, self.transformed.T), dot(projected, self.projected.T)
        )

    def left_out(self, vectors: Floats, out: LeftOut, part: int) -> tuple[Floats, Floats]:
        """The same, by prototypes and a whitening that lack each shot's scene.

        Taking a scene out of the scatter is a change of rank one, so by Sherman and Morrison it
        only stretches the whitened space along that scene's residual r: the product of x and p
        gains h / (1 - h) (x . r) (r . p), where h is the scene's leverage.
        """
        layers, own, scene = self.layers, np.flatnonzero(out.labels >= 0), out.scene.parts[part]

        def stretch_of(whitened: Floats, share: NDArray[np.floating]) -> Floats:
            leverage = layers.gain * np.vecdot(whitened, whitened) * share * out.seen
            stretch = (1 / (1 - leverage.clip(max=0.99)) - 1) * (out.labels >= 0)
            return stretch.astype(np.float32)[:, None]

        residuals = layers.whitening(scene - out.rest.parts[part])
        stretch = stretch_of(residuals, out.counts / (out.counts + 1))
        if (out.weights < 1).any():  # how a frame differs from its scene was played down too
            share, apart = out.weights / np.maximum(1 - out.weights, 0.5), vectors - scene
            vectors = scene + apart * np.sqrt(1 + stretch_of(layers.whitening(apart), share))

        def cosines(x: Floats, rest: Floats, table: Floats, r: Floats) -> Floats:
            products, along = x @ table.T, r @ table.T
            cells = own, self.rows[out.labels[own]]
            products[cells], along[cells] = np.vecdot(x, rest)[own], np.vecdot(r, rest)[own]
            x_along = np.vecdot(x, r)[:, None]
            products += stretch * x_along * along
            return products / np.sqrt((1 + stretch * x_along**2) * (1 + stretch * along**2) + TINY)

        ways = unit(residuals), unit((layers.projection or Linear())(residuals))
        tables = self.transformed, self.projected
        found = map(cosines, layers(vectors), layers(out.rest.parts[part]), tables, ways)
        return self._by_class(next(found), next(found))

    def _by_class(self, closeness: Floats, cosines: Floats) -> tuple[Floats, Floats]:
        xp = cosines.__array_namespace__()
        cosines = xp.abs(cosines) if self.even else cosines
        return xp.take(closeness, self.rows, axis=1), xp.take(cosines, self.rows, axis=1)


def norm_corrections(likeness: float, counts: Ints, power: float) -> Floats:
    """The mean of few shots is longer than the true mean, which lowers every cosine to it."""
    shortfall = np.sqrt(likeness, dtype=np.float32) / expected_cosine(likeness, counts)
    return np.minimum(shortfall**power, MOST_CORRECTION)


def _rows(counts: Ints) -> Ints:
    return np.where(counts > 0, np.cumsum(counts > 0), 0)
