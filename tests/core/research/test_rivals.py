import numpy as np
import pytest
from sklearn.decomposition import PCA

from handful.core.common.arrays import unit
from handful.core.research.rivals import RIVALS, Fetril, Grand, Pca, Teen

RANDOM = np.random.default_rng(0)
CENTRES = RANDOM.normal(size=(6, 24))


def sample(classes, count):
    labels = np.repeat(classes, count)
    return (CENTRES[labels] + RANDOM.normal(0, 0.2, (len(labels), 24))).astype(np.float32), labels


def floats(*rows):
    return np.array(rows, np.float32)


@pytest.fixture(autouse=True)
def brief_grand(monkeypatch):
    monkeypatch.setattr(Grand, "EPISODES", 10)


@pytest.mark.parametrize("name", RIVALS)
def test_a_rival_learns_new_classes_in_a_fork_and_leaves_the_original(name):
    base = RIVALS[name](0)
    base.learn(*sample([0, 1, 2, 3], 10))
    fork = base.fork()
    fork.learn(*sample([4, 5], 5))
    images, labels = sample(range(6), 10)
    assert (fork.answer(images).best == labels).mean() > 0.9
    assert base.answer(images).best.max() == 3
    assert fork.answer(images[-1:]).best[0] == fork.answer(images).best[-1]


@pytest.mark.parametrize("name", RIVALS)
def test_a_rival_can_begin_with_one_image_of_one_class(name):
    rival = RIVALS[name](0)
    rival.learn(*sample([0], 1))
    assert rival.answer(sample([0], 2)[0]).best.tolist() == [0, 0]
    rival.learn(*sample([1], 1))
    assert rival.answer(sample([0], 2)[0]).best.tolist() == [0, 0]


def test_pca_equals_a_decomposition_for_each_image():
    rival, (images, _) = Pca(), sample(range(6), 1)
    rival.learn(*sample(range(5), 3))
    for image, scores in zip(images, rival.scores(images), strict=True):
        reduced = unit(PCA(5).fit_transform(np.vstack([rival.prototypes, image])))
        assert scores == pytest.approx(reduced[:5] @ reduced[5], abs=1e-4)


def test_teen_moves_a_new_prototype_towards_the_similar_base_class():
    rival = Teen()
    rival.learn(floats([2, 0, 0], [0, 0, 1]), np.array([0, 1]))
    rival.learn(floats([4, 3, 0]), np.array([2]))
    moved = np.array([0.7 * 0.8 + 0.3, 0.7 * 0.6, 0])
    assert rival.scores(np.eye(3, dtype=np.float32))[:, 2] == pytest.approx(unit(moved), abs=1e-4)


def test_fetril_borrows_the_shape_of_the_most_similar_new_class():
    rival = Fetril()
    rival.training_set(floats([10, 0]), np.array([0]))
    new = floats([0, 4], [0, 6], [5, 0], [5, 2])
    embeddings, labels = rival.training_set(new, np.array([1, 1, 2, 2]))
    assert embeddings[labels == 0].tolist() == [[10, -1], [10, 1]]
