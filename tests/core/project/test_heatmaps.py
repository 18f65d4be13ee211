import numpy as np

from handful.core.actions import heatmaps
from handful.core.common.arrays import unit
from handful.core.common.snapshots import Stage
from handful.core.project import Project
from tests.support.review import write_swatches


def directions(count, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, 32)).astype(np.float32))


def among(prototypes):
    return lambda rows, columns: prototypes[rows] @ prototypes[columns].T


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
    shown = heatmaps.newest_and_nearest(among(prototypes), sessions, 9)
    rivals = np.argsort(-(prototypes[3000:] @ prototypes[:3000].T))[:, :2]
    assert shown.tolist() == [*sorted(rivals.ravel()), 3000, 3001, 3002]


def test_a_name_alone_is_compared_with_the_names_that_pictures_bear_out(
    tmp_path, tiny_worded_backbone
):
    with Project.create(tmp_path / "p.handful", backbone=tiny_worded_backbone) as project:
        for seed, colour in enumerate(("red", "green")):
            project.teach(write_swatches(tmp_path / colour, colour, 3, seed), colour)
        project.teach_names(["mango", "kiwi"])
        heatmap, head = project.heatmap(Stage.BACKBONE), project.store.head()
    names, prototypes = unit(head.scorer.names.vectors), head.prototypes_at(Stage.BACKBONE)
    assert heatmap.by_name == {"mango", "kiwi"}
    assert np.allclose(heatmap.cosines[2:], names[2:] @ names.T, atol=1e-5)
    assert np.allclose(heatmap.cosines, heatmap.cosines.T, atol=1e-5)
    assert np.isclose(heatmap.cosines[0, 1], prototypes[0] @ prototypes[1], atol=1e-5)
    assert heatmap.cosines.all() and heatmap.ideal == -1

    narrow = heatmaps.narrowed(heatmap, 2)
    rival = heatmap.cosines[3, :3].argmax()
    assert narrow.names == (heatmap.names[rival], "kiwi")
    assert narrow.cosines[1, 0] == heatmap.cosines[3, rival]


def test_lines_part_the_base_and_the_newest_session_from_the_rest():
    assert heatmaps.session_edges((0, 0, 1, 2, 3, 3)) == {2, 4}
    assert heatmaps.session_edges((1, 2, 3)) == {2}
    assert heatmaps.session_edges((0, 0)) == heatmaps.session_edges((0, 1, 0)) == set()


def test_a_large_base_alone_still_fills_the_heatmap():
    shown = heatmaps.newest_and_nearest(among(directions(500)), np.zeros(500, int), 200)
    assert len(set(shown.tolist())) == 200
