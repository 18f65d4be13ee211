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


def test_auroc_counts_ties_as_half():
    assert metrics.auroc(np.float32([3, 2]), np.float32([2, 1])) == 3.5 / 4


def test_a_simplex_has_the_ideal_centred_cosine():
    assert metrics.centred_cosines(np.eye(5, dtype=np.float32)) == pytest.approx(
        (-0.25, 0), abs=1e-6
    )
