import pytest

from handful.core.research.training.divergence import divergence
from handful.core.research.training.runs import Epoch


def log(losses, phase="Pre-training", steps=100, chance=4.094):
    return [
        Epoch(phase, steps * number, loss, 1.0, "CPU", chance)
        for number, loss in enumerate(losses, start=1)
    ]


@pytest.mark.parametrize(
    "epochs",
    [
        [],
        log([9.0]),
        log([3.5, 2.6, 2.0, 2.1, 1.7]),
        log([3.5, 1.0, 3.0]),
        log([1.0, 0.01, 0.2, 0.3]),
        log([4.1, 4.1, 4.1], steps=2),
        log([3.5, 0.4]) + log([2.4, 2.4, 2.4], "Mix-up"),
        log([4.1, 4.1, 4.1], chance=0),
    ],
)
def test_a_sound_run_is_left_in_peace(epochs):
    assert divergence(epochs) == ""


def test_a_loss_that_rises_and_stays_is_diverging_and_its_own_rate_is_named():
    message = divergence(log([3.0, 0.5]) + log([1.2, 1.0, 1.9, 2.4], "Meta-training"))
    assert message.startswith("Meta-training is diverging")
    assert "lower meta_rate" in message


def test_a_loss_that_falls_only_to_that_of_guessing_is_not_learning():
    assert divergence(log([48.0, 4.3, 4.1, 4.09])).startswith("Pre-training is not learning")
