"""Scoring a shot without its scene takes no second fit, and must give what one would."""

from dataclasses import replace

import numpy as np
import pytest

from handful.core.common.arrays import unit
from handful.core.learning.fitting import fit_head
from handful.core.learning.method import Method
from handful.core.learning.out_of_fold import OutOfFold, left_out, of_shots
from handful.core.learning.support import Support


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def support_of(labels, shots=None, **more):
    labels = np.array(labels)
    shots = normal(0, len(labels), 64) if shots is None else shots
    none = np.zeros(labels.max() + 1, np.int64)
    means = np.zeros((len(none), shots.shape[1]), np.float32)
    more = {name: np.array(value) for name, value in more.items()}
    return Support(none + 1, means, none, shots, labels, shots[:0], **more)


def test_a_class_of_one_scene_and_a_correction_are_never_scored():
    picked = [False, False, False, True, False, False]
    support = support_of([0, 0, 0, 0, 1, 1], scenes=[7, 7, 3, 4, 5, 5], picked=picked)
    assert support.scored.tolist() == [0, 1, 2]


@pytest.mark.parametrize(("frames", "error"), [(1, 1e-4), (3, 0.05)])
def test_the_cosines_are_those_of_a_fit_without_the_scene(frames, error):
    labels, scenes = np.repeat(np.arange(3), 4 * frames), np.arange(12 * frames) // frames
    shots = normal(0, len(labels), 200) / 2 + normal(1, 3, 200)[labels] + normal(2, 12, 200)[scenes]
    support = support_of(labels, shots, scenes=scenes)
    head = fit_head(Method(), (), support)
    (prototypes,), rows = head.scorer.prototypes, np.arange(frames)
    found, _ = prototypes.left_out(shots[rows], left_out(head, support, rows, support.names)[1], 0)
    rest = support_of(labels[frames:], shots[frames:], scenes=scenes[frames:])
    residuals, _ = rest.residuals()
    metric = np.linalg.inv(np.eye(200) + prototypes.layers.gain * residuals.T @ residuals)
    x, means = (unit(it @ np.linalg.cholesky(metric)) for it in (shots[rows], rest.means))
    np.testing.assert_allclose(found, x @ means.T, atol=error)


def test_it_is_honest_on_classes_that_do_not_differ():
    """Any leak through the whitening, the prototypes or the examples would lift it above chance."""
    support = support_of(np.repeat(np.arange(20), 10), normal(0, 200, 400))
    head, rows = fit_head(Method(recall_radius=0), (), support), support.scored
    answers = OutOfFold.joined(of_shots(head, support, rows, rows, rows >= 0, support.names))
    assert (head.judge(support.shots).best == support.labels).mean() > 0.95
    assert len(answers.ids) == 200 and (answers.best == answers.labels).mean() < 0.11


def test_a_burst_counts_as_one_picture():
    plain = support_of(np.repeat(np.arange(4), 4))
    plain = replace(plain, shots=plain.shots + np.eye(64, dtype=np.float32)[plain.labels] * 6)
    rows = np.r_[np.zeros(29, int), np.arange(16)]
    burst = support_of(plain.labels[rows], plain.shots[rows], scenes=rows)
    once, often = (fit_head(Method(), (), support) for support in (plain, burst))
    asked = plain.shots + normal(1, 16, 64)
    for name in ("confidence", "familiarity"):
        figures = [getattr(head.judge(asked), name) for head in (once, often)]
        np.testing.assert_allclose(*figures, atol=0.02)
