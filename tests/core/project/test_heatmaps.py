import numpy as np
from scipy.linalg import block_diag

from handful.core.actions import heatmaps
from handful.core.common.arrays import unit


def directions(count, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, 32)).astype(np.float32))


def test_the_closest_pairs_are_those_of_a_full_search():
    for count in (1, 2, 5, 90):
        cosines = directions(count) @ directions(count).T
        every = [(a, b, float(cosines[a, b])) for b in range(count) for a in range(b)]
        assert heatmaps.closest_pairs(cosines) == tuple(sorted(every, key=lambda p: -p[2])[:20])


def test_by_likeness_the_members_of_a_family_are_neighbours():
    family = np.arange(40) % 5
    prototypes = unit(directions(5)[family] + 0.3 * directions(40, seed=1))
    order = heatmaps.likeness_order(prototypes @ prototypes.T)
    assert sorted(order) == list(range(40))
    assert np.count_nonzero(np.diff(family[order])) == 4


def test_of_a_large_base_the_new_classes_bring_their_closest_rivals():
    prototypes, sessions = directions(3003), np.r_[np.zeros(3000, int), 1, 2, 2]
    shown = heatmaps.newest_and_nearest(prototypes, sessions, 9)
    rivals = np.argsort(-(prototypes[3000:] @ prototypes[:3000].T))[:, :2]
    assert shown.tolist() == [*sorted(rivals.ravel()), 3000, 3001, 3002]


def test_classes_that_nothing_in_a_large_base_is_like_stand_alone():
    prototypes = block_diag(directions(3000), directions(3))
    shown = heatmaps.newest_and_nearest(prototypes, np.r_[np.zeros(3000, int), 1, 1, 1], 200)
    assert shown.tolist() == [3000, 3001, 3002]


def test_a_large_base_alone_still_fills_the_heatmap():
    shown = heatmaps.newest_and_nearest(directions(500), np.zeros(500, int), 200)
    assert len(set(shown.tolist())) == 200
