"""Scoring a labelled folder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import numpy as np

from handful.core.actions import grouping
from handful.core.actions.answering import taught_head
from handful.core.actions.contents import Contents
from handful.core.actions.refitting import Fitter
from handful.core.common.arrays import Ints, blocks, unit
from handful.core.common.processor import quiet_blas
from handful.core.common.results import (
    ClassScore,
    Evaluation,
    InspectionScore,
    Lesson,
    Outcomes,
    Shot,
    Skipped,
)
from handful.core.common.verdicts import VERDICTS, means_good
from handful.core.errors import HandfulError
from handful.core.images import scenes
from handful.core.images.finding import ClassFolder
from handful.core.images.prints import Print, matches, unpacked
from handful.core.jobs import Job
from handful.core.learning.metrics import Tally, scene_weights
from handful.core.storage.state import Role

# Another frame of a taught picture lies within this share of the way to an unrelated one.
FRAME_DISTANCE = 0.2
CLOSE_FRAME_DISTANCE = 0.005  # 1 less the cosine: a small thing moves a picture very little
NEAREST = 3  # that are checked for being the original
SAME_PICTURE = 0.99  # the match of two savings of one picture; still frames of a burst fall short

_TAUGHT = "The project learned from it, so it can't test the project."


@quiet_blas
def evaluation_of(store: Contents, lesson: Lesson, foreign: Sequence[str], job: Job) -> Evaluation:
    """Score the lesson's test images, but no copy of what was taught, and each scene once."""
    head, state, sieve = taught_head(store), store.state, _Sieve(store)
    tests: list[Shot] = []
    labels: list[int] = []
    numbers: list[int] = []
    for done, group in enumerate(lesson.groups):
        job.step("Looking for copies", done, len(lesson.groups))
        if not group.tests or state.matching(group.name) is None:
            continue
        class_id = state.named(group.name).id
        fresh, firsts = sieve.fresh(class_id, group.tests)
        numbers += (firsts + len(tests)).tolist()
        tests += fresh
        labels += [state.places[class_id]] * len(fresh)

    cells: dict[tuple[int, int], list[str]] = defaultdict(list)
    truth, best, accuracy, refused = np.array(labels, np.int64), np.zeros(0, np.int64), None, 0
    if tests:
        for rows in blocks(len(tests), head.classes):
            embeddings = np.stack([shot.embedding for shot in tests[rows]])
            verdicts = head.judge(embeddings, store.strictness)
            best, refused = np.r_[best, verdicts.best], refused + int((~verdicts.known).sum())
        weights = scene_weights(truth, np.array(numbers))
        share = float(np.average(best == truth, weights=weights))
        accuracy = Tally.of_one(share, len(set(numbers)), len(tests)).accuracy()
    for shot, *cell in zip(tests, labels, best.tolist(), strict=True):
        cells[cell[0], cell[1]].append(shot.source)
    inspection = _inspection_score(store, lesson) if head.scorer.limits else None
    if inspection and (head.classes == 1 or not tests):  # there is no naming to score
        good, defects = inspection.total(good=True), inspection.total(good=False)
        right, parts = (
            len(good.passed + defects.checked + defects.failed),
            good.parts + defects.parts,
        )
        accuracy = Tally.of_one(right / parts, parts, parts).accuracy()
        sieve.skipped = [one for one in sieve.skipped if one.reason == _TAUGHT]
    return Evaluation(
        accuracy=accuracy,
        refused=refused,
        classes=tuple(_class_scores([row.name for row in state.classes], truth, best)),
        cells={cell: tuple(paths) for cell, paths in cells.items()},
        foreign=tuple(foreign),
        skipped=(*lesson.skipped, *sieve.skipped),
        inspection=inspection,
    )


def _inspection_score(store: Contents, lesson: Lesson) -> InspectionScore | None:
    """Only the very same file is a copy here: on a fixture, a small flaw is all that differs."""
    head, state, folders = taught_head(store), store.state, []
    flaws: dict[bool, list[float]] = {True: [], False: []}
    for group in lesson.groups:
        fresh = {one.digest: one for one in group.tests if one.digest not in state.learned_digests}
        if not (shots := [*fresh.values()]):
            continue
        found = head.judge(np.stack([shot.embedding for shot in shots]), store.strictness)
        assert found.verdict is not None and found.flaws is not None
        row, paths = state.matching(group.name), np.array([shot.source for shot in shots], object)
        good = row.id in state.passing if row else means_good(group.name)
        by_verdict = (tuple(paths[found.verdict == at]) for at in range(len(VERDICTS)))
        folders.append(Outcomes(group.name, good, *by_verdict))
        flaws[good] += found.flaws.tolist()
    ranked, auroc = np.sort(flaws[True]), None
    if flaws[True] and flaws[False]:
        under = ranked.searchsorted(flaws[False], "left") + ranked.searchsorted(
            flaws[False], "right"
        )
        auroc = float(under.mean() / 2 / len(ranked))
    return InspectionScore(tuple(folders), auroc) if folders else None


def _class_scores(names: Sequence[str], truth: Ints, best: Ints) -> Iterator[ClassScore]:
    counts, given, right = (
        np.bincount(some, minlength=len(names)).tolist()
        for some in (truth, best, truth[truth == best])
    )
    for name, count, answers, hits in zip(names, counts, given, right, strict=True):
        precision, recall = (hits / among if among else None for among in (answers, count))
        yield ClassScore(name, precision, recall, count)


class _Sieve:
    """Takes copies out of a class's test images, and groups the rest into scenes."""

    def __init__(self, store: Contents) -> None:
        self.skipped: list[Skipped] = []
        self._state, self._fitter = store.state, Fitter.of(store)
        self._taught = grouping.pictured_by_class(store.state)
        self._print_of = grouping.printer(self._fitter)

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
        directions, start = (
            unit(np.vstack([self._fitter.embeddings(taught), embeddings])),
            len(taught),
        )
        prints = unpacked([shot.print for shot in shots])

        def print_at(row: int) -> Print:
            return self._print_of(taught[row]) if row < start else prints[row - start]

        moments = [None] * start + [grouping.in_seconds(shot.taken) for shot in shots]
        known = np.array([row.scene for row in taught] + [0] * len(shots), np.int64)
        groups, kept = scenes.group_scenes(print_at, directions, moments, known), []
        unrelated = unit(self._fitter.background).mean(axis=0) if not self._fitter.close else None
        for row, shot in enumerate(shots, start):
            kin = np.flatnonzero(groups[:row] == groups[row])
            kin = kin[np.argsort(-directions[kin] @ directions[row])]
            reach = CLOSE_FRAME_DISTANCE
            if unrelated is not None:
                reach = FRAME_DISTANCE * (1 - directions[row] @ unrelated)
            # Another animal at the same camera is of that scene too, and yet a test.
            originals = (
                taught[at]
                for at in kin[kin < start][:NEAREST].tolist()
                if 1 - directions[at] @ directions[row] < reach
                or scenes.are_copies(print_at(at), print_at(row))
            )
            twin = next(iter(kin[kin >= start].tolist()), None)
            if original := next(originals, None):
                self._skip_copy(shot, original.source, "The project learned from that.")
            elif twin is not None and matches([print_at(row)], [print_at(twin)]) > SAME_PICTURE:
                self._skip_copy(shot, shots[twin - start].source, "It counts once.")
            else:
                kept.append(row)
        return [shots[row - start] for row in kept], np.unique(groups[kept], return_inverse=True)[1]

    def _skip_copy(self, shot: Shot, original: str, consequence: str) -> None:
        reason = f"It is all but the same picture as {PurePath(original).name}. {consequence}"
        self.skipped.append(Skipped(shot.source, reason, False))


def split_by_known(
    store: Contents, folders: Sequence[ClassFolder]
) -> tuple[list[ClassFolder], list[str]]:
    """Test images of the project's classes, and the names that are none of them.

    Of a folder with `train` and `test` halves only the test half counts. To an inspection, a
    folder of another name holds a defect that it was not taught.
    """
    halved = any(one.test for one in folders)
    inspects = (head := store.head()) is not None and head.scorer.limits is not None
    known, foreign, unread = [], [], []
    for one in folders:
        tests = one.test if halved else one.train
        if (row := store.state.matching(one.name)) is not None:
            known.append(ClassFolder(row.name, (), tests, one.boxes))
        elif inspects and any(not source.problem for source in tests):
            known.append(ClassFolder(one.name, (), tests))
        else:
            unread += [source for source in one.train + one.test if source.problem]
            foreign += [one.name] * any(not source.problem for source in tests)
    if not any(one.test for one in known):
        if unread and not foreign:
            raise HandfulError(f"{unread[0].path}: {unread[0].problem}")
        wanted = "a folder that holds one folder of images for each class"
        wanted = "a table or an export of boxes" if store.detector() else wanted
        raise HandfulError(
            f"None of those folders is named after a class of the project. Choose {wanted}."
        )
    return [*known, ClassFolder("", (), tuple(unread))], foreign
