from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from handful.core.errors import HandfulError
from handful.core.learning.learner import Learner
from handful.core.learning.method import METHODS, Method
from handful.core.learning.metrics import calibration_error

WIDTH = 96
CENTRES = np.random.default_rng(1).standard_normal((40, WIDTH), np.float32)
NUISANCE = np.random.default_rng(2).standard_normal((4, WIDTH), np.float32)
QUICK = {"episodes": 20, "meta_episodes": 20, "tuning_steps": 5}


def draw(classes, count, seed, noise=1.5):
    """Classes that all vary along the same few strong directions, as with lighting or pose."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(classes, count)
    spread = (
        rng.standard_normal((len(labels), WIDTH)) + rng.standard_normal((len(labels), 4)) @ NUISANCE
    )
    return (CENTRES[labels] + noise * spread).astype(np.float32), labels


def based(name):
    learner = Learner(replace(METHODS[name], **QUICK))
    learner.fit_base(*draw(range(20), 60, 0))
    return learner


def share_right(learner, classes, noise=1.5):
    embeddings, labels = draw(classes, 40, 99, noise)
    return (learner.head.judge(embeddings).best == labels).mean()


def test_the_default_beats_cosine_on_new_classes_and_keeps_the_base():
    results = {}
    for name in ("default", "cosine"):
        learner = based(name)
        learner.learn(*draw(range(20, 30), 5, 1))
        results[name] = share_right(learner, range(20)), share_right(learner, range(20, 30))
    assert results["default"][0] > 0.9
    assert results["default"][1] > results["cosine"][1] + 0.3


@pytest.mark.parametrize("shots", [1, 2, 5, 50])
def test_an_empty_start_is_no_worse_than_cosine(shots):
    results = dict.fromkeys(("default", "cosine"), 0)
    for name, seed in product(results, range(1, 11)):
        learner = Learner(METHODS[name])
        learner.learn(*draw(range(10), shots, seed, noise=0.7))
        results[name] += share_right(learner, range(10), noise=0.7) / 10
    assert results["default"] >= results["cosine"] - 0.005


@pytest.mark.parametrize("name", ["feature-transform", "eprc"])
def test_training_on_episodes_improves_a_gaussian_start(name):
    shares = []
    for episodes in (0, 150):
        learner = Learner(replace(METHODS[name], episodes=episodes, meta_episodes=episodes))
        learner.fit_base(*draw(range(20), 60, 0))
        shares.append(share_right(learner, range(20)))
    assert shares[1] > shares[0] + 0.05


def test_the_head_does_not_depend_on_how_classes_were_split_into_sessions():
    embeddings, labels = draw(range(20, 28), 5, 1)
    at_once = based("default")
    one_by_one = at_once.fork()
    at_once.learn(embeddings, labels)
    for label in range(20, 28):
        one_by_one.learn(embeddings[labels == label], labels[labels == label])
    np.testing.assert_allclose(
        at_once.head.scores(embeddings), one_by_one.head.scores(embeddings), atol=1e-5
    )


def test_confidence_matches_accuracy():
    learner = Learner(METHODS["default"])
    learner.learn(*draw(range(20), 8, 1, noise=2.5))
    embeddings, labels = draw(range(20), 100, 2, noise=2.5)
    verdicts = learner.head.judge(embeddings)
    assert 0.3 < (verdicts.best == labels).mean() < 0.9
    assert calibration_error(verdicts.confidence, verdicts.best == labels) < 0.08


@pytest.mark.parametrize("classes", [1, 2, 12])
def test_strangers_are_unknown_even_when_all_embeddings_share_an_offset(classes):
    def shifted(some, count, seed):
        embeddings, labels = draw(some, count, seed, noise=0.25)
        return embeddings + 1.5, labels

    learner = Learner(METHODS["default"], background=shifted(range(28, 40), 1, 0)[0])
    learner.learn(*shifted(range(classes), 5, 1))
    strangers = shifted(range(12, 28), 10, 3)[0]
    assert learner.head.judge(shifted(range(classes), 50, 2)[0]).known.mean() > 0.95
    assert learner.head.judge(strangers).known.mean() < 0.05
    assert learner.head.judge(strangers, strictness=0).known.all()


@pytest.mark.parametrize("name", METHODS)
def test_degenerate_shots_give_finite_answers(name):
    learner = Learner(replace(METHODS[name], **QUICK))
    same = np.ones((4, WIDTH), np.float32)
    learner.learn(np.vstack([same, 0 * same]), np.repeat(np.arange(4), 2))
    verdicts = learner.head.judge(np.vstack([same, 0 * same]))
    assert np.isfinite(verdicts.probabilities).all()
    assert np.isfinite(verdicts.familiarity).all()


@pytest.mark.parametrize("setting", [{"zeta": 3}, {"ways": 1}, {"alpha": float("nan")}])
def test_a_senseless_setting_is_named(setting):
    with pytest.raises(HandfulError, match=next(iter(setting))):
        Method(**setting)


def test_a_base_class_far_from_the_rest_is_not_more_familiar_than_they():
    def stretched(count, seed):
        embeddings, labels = draw(range(20), count, seed, noise=1.0)
        return embeddings + CENTRES[labels] * (labels < 5)[:, None], labels

    learner = Learner(replace(METHODS["default"], episodes=0, projection="none"))
    learner.fit_base(*stretched(60, 0))
    embeddings, labels = stretched(20, 1)
    familiarity = learner.head.judge(embeddings).familiarity
    assert familiarity[labels < 5].mean() == pytest.approx(familiarity[labels >= 5].mean(), abs=0.1)
