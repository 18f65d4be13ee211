"""Telling from its log that a run is going wrong. Free of torch."""

from collections.abc import Sequence

from handful.core.research.training.runs import Epoch

RISE = 0.5  # over the phase's lowest loss: this share of it, and at least this much
NEAR_CHANCE = 0.98
STALLED_EPOCHS, STALLED_STEPS = 3, 200  # sooner than either, a sound run may still be guessing

RATE_SETTINGS = {"Pre-training": "rate", "Mix-up": "mixup_rate", "Meta-training": "meta_rate"}


def remedy(phase: str) -> str:
    return f"Train again in a new folder, with a lower {RATE_SETTINGS.get(phase, 'rate')} setting."


def divergence(epochs: Sequence[Epoch]) -> str:
    """What is wrong with the latest phase, and the remedy; or nothing, if it looks sound."""
    if not epochs:
        return ""
    last = epochs[-1]
    losses = [epoch.loss for epoch in epochs if epoch.phase == last.phase]
    lowest = min(losses)
    if min(losses[-2:]) > lowest + RISE * max(lowest, 1):  # one bad epoch often mends itself
        return f"{last.phase} is diverging: its loss has risen again. {remedy(last.phase)}"
    tried = len(losses) >= STALLED_EPOCHS and last.steps >= STALLED_STEPS
    if tried and min(losses[-STALLED_EPOCHS:]) > NEAR_CHANCE * last.chance > 0:
        return f"{last.phase} is not learning: it does no better than a guess. {remedy(last.phase)}"
    return ""
