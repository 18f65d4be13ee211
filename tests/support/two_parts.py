"""A made-up backbone of two parts, the first of which lies in the same space as the names."""

from dataclasses import replace

import numpy as np

from handful.core.common.arrays import unit
from handful.core.learning.learner import Learner
from handful.core.learning.method import METHODS

WIDTHS, CLASSES = (200, 100), 12


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


CENTRES = normal(0, 40, sum(WIDTHS))
# As with a real network, a name lies mostly in directions that no picture takes.
SEEN = np.r_[np.ones(150), np.zeros(50), np.ones(100)].astype(np.float32)
NAMES = unit(0.25 * unit((CENTRES * SEEN)[:, :200]) + unit(1 - SEEN[:200]))
SERIALS = unit(0.1 * unit(normal(1, 40, 200)) + unit(1 - SEEN[:200]))


def draw(classes, count, seed, noise=(2.0, 2.0)):
    labels = np.repeat(np.asarray(classes, np.int64), count)
    spread = normal(seed, len(labels), sum(WIDTHS)) * np.repeat(np.float32(noise), WIDTHS)
    return (CENTRES[labels] + spread) * SEEN, labels


def taught(shots, names, pictured=range(CLASSES), noise=(2.0, 2.0), **settings):
    background = draw(range(30, 40), 1, 5)[0]
    learner = Learner(replace(METHODS["default"], **settings), 0, background, WIDTHS, 0)
    learner.learn(*draw(pictured, shots, 2, noise), names=names)
    return learner.head
