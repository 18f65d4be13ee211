"""What corrections, accepting and discovery achieve on Grocery's test photos.

python -m benchmarks.review GROCERY_FOLDER
"""

import argparse
import random
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import main  # noqa: F401  (registers the `handful` package)
from handful.core.images.finding import ClassFolder, find_classes
from handful.core.project import Project
from handful.core.review.filters import CONFIDENT
from handful.core.review.results import Results, Status

SHOTS, ROUNDS, EACH_ROUND, WITHHELD = 5, 10, 10, 10


def truth(path: str) -> str:
    return Path(path).parent.name


def started(
    folder: str, classes: list[ClassFolder], draw: random.Random, withheld: int = 0
) -> tuple[Project, set[str]]:
    """The Grocery base and a few shots of the other products; and the names of those withheld."""
    project = Project.create(Path(folder, "project.handful"), base="grocery")
    known = {one.name for one in project.snapshot().classes}
    new = [one for one in classes if one.name not in known]
    draw.shuffle(new)
    project.teach({one.name: draw.sample(one.train, SHOTS) for one in new[withheld:]})
    return project, {one.name for one in new[:withheld]}


def corrections(classes: list[ClassFolder], seed: int, *, in_order: bool) -> dict[str, float]:
    """Half the photos are reviewed. The other half is only ever scored."""
    draw = random.Random(seed)
    photos = [source for one in classes for source in one.test]
    draw.shuffle(photos)
    with tempfile.TemporaryDirectory() as folder, started(folder, classes, draw)[0] as project:
        apart = project.classify(photos[::2], glance=False)
        results = project.review.sort(photos[1::2])

        def accuracies() -> list[float]:
            return [
                100 * np.mean([one.best == truth(one.path) for one in project.rejudge(apart)]),
                100 * np.mean([(one.label or one.best) == truth(one.path) for one in results]),
            ]

        before, wrong = accuracies(), 0
        for _ in range(ROUNDS):
            rows = results.least_certain_first(results.rows(Status.PREDICTED, Status.UNKNOWN))
            chosen = rows[:EACH_ROUND] if in_order else draw.sample(sorted(rows), EACH_ROUND)
            lesson: dict[str, list[str]] = {}
            for one in map(results.at, chosen):
                lesson.setdefault(truth(one.path), []).append(one.path)
                wrong += one.best != truth(one.path)
            project.correct(lesson)
            results = project.review.results()
        after = accuracies()
    return {
        "accuracy before, other photos": before[0],
        "gain, other photos": after[0] - before[0],
        "gain, reviewed folder": after[1] - before[1],
        "of the 100, were wrong": wrong,
    }


def discovery(classes: list[ClassFolder], seed: int) -> dict[str, float]:
    """A class is found if it makes up more than half of some group."""
    with tempfile.TemporaryDirectory() as folder:
        project, withheld = started(folder, classes, random.Random(seed), WITHHELD)
        with project:
            results = project.review.sort([source for one in classes for source in one.test])
            groups = [Counter(map(truth, one.paths)) for one in project.review.discover()]
    tops = [(*group.most_common(1)[0], group.total()) for group in groups]
    found = [top for top in tops if top[0] in withheld and 2 * top[1] > top[2]]
    refused = [one.label is None for one in results if truth(one.path) in withheld]
    return {
        "withheld classes found": len({name for name, _, _ in found}),
        "of them, in the first 20 groups": len({top[0] for top in tops[:20] if top in found}),
        "groups offered": len(groups),
        "groups of withheld classes": len(found),
        "purity of those": purity(found),
        "purity of all groups": purity(tops),
        "withheld photos answered unknown": 100 * np.mean(refused),
    }


def accepting(classes: list[ClassFolder], seed: int) -> dict[str, float]:
    """At the default threshold."""
    with (
        tempfile.TemporaryDirectory() as folder,
        started(folder, classes, random.Random(seed))[0] as project,
    ):
        results = project.review.sort([source for one in classes for source in one.test])
        outlook = project.review.outlook()
        check = project.review.start_spot_check(seed=seed)
        lesson: dict[str, list[str]] = {}
        for path in check.paths:
            lesson.setdefault(truth(path), []).append(path)
        project.correct(lesson)
        checked = project.review.results()
        informed = project.review.outlook()

    def wrong(among: Results) -> int:
        return sum(one.label != truth(one.path) for one in among.among(among.confident(CONFIDENT)))

    return {
        "answers accepted": outlook.taken,
        "said to be likely wrong": outlook.wrong,
        "were wrong": wrong(results),
        "after a spot check: accepted": informed.taken,
        "said to be likely wrong then": informed.wrong,
        "were wrong then": wrong(checked),
    }


def bursts(folder: str) -> dict[str, float]:
    """Of camera-trap frames, whose names start with their burst's."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        Project.create(Path(scratch, "project.handful"), backbone="quick") as project,
    ):
        project.review.sort(folder)
        results = project.review.find_bursts()
    names = np.array([Path(path).name.partition("_")[0] for path in results.paths])
    alike, joined = names[1:] == names[:-1], results.burst[1:] == results.burst[:-1]
    return {
        "frames": len(results),
        "tiles": len(set(results.burst)),
        "neighbours of one burst": alike.sum(),
        "of them, joined": (alike & joined).sum(),
        "other neighbours joined": (~alike & joined).sum(),
    }


def purity(tops: list[tuple[str, int, int]]) -> float:
    return 100 * sum(most for _, most, _ in tops) / max(sum(size for _, _, size in tops), 1)


def show(title: str, draws: list[dict[str, float]]) -> None:
    print(f"\n{title}")
    for measure in draws[0]:
        values = [draw[measure] for draw in draws]
        print(f"  {measure:34}{np.mean(values):6.1f} ± {np.std(values):.1f}", flush=True)


def run() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="Grocery, with its train and test halves")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--traps", metavar="FOLDER", help="camera-trap frames, for bursts")
    options = parser.parse_args()
    if options.traps:
        show("Bursts", [bursts(options.traps)])
    classes, seeds = find_classes([options.folder]), range(options.draws)
    for title, in_order in (("least certain first", True), ("at random", False)):
        draws = [corrections(classes, seed, in_order=in_order) for seed in seeds]
        show(f"{ROUNDS * EACH_ROUND} corrections, {title}", draws)
    show("Accepting the confident answers", [accepting(classes, seed) for seed in seeds])
    show(f"Discovery, {WITHHELD} classes withheld", [discovery(classes, seed) for seed in seeds])


if __name__ == "__main__":
    run()
