"""A sample inspection: metal plates on a belt, a few of them with a small defect."""

import math
import random
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw, ImageFilter

from handful.core.images.sample import SHOTS, Sample, write_pictures
from handful.core.jobs import UNWATCHED, Job

SIDE = 640
OVERSAMPLING = 2
GOOD_PARTS = 12  # from five, a quarter of the good ones are stopped
GOOD, DEFECT = "Good", "Scratch"
BELT, STEEL, EDGE = (46, 66, 72), (186, 191, 198), (120, 126, 136)

Defect = Callable[[ImageDraw.ImageDraw, float, float, random.Random], None]
_UNIT = SIDE * OVERSAMPLING / 100


def _oval(draw: ImageDraw.ImageDraw, colour: tuple[int, ...], x: float, y: float, r: float) -> None:
    draw.circle((x * _UNIT, y * _UNIT), r * _UNIT, colour)


def scratch(draw: ImageDraw.ImageDraw, x: float, y: float, chance: random.Random) -> None:
    angle, half = chance.uniform(0, math.pi), chance.uniform(5, 7)
    points = [
        (
            (x + step * half / 2 * math.cos(angle) + chance.uniform(-0.4, 0.4)) * _UNIT,
            (y + step * half / 2 * math.sin(angle) + chance.uniform(-0.4, 0.4)) * _UNIT,
        )
        for step in range(-2, 3)
    ]
    draw.line([(across + 4, down + 4) for across, down in points], (240, 242, 246), 5)
    draw.line(points, (70, 72, 80), 6, joint="curve")


def rust(draw: ImageDraw.ImageDraw, x: float, y: float, chance: random.Random) -> None:
    for _ in range(60):
        colour = chance.randint(125, 175), chance.randint(62, 92), chance.randint(25, 45)
        _oval(draw, colour, chance.gauss(x, 1.6), chance.gauss(y, 1.6), chance.uniform(0.2, 1))


def _grain(size: tuple[int, int], chance: random.Random) -> Image.Image:
    """Noise about mid grey, stretched from `size` to the picture's."""
    noise = Image.frombytes("L", size, chance.randbytes(size[0] * size[1]))
    faint = noise.point(lambda level: 128 + (level - 128) // 16)
    return faint.resize((SIDE * OVERSAMPLING,) * 2, Image.Resampling.BILINEAR).convert("RGB")


def plate(defect: Defect | None, chance: random.Random) -> Image.Image:
    side = SIDE * OVERSAMPLING
    metal = Image.new("RGB", (side, side), STEEL)
    metal = ImageChops.add(metal, _grain((12, side // 3), chance), offset=-128)
    draw, shape = ImageDraw.Draw(metal), Image.new("L", metal.size)
    outline, cut = [edge * _UNIT for edge in (12, 18, 88, 82)], ImageDraw.Draw(shape)
    cut.rounded_rectangle(outline, 7 * _UNIT, 255)
    draw.rounded_rectangle(outline, 7 * _UNIT, outline=EDGE, width=round(_UNIT))
    for x, y, r in ((22, 28, 3), (78, 28, 3), (22, 72, 3), (78, 72, 3), (50, 50, 8)):
        _oval(draw, EDGE, x, y, r + 1.2)
        _oval(cut, (0,), x, y, r)
    if defect:
        across = 50 + chance.choice((-1, 1)) * chance.uniform(18, 27)
        defect(draw, across, chance.uniform(41, 59), chance)
    belt = ImageChops.add(Image.new("RGB", metal.size, BELT), _grain((320, 320), chance), 1, -128)
    turn, shift = chance.uniform(-7, 7), (chance.randint(-45, 45), chance.randint(-45, 45))
    metal, shape = (
        one.rotate(turn, Image.Resampling.BILINEAR, translate=shift) for one in (metal, shape)
    )
    picture = Image.composite(metal, belt, shape).reduce(OVERSAMPLING)
    light = chance.uniform(0.93, 1.07)
    return picture.filter(ImageFilter.GaussianBlur(0.4)).point(lambda level: level * light)


def draw_inspection(folder: Path, job: Job = UNWATCHED) -> Sample:
    """Good parts to begin with, one defect to teach, and queries with another defect too."""
    sample = Sample(folder / "Known", folder / DEFECT, folder / "To inspect")
    wanted: list[tuple[Path, Defect | None]] = []
    wanted += [(sample.base / GOOD / f"good {n + 1}.jpg", None) for n in range(GOOD_PARTS)]
    wanted += [(sample.new_class / f"scratch {n + 1}.jpg", scratch) for n in range(SHOTS)]
    queries = (None, scratch, None, rust, scratch, None)
    wanted += [(sample.queries / f"part {n + 1}.jpg", each) for n, each in enumerate(queries)]
    write_pictures(wanted, plate, job)
    return sample
