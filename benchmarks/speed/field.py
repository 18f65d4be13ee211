"""`default` on the field sets and Grocery, each with a project of five shots a class."""

import random
import shutil
import time
from itertools import chain, zip_longest
from pathlib import Path

from handful.core.images.finding import find_classes
from handful.core.project import Project

SETS = ("traps", "tiles", "transistors", "eurosat", "pets", "trash", "grocery")
SHOTS, PHOTOS = 5, 40  # the smallest set has no more, and each is to count alike


def projects_and_photos(folder: str, data: str) -> None:
    """Beside each set's project go its test photos, from one class after another."""
    for name in SETS:
        classes, draws = find_classes([Path(data, name)]), random.Random(0)
        draws.shuffle(classes)
        turns = zip_longest(*(draws.sample(one.test, len(one.test)) for one in classes))
        for photo in [*filter(None, chain(*turns))][:PHOTOS]:
            place = Path(folder, name, Path(photo.path).parent.name)
            place.mkdir(parents=True, exist_ok=True)
            shutil.copy(photo.path, place)
        base = "grocery" if name == "grocery" else None
        with Project.create(Path(folder, f"{name}.handful"), base=base) as project:
            project.load_backbone(may_download=True)
            project.load_words(may_download=True)
            known = {one.name for one in project.snapshot().classes}
            new = [one for one in classes if one.name not in known]
            project.teach({one.name: draws.sample(one.train, SHOTS) for one in new})


def classify(folder: str) -> dict[str, dict[str, float]]:
    """Each set's figures, with its project open and the backbone loaded."""
    figures = {}
    for name in SETS:
        with Project.open(Path(folder, f"{name}.handful")) as project:
            project.load_backbone()
            start = time.perf_counter()
            answers = project.classify([Path(folder, name)])
            seconds = time.perf_counter() - start
        right = sum(answer.best == Path(answer.path).parent.name for answer in answers)
        count = len(answers)
        figures[name] = {"seconds": seconds, "count": count, "accuracy": 100 * right / count}
    return figures
