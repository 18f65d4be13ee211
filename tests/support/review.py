"""A project that knows red and green, and a pile of red, green, blue and yellow pictures."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

COLOURS = {
    "red": (200, 30, 30),
    "green": (30, 180, 50),
    "blue": (30, 50, 210),
    "yellow": (235, 225, 40),
}
EACH = 8


def write_swatches(folder, colour, count, seed):
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    paths = [folder / f"{colour} {number}.png" for number in range(count)]
    for path in paths:
        pixels = COLOURS[colour] + random.normal(0, 12, (4, 4, 3))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).resize((56, 56)).save(path)
    return paths


def colour_of(path):
    return Path(path).stem.split()[0]


def write_burst(folder, colour, seconds, seed):
    """Frames of one colour, taken at these seconds past noon."""
    paths = []
    for path, second in zip(
        write_swatches(folder, colour, len(seconds), seed), seconds, strict=True
    ):
        exif = Image.Exif()
        taken = datetime(2024, 5, 6, 12) + timedelta(seconds=second)
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %X}"
        paths.append(path.with_suffix(".jpg"))
        with Image.open(path) as image:
            image.save(paths[-1], exif=exif)
        path.unlink()
    return paths


@pytest.fixture
def pile(tmp_path):
    for seed, colour in enumerate(COLOURS):
        write_swatches(tmp_path / "pile", colour, EACH, seed)
    (tmp_path / "pile" / "broken.jpg").write_bytes(b"\xff\xd8\xff nothing")
    return tmp_path / "pile"


@pytest.fixture
def two_colours(tmp_path, tiny_backbone):
    """The path of the project, closed."""
    from handful.core.project import Project

    path = tmp_path / "colours.handful"
    with Project.create(path, backbone=tiny_backbone) as project:
        shots = {c: write_swatches(tmp_path / "shots", c, 6, 10 + len(c)) for c in ("red", "green")}
        project.teach(shots)
        project.set_strictness(0.8)  # the tiny backbone finds yellow rather like red
    return path
