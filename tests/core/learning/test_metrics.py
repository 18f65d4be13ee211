import numpy as np
import pytest

from handful.core.learning import metrics


def test_the_interval_is_wilsons():
    figure = metrics.accuracy(8, 10)
    assert (figure.value, figure.low, figure.high) == pytest.approx((0.8, 0.4902, 0.9433), abs=1e-4)
    assert metrics.accuracy(0, 0) is None


def test_harmonic_mean():
    assert metrics.harmonic_mean(0.9, 0.6) == pytest.approx(0.72)
    assert metrics.harmonic_mean(0, 0) == 0


def test_calibration_error_weighs_each_bins_gap():
    confidence, correct = np.float32([0.9, 0.9, 0.9, 0.3]), np.array([True, True, False, True])
    assert metrics.calibration_error(confidence, correct) == pytest.approx((0.7 + 0.7) / 4)


def test_a_simplex_has_the_ideal_centred_cosine():
    assert metrics.centred_cosines(np.eye(5, dtype=np.float32)) == pytest.approx(
        (-0.25, 0), abs=1e-6
    )


def test_a_figure_is_the_mean_over_classes_and_counts_scenes():
    small, large = metrics.Tally.of_one(0.5, 4, 4), metrics.Tally.of_one(1.0, 4, 400)
    figure = small.plus(large).accuracy()
    assert (figure.value, figure.scenes, figure.images) == (0.75, 8, 404)
    assert figure.low == pytest.approx(metrics.accuracy(6, 8).low)


def test_trials_that_lack_a_scene_raise_the_interval_but_not_the_value():
    held, left = (metrics.Tally.of_one(0.5, 4, 4, left_out).accuracy() for left_out in (0, 4))
    assert left.value == held.value
    assert held.low < left.low < held.low + 0.02
    assert left.high > held.high + 0.02
