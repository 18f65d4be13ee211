"""Drawn trays of coloured things, and a project that counts them."""

import csv
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw

from handful.core.common.boxes import Box
from handful.core.common.detections import Annotation, Named

COLOURS = {"cherry": (210, 30, 40), "pea": (40, 190, 60), "plum": (40, 50, 220)}


def tray(seed, names=("cherry", "pea"), count=5, grid=(4, 3), pitch=80):
    """A picture of `count` discs that take the `names` in turn, and what is true of it."""
    random, size = np.random.default_rng(seed), (grid[0] * pitch, grid[1] * pitch)
    shade = random.integers(110, 170, (3, 4, 1), np.uint8).repeat(3, axis=2)
    image = Image.fromarray(shade).resize(size, Image.Resampling.BICUBIC)
    objects = []
    for at, place in enumerate(random.permutation(grid[0] * grid[1])[:count].tolist()):
        middle = (np.array(divmod(place, grid[0])[::-1]) + random.uniform(0.4, 0.6, 2)) * pitch
        corners = np.r_[middle - (radius := random.uniform(0.26, 0.33) * pitch), middle + radius]
        name = names[at % len(names)]
        ImageDraw.Draw(image).ellipse(corners.tolist(), COLOURS[name])
        objects.append(Named(name, Box(*(corners / (size * 2)).round(4).tolist())))
    return image, Annotation(tuple(objects), complete=True)


def save_trays(folder, seeds, **options):
    """Writes the pictures, and returns the table of their boxes, which lies beside the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = [["path", "label", *Box._fields]]
    for seed in seeds:
        image, truth = tray(seed, **options)
        image.save(folder / f"{seed}.png")
        rows += [[f"{folder.name}/{seed}.png", name, *box] for name, box in truth.objects]
    with folder.with_suffix(".csv").open("w", newline="") as table:
        csv.writer(table).writerows(rows)
    return folder.with_suffix(".csv")


@pytest.fixture(scope="session")
def counting_file(tmp_path_factory, tiny_backbone):
    """Taught cherries and peas from trays 0 to 5. Copy it rather than change it."""
    from handful.core.project import Project

    folder = tmp_path_factory.mktemp("counting")
    with Project.create(
        folder / "trays.handful", backbone=tiny_backbone, look="objects"
    ) as project:
        project.teach(save_trays(folder / "trays", range(6)))
    return folder / "trays.handful"


@pytest.fixture
def counting_project(counting_file, tmp_path):
    from handful.core.project import Project

    with Project(shutil.copy(counting_file, tmp_path)) as project:
        yield project
