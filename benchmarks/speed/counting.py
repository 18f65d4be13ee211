"""Teaching, correcting and counting in a project that finds objects."""

import random
import shutil
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.objects import drawn, empty_project, read, table_of, teach
from benchmarks.speed.measuring import median, seconds
from handful.core.common.boxes import Box
from handful.core.common.detections import Annotation, Named
from handful.core.project import Project

TAUGHT, ASKED = 10, 20
LARGE, GRID = (6000, 4000), (6, 4)


def steps(data_set: str) -> dict[str, float]:
    pictures, tests = read(Path(data_set, "train.csv")), read(Path(data_set, "test.csv"))
    ten = {path: pictures[path] for path in [*(drawn(pictures, 0) | pictures)][:TAUGHT]}
    asked = random.Random(0).sample(list(tests), ASKED)
    with empty_project("default") as project:
        teach(project, ten)  # so that they have been read
    with empty_project("default") as project:
        project.load_backbone()
        taken = {"teaching": seconds(lambda: teach(project, ten))}
        taken["picture"] = seconds(lambda: project.classify(asked)) / ASKED
        fixes = ((path, Annotation(tuple(tests[path]), complete=True)) for path in asked)
        taken["correction"] = median(
            lambda: seconds(lambda: project.annotate([next(fixes)], correcting=True))
        )
    with (
        tempfile.TemporaryDirectory() as folder,
        Project.create(Path(folder, "p.handful"), look="close") as project,
    ):
        project.teach({"one": [*ten][:5], "other": [*ten][5:]})
        return taken | {"close": seconds(lambda: project.classify(asked)) / ASKED}


def mosaics(folder: str, data_set: str) -> None:
    """Two pictures of 24 megapixels, and boxes.csv with the objects of the first."""
    Path(folder).mkdir()
    (across, down), side = GRID, LARGE[0] // GRID[0]
    for half in ("test", "train"):
        pictures, image = read(Path(data_set, f"{half}.csv")), Image.new("RGB", LARGE)
        objects = list[Named]()
        for at, path in enumerate([*pictures][: across * down]):
            row, column = divmod(at, across)
            image.paste(Image.open(path).resize((side, side)), (column * side, row * side))
            for name, (left, top, right, bottom) in pictures[path]:
                xs = (column + left) / across, (column + right) / across
                ys = (row + top) / down, (row + bottom) / down
                objects.append(Named(name, Box(xs[0], ys[0], xs[1], ys[1])))
        image.save(Path(folder, f"{half}.jpg"))
    with table_of({Path("train.jpg"): objects}) as table:
        shutil.copy(table, folder)
