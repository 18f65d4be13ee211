"""Which classes belong together, so that teaching others leaves their answers as they are."""

import numpy as np

from handful.core.common.arrays import Bools, Ints, blocks, unit
from handful.core.learning.features import parts_of
from handful.core.learning.support import Support

RELATED = 0.42  # the cosine between two prototypes, once what they share with any picture is off
NOISE = 0.3  # of a lone picture, against its class: it lowers every cosine to a mean of few
MOST_FAMILIES = 8  # each takes a scorer's time


def families_of(support: Support) -> list[Bools]:
    """The base's classes, and each group of related others. None, if that is all of them."""
    older = support.older
    places = np.flatnonzero(~older & (support.counts > 0))
    groups = []
    for rows in _components(_related(support, places)):
        groups.append(members := np.zeros(support.classes, np.bool_))
        members[places[rows]] = True
    groups = [older, *sorted(groups, key=np.count_nonzero, reverse=True)[:MOST_FAMILIES]]
    return [members for members in groups if 1 < members.sum() < support.classes]


def _related(support: Support, places: Ints) -> Bools:
    related = np.ones((len(places),) * 2, np.bool_)
    if len(support.background):
        means, blanks = (parts_of(it, support.widths) for it in (support.means, support.background))
        own = []
        for part, blank in zip(means, blanks, strict=True):
            common = unit(unit(blank).mean(axis=0))
            own.append(unit(part[places] - np.outer(part[places] @ common, common)))
        lengths = np.sqrt(1 + NOISE / support.counts[places, None], dtype=np.float32)
        directions = unit(np.hstack(own)) * lengths
        for rows in blocks(len(places), len(places)):
            related[rows] = directions[rows] @ directions.T > RELATED
    return related


def _components(linked: Bools) -> list[Bools]:
    """Of more than one member."""
    left, found = linked.sum(axis=1) > 1, []
    while left.any():
        reached = new = np.arange(len(left)) == left.argmax()
        while new.any():
            new = linked[new].any(axis=0) & ~reached
            reached = reached | new
        found.append(reached)
        left &= ~reached
    return found
