"""The cosine to each class's name, which is trusted as far as its pictures bear it out.

A class whose pictures belie its name borrows the names that they do look like. It then ties with
those classes on names, and the pictures decide.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, blocks, clamp, dot, softmax, unit
from handful.core.learning.features import LeftOut, parts_of
from handful.core.learning.support import Support

NAME_SCALE = 110.0  # from an image-text network's cosines to logits
BENEFIT = 5.0  # in logits: how much a class of one shot prefers its own name to any other
FULL_AGREEMENT = 0.5  # of the way from chance to certainty, at which names are wholly trusted
# The cosine that a picture must reach to a lone name. The best of K fits anything better, by log K.
THRESHOLD, THRESHOLD_RISE, HIGHEST_THRESHOLD = 0.066, 0.0072, 0.099
HEADROOM = 0.09  # from an unrelated picture's cosine to that of one which the name fits


@dataclass(frozen=True, eq=False)
class Names:
    vectors: Floats  # [K, T]
    advantages: Floats  # [K]: in logits, of a class that has pictures over those that have none
    catch_all: Bools  # [K]: it has no picture, and is whatever the others and its words are not
    threshold: float
    headroom: float = HEADROOM
    scale: float = NAME_SCALE
    # Logits for a unit of familiarity; where that gives none; and the most that it gives.
    odds: tuple[float, float, float] = (4.0, 0.75, 1.3)
    earned: tuple[float, float] = (0.2, 0.5)  # the familiarities from no advantage to all of it

    @classmethod
    def of(cls, support: Support, every: Support, places: Ints, counts: Ints) -> "Names":
        """For the classes of `support`, at `places` among `every` class. Those have `counts`."""
        vectors, advantages = support.names.copy(), np.zeros(support.classes, np.float32)
        read, pictured, text = describing(every), np.flatnonzero(support.counts), _text_of(support)
        for rows in map(pictured.__getitem__, blocks(len(pictured), len(read))):
            means = text(support.means[rows])
            vectors[rows] = _borrowed(read, means, places[rows], support.counts[rows])
        threshold = min(THRESHOLD + THRESHOLD_RISE * math.log(len(read)), HIGHEST_THRESHOLD)
        if (alone := counts == 0).any() and len(pictured):
            # A class makes up for how much better the bare names fit its own shots.
            gaps, rivals = np.zeros(len(support.labels), np.float32), read[alone]
            least = threshold if every.catch_all[alone].any() else 0
            for some in blocks(len(gaps), len(rivals)):
                shots = text(support.shots[some])
                best = (shots @ rivals.T).max(axis=1, initial=least)
                gaps[some] = best - np.vecdot(shots, vectors[support.labels[some]])
            sums = np.bincount(support.labels, support.weights * gaps, support.classes)
            advantages += NAME_SCALE * (sums / np.maximum(support.counts, 1)).clip(0)
            # A base's whole vocabulary is no likelier than what the user took pictures of.
            advantages += math.log(max((alone & (every.sessions <= 0)).sum() / (~alone).sum(), 1))
        return cls(vectors, advantages, support.catch_all & (support.counts == 0), threshold)

    def __call__(self, text: Floats) -> Floats:
        """[N, K]. A catch-all stands at the threshold, and falls back where its own words fit."""
        xp, cosines = text.__array_namespace__(), dot(text, self.vectors.T)
        turned = xp.minimum(2 * self.threshold - cosines, self.threshold)
        return xp.where(self.catch_all, turned, cosines)

    def left_out(self, text: Floats, out: LeftOut) -> Floats:
        assert out.rest.text is not None
        cosines, own = self(text), np.flatnonzero(out.labels >= 0)
        vectors = _borrowed(out.names, out.rest.text[own], out.labels[own], out.counts[own])
        cosines[own, out.labels[own]] = np.vecdot(text[own], vectors)
        return cosines

    def claims(self, cosines: Floats, familiarity: Floats) -> Floats:
        """The logits with which classes that have pictures meet those that have only names."""
        xp = cosines.__array_namespace__()
        (slope, even, most), (start, end) = self.odds, self.earned
        earned = clamp((familiarity - start) / (end - start), 0.0, 1.0)
        odds = xp.minimum(slope * (familiarity - even), most)
        return self.scale * cosines + earned * self.advantages + odds

    def familiarity(self, cosines: Floats) -> Floats:
        """A half at the threshold. A catch-all is never unknown."""
        familiarity = 0.5 + (cosines - self.threshold) / self.headroom
        return cosines.__array_namespace__().where(self.catch_all, 1.0, familiarity)


def describing(support: Support) -> Floats:
    """[K, T]: the names that say what a class looks like, and zeros for the rest."""
    return support.names * ~support.catch_all[:, None] if support.catch_all.any() else support.names


def trust(support: Support) -> float:
    """From 0 to 1: how well the names tell the classes that have pictures apart."""
    shown = support.counts > 0
    read, means = describing(support)[shown], _text_of(support)(support.means[shown])
    if len(read) < 2 or not read.any():
        return 0.0
    runs = blocks(len(read), len(read))
    right = sum(softmax(_logits(read, means[run])).diagonal(run.start).sum() for run in runs)
    return float(np.clip((right - 1) / (len(read) - 1) / FULL_AGREEMENT, 0, 1))


def _text_of(support: Support) -> Callable[[Floats], Floats]:
    return lambda embeddings: unit(parts_of(embeddings, support.widths)[support.text_part or 0])


def _logits(read: Floats, means: Floats) -> Floats:
    return np.where(read.any(axis=1), NAME_SCALE * means @ read.T, np.float32(-1e4))


def _borrowed(read: Floats, means: Floats, labels: Ints, counts: Ints) -> Floats:
    logits = _logits(read, means)
    logits[np.arange(len(labels)), labels] += BENEFIT / counts
    return softmax(logits) @ read
