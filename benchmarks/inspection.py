"""Measure an inspection through `Project`, for docs/inspection.md.

    python -m benchmarks.inspection DATA [--sets …] [--trials good named new] [--draws 5]

DATA holds the sets, each with train/ and test/, and in both `good` beside folders of defects. Shots
are seeded draws from train/, and every picture of test/ is classified.
"""

import argparse
import random
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import main  # noqa: F401  (registers the `handful` package)
from handful.core.common.answers import Prediction
from handful.core.common.results import Group, Lesson
from handful.core.common.verdicts import CHECK, FAIL, PASS
from handful.core.images.labelling import classes_in
from handful.core.jobs import UNWATCHED
from handful.core.project import Project

SETS = "toothbrushes", "castings", "pills", "stains", "fabric", "tiles", "transistors"
GOOD, SHOTS, MORE_SHOTS = "good", 5, 20

Figures = Iterator[tuple[str, float]]
Answers = Mapping[str, Sequence[Prediction]]  # by their true class


class Trial:
    """One set. Each draw is taught, asked and undone."""

    def __init__(self, project: Project, folder: Path) -> None:
        self.project, self.lesson = project, project.prepare(folder / "train")
        classes = classes_in(folder, None, UNWATCHED)
        self.tests = {one.name: [source.path for source in one.test] for one in classes}
        self.defects = [name for name in self.tests if name != GOOD]

    def good(self, seed: int) -> Figures:
        """Good parts alone."""
        for count in (SHOTS, MORE_SHOTS):
            for name, value in self._taught([self._drawn(GOOD, count, seed)], self._verdicts):
                yield f"{count} good: {name}", value

    def named(self, seed: int) -> Figures:
        """Five of every class."""

        def figures(answers: Answers) -> Figures:
            yield from self._verdicts(answers)
            pairs = [(name, one.best) for name, some in answers.items() for one in some]
            yield "accuracy", balanced_accuracy_score(*zip(*pairs, strict=True))

        for name, value in self._taught(
            [self._drawn(it, SHOTS, seed) for it in self.tests], figures
        ):
            yield f"named: {name}", value

    def new(self, seed: int) -> Figures:
        """All but one kind of defect, which is another in each draw."""
        if len(self.defects) < 2:
            return
        untaught = self.defects[seed % len(self.defects)]

        def figures(answers: Answers) -> Figures:
            taught = [one for name in self.defects if name != untaught for one in answers[name]]
            for kind, some in (("untaught", answers[untaught]), ("taught", taught)):
                if stopped := [one for one in some if one.verdict != PASS]:
                    named = (one.label is not None for one in stopped)
                    yield f"new: stopped {kind} defects that get a name", statistics.fmean(named)

        groups = [self._drawn(name, SHOTS, seed) for name in self.tests if name != untaught]
        yield from self._taught(groups, figures)

    def _drawn(self, name: str, count: int, seed: int) -> Group:
        group = next(one for one in self.lesson.groups if one.name == name)
        return replace(group, shots=tuple(random.Random(seed).sample(group.shots, count)))

    def _taught(self, groups: Sequence[Group], figures: Callable[[Answers], Figures]) -> Figures:
        self.project.teach(Lesson(tuple(groups), backbone=self.lesson.backbone))
        yield from figures({name: self.project.classify(it) for name, it in self.tests.items()})
        self.project.undo()

    def _verdicts(self, answers: Answers) -> Figures:
        good, defects = answers[GOOD], [one for name in self.defects for one in answers[name]]
        head, inspection = self.project.head, self.project.snapshot().inspection
        flaws = [head.judge(one.embedding[None]).flaws[0] for one in (*good, *defects)]
        yield "AUROC", roc_auc_score([False] * len(good) + [True] * len(defects), flaws)
        for name, some, verdict in (
            ("good parts pass", good, PASS),
            ("good parts to check", good, CHECK),
            ("good parts fail", good, FAIL),
            ("defects pass", defects, PASS),
        ):
            yield name, statistics.fmean(one.verdict == verdict for one in some)
        yield "forecast to check", inspection.now.checked
        yield "forecast to fail", inspection.now.failed


def measure(folder: Path, options: argparse.Namespace) -> dict[str, float]:
    figures = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Project.create(Path(scratch, "p.handful"), backbone=options.backbone, look="close") as made,
    ):
        trial = Trial(made, folder)
        for kind in options.trials:
            for seed in range(options.first_seed, options.first_seed + options.draws):
                for name, value in getattr(trial, kind)(seed):
                    figures[name].append(100 * value)
    return {name: statistics.fmean(values) for name, values in figures.items()}


def run() -> None:
    parser, trials = argparse.ArgumentParser(description=__doc__), ("good", "named", "new")
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--trials", nargs="+", choices=trials, default=trials)
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--backbone", default="default")
    options = parser.parse_args()
    columns = [measure(options.data / name, options) for name in options.sets]
    print(f"| Per cent | {' | '.join(options.sets)} | Mean |\n{'|---' * (len(columns) + 2)}|")
    for name in dict.fromkeys(name for column in columns for name in column):
        mean = statistics.fmean(column[name] for column in columns if name in column)
        cells = (f"{column[name]:.1f}" if name in column else "" for column in columns)
        print(f"| {name} | {' | '.join(cells)} | {mean:.1f} |")


if __name__ == "__main__":
    run()
