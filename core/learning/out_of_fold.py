"""Answers to pictures that the head has not learned from: shots left out, and test pictures."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints
from handful.core.common.processor import cores
from handful.core.learning.features import Features, LeftOut, PatchScores, parts_of
from handful.core.learning.head import Head
from handful.core.learning.objects.look import ObjectLook
from handful.core.learning.scorer import Scores
from handful.core.learning.support import Support

MOST_AT_ONCE = 4  # each holds some tables of shots by classes


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """N pictures, in brief."""

    ids: Ints  # the caller's own
    labels: Ints
    best: Ints
    chance: Floats  # of its own class
    rival: Ints  # the likeliest other class
    rival_chance: Floats
    familiarity: Floats  # of the best class
    own_familiarity: Floats
    untaught: Floats  # the familiarity, were its own class not there
    seen: Bools  # whether the layers were fitted with it
    stale: Bools  # its class has changed, and only a full fit can score it again

    @classmethod
    def of(cls, head: Head, scores: Scores, ids: Ints, labels: Ints, seen: Bools) -> "OutOfFold":
        (chances, familiarity), each = head.chances(scores), np.arange(len(ids))
        others = scores.logits.copy()
        others[each, labels] = -np.inf
        best, rival = scores.logits.argmax(axis=1), others.argmax(axis=1)
        own, other = ((each, classes) for classes in (labels, rival))
        known = familiarity[:, 0], scores.familiarity[own], scores.familiarity[other]
        return cls(ids, labels, best, chances[own], rival, chances[other], *known, seen, each < 0)

    @classmethod
    def joined(cls, some: Iterable["OutOfFold"]) -> "OutOfFold":
        none = [np.zeros(0, kind) for kind in "qqqfqffff??"]
        columns = zip(none, *(vars(one).values() for one in some), strict=True)
        return cls(*map(np.concatenate, columns))

    def only(self, rows: Bools | Ints) -> "OutOfFold":
        return OutOfFold(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Budget:
    """How much of a large project may yet change before its next full fit."""

    shots: int
    classes: int
    based: bool  # whether it had both a base and later classes
    updates: int = 0  # since the last

    def less(self, shots: int, classes: int) -> "Budget":
        return Budget(self.shots - shots, self.classes - classes, self.based, self.updates + 1)


@dataclass(frozen=True, eq=False)
class Fit:
    head: Head
    answers: OutOfFold
    budget: Budget | None = None  # only a large project has one, or one that finds objects
    objects: ObjectLook | None = None


def left_out(
    head: Head, shots: Support, rows: Ints, names: Floats, patches: PatchScores | None = None
) -> tuple[Features, LeftOut]:
    """Some `rows` of `shots`, which hold those scenes whole. `patches` are a close look's."""
    labels, parts = shots.labels[rows], parts_of(shots.shots[rows], head.widths)
    features = head.features_of(parts)
    if patches is not None:
        features = replace(features, patches=PatchScores._make(it[rows] for it in patches))
    counts, scene = head.scorer.counts[labels] - 1, shots.scene_means[shots.scene_rows[rows]]
    means = head.means_of(labels)
    rest = means + (means - scene) / counts[:, None].astype(np.float32)
    apart = (head.features_of(parts_of(it, head.widths)) for it in (scene, rest))
    return features, LeftOut(
        labels,
        shots.scenes[rows],
        shots.weights[rows],
        counts,
        next(apart),
        next(apart),
        counts > 0,
        names,
    )


def of_shots(
    head: Head,
    shots: Support,
    rows: Ints,
    ids: Ints,
    seen: Bools,
    names: Floats,
    patches: PatchScores | None = None,
) -> Iterator[OutOfFold]:
    """`ids` and `seen` are those of the `rows`."""

    def score(some: slice) -> OutOfFold:
        features, out = left_out(head, shots, rows[some], names, patches)
        scores = head.scorer(features, out._replace(seen=seen[some]))
        return OutOfFold.of(head, scores, ids[some], out.labels, seen[some])

    # A core for each run, since threads within one product mostly wait for each other.
    pool = ThreadPoolExecutor(min(cores(), MOST_AT_ONCE), "scoring")
    try:
        yield from pool.map(score, head.runs(len(rows)))
    finally:
        pool.shutdown(cancel_futures=True)


def of_tests(
    head: Head, ids: Ints, labels: Ints, embeddings: Callable[[Ints], Floats]
) -> Iterator[OutOfFold]:
    """`embeddings` gives those of some `ids`."""
    for some in head.runs(len(ids)):
        asked = embeddings(ids[some])
        scores = head.scorer(head.features_of(head.parts(asked), asked))
        yield OutOfFold.of(head, scores, ids[some], labels[some], np.zeros(len(asked), np.bool_))
