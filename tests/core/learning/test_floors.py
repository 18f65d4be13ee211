"""What the head must reach on real pictures, and that each of its stages earns its place."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from handful.core.actions.contents import Contents
from handful.core.actions.networks import Networks
from handful.core.actions.refitting import Fitter
from handful.core.learning.learner import Learner
from handful.core.learning.method import Method
from handful.core.learning.metrics import calibration_error
from handful.core.storage.bases import find_base
from tests.support.real import EMPTY, SETS, WIDTHS, Model, classes_of, half, pictures_of

UNEQUAL = [1, 2, 5, 20, 60] * 2


def accuracy(name, shots, words=None, **settings):
    models = (EMPTY.drawn(classes_of(name), shots, seed, words) for seed in range(2))
    return np.mean([model.fitted(**settings).accuracy(name) for model in models])


def some_of(name, count, seed):
    return np.random.default_rng(seed).permutation(classes_of(name))[:count].tolist()


@pytest.mark.parametrize(
    ("name", "shots", "floor"),
    [
        *(("grocery", *it) for it in ((0, 70), (1, 74), (5, 89))),
        *(("pets", *it) for it in ((0, 90), (1, 88), (5, 88))),
        *(("trash", *it) for it in ((0, 70), (1, 74), (5, 83), (30, 90))),
        *(("eurosat", *it) for it in ((1, 49), (5, 78), (60, 89), (UNEQUAL, 74))),
    ],
    ids=str,
)
def test_accuracy_is_above_its_floor_and_never_below_cosines(name, shots, floor):
    assert accuracy(name, shots) >= max(floor, accuracy(name, shots, method="cosine"))


@pytest.mark.parametrize(
    ("stage", "name", "shots", "gain"),
    [
        ("session_whitening", "eurosat", 5, 5),
        ("tuning_steps", "eurosat", UNEQUAL, 4),
        ("norm_correction", "eurosat", UNEQUAL, 3),
        ("name_weight", "pets", 1, 12),
        ("part_doubt", "grocery", 5, 1),
    ],
    ids=str,
)
def test_a_stage_gains_points(stage, name, shots, gain):
    assert accuracy(name, shots) >= accuracy(name, shots, **{stage: 0}) + gain


def cross_validated(vectors, labels, learn, **settings):
    """The share right over three folds, with DINOv2 alone, as `quick` has it."""
    vectors, right = vectors[:, WIDTHS[0] :], 0
    for fold in range(3):
        asked, learner = np.arange(len(labels)) % 3 == fold, Learner(Method(**settings))
        learn(learner, vectors[~asked], labels[~asked])
        right += (learner.head.judge(vectors[asked]).best == labels[asked]).sum()
    return right / len(labels)


def test_kernel_ridge_gains_points_with_many_shots():
    gains = []
    for name in ("trash", "eurosat"):
        vectors, names = map(
            np.concatenate, zip(half(name, "train"), half(name, "test"), strict=True)
        )
        task = vectors, np.unique(names, return_inverse=True)[1], Learner.learn
        gains.append(cross_validated(*task) - cross_validated(*task, example_weight=0))
    assert np.mean(gains) >= 0.005, gains


def test_the_base_transform_and_its_episodes_gain_points():
    with closing(Contents(find_base(Path("cifar100")), Networks(may_download=False))) as store:
        task = *Fitter.of(store).labelled(store.state, store.state.images), Learner.fit_base
    shares = [cross_validated(*task, **it) for it in ({}, {"episodes": 0}, {"transform": "none"})]
    assert shares[0] > shares[1] > shares[2] + 0.01


def test_the_early_exit_spares_a_network_at_next_to_no_cost():
    model, (vectors, _) = EMPTY.drawn(classes_of("pets"), 5), half("pets", "test")
    early, full = model.fitted(), model.fitted(glance_doubt=0)
    settled = early.head.settles(vectors[:, WIDTHS[0] :])
    assert settled.mean() > 0.4 and early.accuracy("pets") >= full.accuracy("pets") - 1
    assert not early.head.settles(half("trash", "test")[0][:, WIDTHS[0] :]).any()
    spared = vectors.copy()
    spared[:, : WIDTHS[0]] = 0
    alone, both = early.head.judge(spared), early.head.judge(vectors)
    np.testing.assert_array_equal(alone.answerable, settled)
    np.testing.assert_allclose(alone.probabilities[settled], both.probabilities[settled], atol=1e-6)


@pytest.mark.parametrize("shots", [1, 5])
def test_misleading_names_do_no_harm(shots):
    names = classes_of("trash")
    misleading = dict(zip(names, np.roll(names, 1), strict=True))
    assert accuracy("trash", shots, misleading) >= accuracy("trash", shots, name_weight=0) - 1


@pytest.mark.parametrize("shots", [[60, 1, 1, 1, 1], [20, 20, 2, 2, 2], [5] * 5], ids=str)
def test_confidence_matches_accuracy_however_unequal_the_shots(shots):
    (vectors, truth), confidence, right = half("eurosat", "test"), [], []
    for seed in range(15):
        fitted = EMPTY.drawn(some_of("eurosat", 5, seed), shots, seed).fitted()
        verdicts = fitted.head.judge(vectors[asked := np.isin(truth, fitted.names)])
        confidence += list(verdicts.confidence)
        right += list(np.array(fitted.names)[verdicts.best] == truth[asked])
    assert calibration_error(np.array(confidence), np.array(right)) <= 0.07


def test_taught_classes_are_kept_and_untaught_ones_refused():
    shares = []
    for name, count in (
        ("grocery", 10),
        ("grocery", 40),
        ("pets", 10),
        ("trash", 3),
        ("eurosat", 5),
    ):
        vectors, truth = half(name, "test")
        unrelated = half("pets" if name != "pets" else "grocery", "test")[0]
        for seed in range(4):
            fitted = EMPTY.drawn(some_of(name, count, seed), 5, seed).fitted()
            known, own = fitted.head.judge(vectors).known, np.isin(truth, fitted.names)
            shares.append((known[own].mean(), 1 - known[~own].mean()))
            assert fitted.head.judge(unrelated).known.mean() < 0.02
    kept, refused = np.mean(shares, axis=0)
    assert kept >= 0.94 and refused >= 0.5


def test_pictures_hold_their_own_against_a_vocabulary():
    def mean(start):
        models = (start.drawn(classes_of("trash"), 5, seed) for seed in range(2))
        return np.mean([model.fitted().accuracy("trash") for model in models])

    assert mean(Model.bundled("everyday")) >= mean(EMPTY) - 8


@pytest.mark.parametrize("name", SETS[:3])
def test_names_hold_their_own_beside_pictures(name):
    names = classes_of(name)
    bare, shots = names[len(names) // 2 :], np.where(np.arange(len(names)) < len(names) // 2, 5, 0)
    alone, beside = (EMPTY.drawn(names, it).fitted().accuracy(name, bare) for it in (0, shots))
    assert beside >= alone - 8


CATS = ("abyssinian", "bengal", "birman", "bombay", "persian", "ragdoll", "siamese", "sphynx")
DOGS = ("beagle", "boxer", "pug", "samoyed", "keeshond", "havanese", "leonberger", "shiba inu")


@pytest.mark.parametrize(
    "shots",
    [
        {"not a cat": (), "not a dog": ()},
        {"dog": (), "not a dog": ()},
        {"dog": DOGS[:5], "no dog": ()},
        {"dog": DOGS[:5], "other": ()},
    ],
    ids=str,
)
def test_a_name_that_negates_is_not_read_as_its_words(shots):
    taught = {name: [pictures_of(it, 1)[0] for it in some] for name, some in shots.items()}
    fitted, (vectors, breeds) = EMPTY.taught(taught).fitted(), half("pets", "test")
    for kind, name in zip((DOGS, CATS), shots, strict=True):
        assert (fitted.best(vectors[np.isin(breeds, kind)]) == name).mean() >= 0.7
