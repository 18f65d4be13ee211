from dataclasses import replace

import numpy as np

from handful.core.learning.fitting import fit_head
from handful.core.learning.folds import folds
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.method import Method
from handful.core.learning.spaces import Foundation


def knowing(labels, shots=None, **more):
    labels = np.array(labels)
    if shots is None:
        shots = np.random.default_rng(0).standard_normal((len(labels), 64), np.float32)
    none = np.zeros(labels.max() + 1, np.int64)
    means = np.zeros((len(none), shots.shape[1]), np.float32)
    more = {name: np.array(value) for name, value in more.items()}
    return Knowledge(none + 1, means, none, shots, labels, shots[:0], **more)


def rows_of(knowledge):
    return [tuple(np.flatnonzero(mask).tolist() for mask in fold) for fold in folds(knowledge)]


def test_a_scene_leaves_whole_and_a_class_of_one_scene_has_no_trial():
    knowledge = knowing([0, 0, 0, 1, 1, 2, 2], scenes=[7, 7, 3, 7, 7, 5, 5])
    assert rows_of(knowledge) == [([0, 1, 3, 4], [0, 1]), ([2], [2])]


def test_a_picked_shot_is_never_tried_and_leaves_only_with_its_scene():
    knowledge = knowing([0, 0, 0, 0], scenes=[0, 1, 1, 2], picked=[False, False, True, True])
    assert rows_of(knowledge) == [([0], [0]), ([1, 2], [1])]


def test_a_burst_counts_as_one_picture():
    plain = knowing(np.repeat(np.arange(4), 4))
    plain = replace(plain, shots=plain.shots + np.eye(64, dtype=np.float32)[plain.labels] * 6)
    rows = np.r_[np.zeros(29, int), np.arange(16)]
    burst = knowing(plain.labels[rows], plain.shots[rows], scenes=rows)
    once, often = (fit_head(Method(), Foundation(), known).head for known in (plain, burst))
    np.testing.assert_allclose(often.means, once.means, atol=1e-4)
    asked = plain.shots + np.random.default_rng(1).standard_normal((16, 64), np.float32)
    for name in ("confidence", "familiarity"):
        figures = [getattr(head.judge(asked), name) for head in (once, often)]
        np.testing.assert_allclose(*figures, atol=0.02)
