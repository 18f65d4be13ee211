"""Measure the close look through `Project`, for docs/close.md.

    python -m benchmarks.close DATA [--sets traps tiles transistors] [--draws 5] [--backbone NAME]

DATA holds the sets, each with train/, test/ and perhaps boxes.csv. Shots are seeded draws from
train/, and every picture of test/ is classified. `--time` gives its cost against `default` instead.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import main  # noqa: F401  (registers the `handful` package)
from handful.core.common.answers import Prediction
from handful.core.common.boxes import Box
from handful.core.common.results import Group, Lesson
from handful.core.images.labelling import classes_in
from handful.core.jobs import UNWATCHED
from handful.core.project import Project

SHOTS = 5
GOOD = "good"
TIMED_PICTURES = 20

Figures = Iterator[tuple[str, float]]


def meet(one: Box, other: Box) -> bool:
    across = min(one.right, other.right) > max(one.left, other.left)
    return across and min(one.bottom, other.bottom) > max(one.top, other.top)


def area(box: Box) -> float:
    return (box.right - box.left) * (box.bottom - box.top)


class Trial:
    """One set. Its pictures go through the network once, and each draw is taught and undone."""

    def __init__(self, project: Project, folder: Path) -> None:
        table = folder / "boxes.csv"
        self.project, self.marked = project, table.exists()
        classes = classes_in(folder, None, UNWATCHED, boxes=table if self.marked else None)
        self.truth = {source.path: one.name for one in classes for source in one.test}
        self.boxes = {path: boxes for one in classes for path, boxes in one.boxes.items()}
        self.lesson = project.prepare(folder / "train")

    def figures(self, seed: int) -> Figures:
        chance = random.Random(seed)
        groups = [
            replace(group, shots=tuple(chance.sample(group.shots, SHOTS)))
            for group in self.lesson.groups
        ]
        yield from self._sorting("no marks", groups)
        if self.marked:
            yield from self._sorting("marks", [self._with_marks(group) for group in groups])
        if good := [group for group in groups if group.name == GOOD]:
            yield from self._inspecting(good)

    def _sorting(self, title: str, groups: Sequence[Group]) -> Figures:
        answers, truth = self._answers(groups), list(self.truth.values())
        yield f"{title}: accuracy", balanced_accuracy_score(truth, [one.best for one in answers])
        yield f"{title}: answered", statistics.fmean(one.label is not None for one in answers)
        yield from self._locating(title, answers)

    def _inspecting(self, groups: Sequence[Group]) -> Figures:
        answers, title = self._answers(groups), "good parts only"
        good = [name == GOOD for name in self.truth.values()]
        yield f"{title}: AUROC", roc_auc_score(good, [one.familiarity for one in answers])
        for words, wanted in (("good passed", True), ("defects flagged", False)):
            own = (one for one, its in zip(answers, good, strict=True) if its == wanted)
            yield f"{title}: {words}", statistics.fmean(bool(one.label) == wanted for one in own)
        yield from self._locating(title, answers)

    def _locating(self, title: str, answers: Sequence[Prediction]) -> Figures:
        pairs = [
            (one.box, self.boxes[one.path]) for one in answers if one.box and one.path in self.boxes
        ]
        if pairs:
            met = (any(meet(box, true) for true in trues) for box, trues in pairs)
            yield f"{title}: box meets the true one", statistics.fmean(met)
            yield f"{title}: median area of a box", statistics.median(area(box) for box, _ in pairs)

    def _with_marks(self, group: Group) -> Group:
        shots = (replace(shot, boxes=self.boxes.get(shot.source, ())) for shot in group.shots)
        return replace(group, shots=tuple(shots))

    def _answers(self, groups: Sequence[Group]) -> list[Prediction]:
        self.project.teach(Lesson(tuple(groups), backbone=self.lesson.backbone))
        answers = {one.path: one for one in self.project.classify(list(self.truth))}
        self.project.undo()
        return [answers[path] for path in self.truth]


def measure(folder: Path, project: Project, draws: int) -> None:
    trial, figures = Trial(project, folder), defaultdict(list)
    for seed in range(draws):
        for name, value in trial.figures(seed):
            figures[name].append(100 * value)
    for name, values in figures.items():
        mean, spread = statistics.fmean(values), statistics.pstdev(values)
        print(f"{folder.name}, {name}: {mean:.1f} ± {spread:.1f}", flush=True)


def compare_times(folder: Path, projects: Sequence[Project]) -> None:
    """Processor time from file to answer. The looks take turns, so that both meet the same load."""
    classes = classes_in(folder, None, UNWATCHED)
    tests = [source.path for one in classes for source in one.test][: TIMED_PICTURES + 1]
    for project in projects:
        project.teach({one.name: [s.path for s in one.train[:SHOTS]] for one in classes})
    seconds: list[list[float]] = [[] for _ in projects]
    for pair in pairwise(tests):  # a lone picture would spin every core
        for project, own in zip(projects, seconds, strict=True):
            start = time.process_time()
            project.classify(list(pair), cache=False)
            own.append((time.process_time() - start) / len(pair))
    whole, close = map(statistics.median, seconds)
    print(f"{folder.name}: whole {whole:.3f} s, close {close:.3f} s, ratio {close / whole:.2f}")


def run() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=["traps", "tiles", "transistors"])
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--backbone", default="default")
    parser.add_argument("--time", action="store_true")
    options = parser.parse_args()
    for name in options.sets:
        with (
            tempfile.TemporaryDirectory() as scratch,
            Project.create(Path(scratch, "w.handful"), backbone="default") as whole,
            Project.create(
                Path(scratch, "c.handful"), backbone=options.backbone, look="close"
            ) as close,
        ):
            if options.time:
                compare_times(options.data / name, [whole, close])
            else:
                measure(options.data / name, close, options.draws)


if __name__ == "__main__":
    run()
