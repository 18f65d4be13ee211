"""A network of one hidden layer that says of a region whether it is an object, and where."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, dot
from handful.core.jobs import Job

HIDDEN = 128
BATCH, POSITIVES = 256, 0.5  # the share of a batch that is on an object
RATE, DECAY, DROPOUT = 3e-3, 0.05, 0.4
MINING_STEPS = 40  # between two searches for the negatives that it gets wrong


class Samples(NamedTuple):
    descriptors: Floats  # [N, D]
    quality: Floats  # from 0 for background to 1 for just the object
    offsets: Floats  # [N, 4]: to the object's box
    placed: Bools  # whether it is near enough to an object for the offsets to count
    weights: Floats

    @classmethod
    def joined(cls, some: "list[Samples]") -> "Samples":
        return cls(*map(np.concatenate, zip(*some, strict=True)))


@dataclass(frozen=True, eq=False)
class Perceptron:
    first: Floats  # [D, HIDDEN]
    first_bias: Floats
    second: Floats  # [HIDDEN, 5]: a logit, and four offsets
    second_bias: Floats

    @classmethod
    def untrained(cls, samples: Samples, random: np.random.Generator) -> Self:
        width, usual = samples.descriptors.shape[1], samples.offsets[samples.placed].mean(axis=0)
        first = random.standard_normal((width, HIDDEN), np.float32) / (3 * width) ** 0.5
        second = random.standard_normal((HIDDEN, 5), np.float32) * np.float32(0.005)
        return cls(first, np.zeros(HIDDEN, np.float32), second, np.r_[np.float32(-1), usual])

    def __call__(self, descriptors: Floats) -> Floats:
        xp = descriptors.__array_namespace__()
        hidden = xp.maximum(dot(descriptors, self.first) + self.first_bias, 0.0)
        return dot(hidden, self.second) + self.second_bias

    def trained(
        self, samples: Samples, steps: int, pace: float, random: np.random.Generator, job: Job
    ) -> "Perceptron":
        """By AdamW, on cross-entropy for the quality and absolute error for the offsets."""
        x, on, off = samples.descriptors, np.flatnonzero(samples.placed), ~samples.placed
        net = Perceptron(*(np.array(it) for it in vars(self).values()))
        moments = [(np.zeros_like(it), np.zeros_like(it)) for it in vars(net).values()]
        # Drawing a fresh mask for each batch would take longer than the batch.
        masks = (random.random((2 * BATCH, x.shape[1]), np.float32) > DROPOUT) / np.float32(
            1 - DROPOUT
        )
        count = round(BATCH * POSITIVES) if off.any() else BATCH
        for step in range(steps):
            if step % MINING_STEPS == 0:
                job.stop_if_cancelled()
                wrong = sigmoid(net(x)[:, 0]) + 0.03 if step or pace < 1 else 1
                near = on[_drawn(samples.weights[on], count, random)]
                far = _drawn(samples.weights * wrong * off + 1e-12, BATCH - count, random)
                batches = np.hstack([near, far])
            rows = batches[step % MINING_STEPS]
            batch = x[rows]
            batch *= masks[(start := random.integers(BATCH)) : start + BATCH]
            hidden = np.maximum(batch @ net.first + net.first_bias, 0)
            errors = hidden @ net.second + net.second_bias
            errors[:, 0] = sigmoid(errors[:, 0]) - samples.quality[rows]
            errors[:, 1:] = np.sign(errors[:, 1:] - samples.offsets[rows]) * 0.6
            errors[count:, 1:] = 0
            back = errors @ net.second.T * (hidden > 0)
            gradients = batch.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)
            rate = pace * RATE * min(10 * (step + 1) / steps, 1.1 * (1 - step / steps))
            for value, gradient, pair in zip(vars(net).values(), gradients, moments, strict=True):
                _adamw(value, gradient, *pair, rate, step + 1)
        return net


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * logits.__array_namespace__().tanh(logits / 2)


def _drawn(weights: Floats, count: int, random: np.random.Generator) -> Ints:
    chances = weights.astype(float) / weights.sum(dtype=float)
    return random.choice(len(weights), (MINING_STEPS, count), p=chances)


def _adamw(
    value: Floats, gradient: Floats, mean: Floats, square: Floats, rate: float, step: int
) -> None:
    """In place. Both moments are kept as plain decaying sums, which spares two passes."""
    mean *= 0.9
    mean += gradient
    square *= 0.99
    square += np.square(gradient, out=gradient)
    np.sqrt(square, out=gradient)
    gradient += 1e-6
    np.divide(mean, gradient, out=gradient)
    gradient *= rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
    value *= 1 - rate * DECAY
    value -= gradient
