"""Scoring a labelled folder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import PurePath

import numpy as np

from handful.core.actions import grouping
from handful.core.actions.answering import taught_head
from handful.core.actions.contents import Contents
from handful.core.actions.refitting import Fitter
from handful.core.common.arrays import Floats, Ints, unit
from handful.core.common.processor import quiet_blas
from handful.core.common.results import ClassScore, Evaluation, Lesson, Shot, Skipped
from handful.core.errors import HandfulError
from handful.core.images import scenes
from handful.core.images.finding import ClassFolder
from handful.core.images.scenes import Print
from handful.core.jobs import Job
from handful.core.learning.metrics import Tally, scene_weights
from handful.core.storage.state import ImageRow, Role

# A copy matches its original, and lies within this share of the way to an unrelated picture.
COPY_DISTANCE = 0.2
CLOSE_COPY_DISTANCE = 0.005  # 1 less the cosine: a small thing moves a picture very little
SAME_PICTURE = 0.99  # the match of two savings of one picture; still frames of a burst fall short
NEAREST = 3  # that are checked for being the original

_TAUGHT = "The project learned from it, so it can't test the project."


@quiet_blas
def evaluation_of(store: Contents, lesson: Lesson, foreign: Sequence[str], job: Job) -> Evaluation:
    """Score the lesson's test images, but no copy of what was taught, and each scene once."""
    head, state, sieve = taught_head(store), store.state, _Sieve(store, lesson)
    tests: list[Shot] = []
    labels: list[int] = []
    numbers: list[int] = []
    for done, group in enumerate(lesson.groups):
        job.step("Looking for copies", done, len(lesson.groups))
        if not group.tests:
            continue
        class_id = state.named(group.name).id
        fresh, firsts = sieve.fresh(class_id, group.tests)
        numbers += (firsts + len(tests)).tolist()
        tests += fresh
        labels += [state.places[class_id]] * len(fresh)

    cells: dict[tuple[int, int], list[str]] = defaultdict(list)
    truth, best, accuracy, refused = np.array(labels, np.int64), np.zeros(0, np.int64), None, 0
    if tests:
        verdicts = head.judge(np.stack([shot.embedding for shot in tests]), store.strictness)
        best, refused = verdicts.best, int((~verdicts.known).sum())
        weights = scene_weights(truth, np.array(numbers))
        share = float(np.average(best == truth, weights=weights))
        accuracy = Tally.of_one(share, len(set(numbers)), len(tests)).accuracy()
    for shot, *cell in zip(tests, labels, best.tolist(), strict=True):
        cells[cell[0], cell[1]].append(shot.source)
    return Evaluation(
        accuracy=accuracy,
        refused=refused,
        classes=tuple(_class_scores([row.name for row in state.classes], truth, best)),
        cells={cell: tuple(paths) for cell, paths in cells.items()},
        foreign=tuple(foreign),
        skipped=(*lesson.skipped, *sieve.skipped),
    )


def _class_scores(names: Sequence[str], truth: Ints, best: Ints) -> Iterator[ClassScore]:
    from sklearn.metrics import precision_recall_fscore_support

    if not len(truth):
        yield from (ClassScore(name, None, None, 0) for name in names)
        return
    precisions, recalls, _, counts = precision_recall_fscore_support(
        truth, best, labels=range(len(names)), zero_division=np.nan
    )
    for name, *shares, count in zip(names, precisions, recalls, counts, strict=True):
        precision, recall = (None if np.isnan(share) else float(share) for share in shares)
        yield ClassScore(name, precision, recall, int(count))


class _Sieve:
    """Takes copies out of a class's test images, and groups the rest into scenes."""

    def __init__(self, store: Contents, lesson: Lesson) -> None:
        self.skipped: list[Skipped] = []
        self._state, self._fitter = store.state, Fitter.of(store)
        self._taught = grouping.pictured_by_class(store.state)
        self._print_of = grouping.printer(self._fitter)
        sample = [[shot.thumbnail for shot in group.tests] for group in lesson.groups]
        self._bar = max(grouping.bar_for(self._fitter, store.state), grouping.bar_between(sample))

    def fresh(self, class_id: int, tests: Sequence[Shot]) -> tuple[list[Shot], Ints]:
        taught = [row for row in self._taught.get(class_id, []) if row.role != Role.HELD_OUT]
        distinct: dict[bytes, Shot] = {}
        for shot in tests:
            if shot.digest in self._state.learned_digests:
                self.skipped.append(Skipped(shot.source, _TAUGHT, False))
            elif (first := distinct.setdefault(shot.digest, shot)) is not shot:
                self._skip_copy(shot, first.source, "It counts once.")
        shots = list(distinct.values())
        if not shots:
            return [], np.zeros(0, np.int64)
        embeddings = np.stack([shot.embedding[: sum(self._fitter.widths)] for shot in shots])
        prints = [scenes.print_of(shot.thumbnail) for shot in shots]
        kept = self._without_copies(shots, unit(embeddings), prints, taught)
        if not kept:
            return [], np.zeros(0, np.int64)
        moments = [grouping.in_seconds(shots[row].taken) for row in kept]
        firsts = scenes.group_scenes(
            lambda at: prints[kept[at]], embeddings[kept], self._bar, moments
        )
        return [shots[row] for row in kept], firsts

    def _without_copies(
        self, shots: list[Shot], directions: Floats, prints: list[Print], taught: list[ImageRow]
    ) -> list[int]:
        reaches = np.full(len(shots), CLOSE_COPY_DISTANCE)
        if not self._fitter.close:
            reaches = COPY_DISTANCE * (1 - directions @ unit(self._fitter.background).T).mean(
                axis=1
            )
        examples = unit(self._fitter.embeddings(taught))
        kept: list[int] = []
        for row, (shot, direction) in enumerate(zip(shots, directions, strict=True)):
            own, cosines = prints[row], examples @ direction
            near = [taught[at] for at in _within(cosines, reaches[row])]
            frames = scenes.are_frames([own] * len(near), [*map(self._print_of, near)], self._bar)
            # Turning moves an embedding far, so there the print alone decides.
            any_near = [taught[at] for at in _within(cosines, np.inf)]
            turned = scenes.are_copies(
                [own] * len(any_near), [*map(self._print_of, any_near)], self._bar
            )
            originals = [*compress(near, frames), *compress(any_near, turned)]
            earlier = _within(directions[:row] @ direction, reaches[row])
            alike = scenes.matches([own] * len(earlier), [prints[at] for at in earlier])
            if originals:
                self._skip_copy(shot, originals[0].source, "The project learned from that.")
            elif earlier and alike.max() > SAME_PICTURE:
                self._skip_copy(shot, shots[earlier[alike.argmax()]].source, "It counts once.")
            else:
                kept.append(row)
        return kept

    def _skip_copy(self, shot: Shot, original: str, consequence: str) -> None:
        reason = f"It is all but the same picture as {PurePath(original).name}. {consequence}"
        self.skipped.append(Skipped(shot.source, reason, False))


def _within(cosines: Floats, reach: float) -> list[int]:
    nearest = np.argsort(-cosines)[:NEAREST]
    return nearest[1 - cosines[nearest] < reach].tolist()


def split_by_known(
    store: Contents, folders: Sequence[ClassFolder]
) -> tuple[list[ClassFolder], list[str]]:
    """Test images of the project's classes, and the names that are none of them.

    Of a folder with `train` and `test` halves only the test half counts.
    """
    halved = any(one.test for one in folders)
    known, foreign, unread = [], [], []
    for one in folders:
        tests = one.test if halved else one.train
        if (row := store.state.matching(one.name)) is not None:
            known.append(ClassFolder(row.name, (), tests, one.boxes))
        else:
            unread += [source for source in one.train + one.test if source.problem]
            foreign += [one.name] * any(not source.problem for source in tests)
    if not any(one.test for one in known):
        if unread and not foreign:
            raise HandfulError(f"{unread[0].path}: {unread[0].problem}")
        raise HandfulError(
            "None of those folders is named after a class of the project. "
            "Choose a folder that holds one folder of images for each class."
        )
    return [*known, ClassFolder("", (), tuple(unread))], foreign
