"""A sample to learn the program on, with pictures that it draws itself."""

import colorsys
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from PIL import Image, ImageDraw, ImageOps

from handful.core.common.files import written_whole
from handful.core.jobs import UNWATCHED, Job

SIDE = 256
OVERSAMPLING = 2  # Pillow draws without smoothing
BASE_EXAMPLES = 24
SHOTS = 5
WHITE, INK, WOOD, LEAF, GOLD = "#fbfbf8", "#2b2d42", "#8a5a3c", "#3f9d5b", "#ffc53d"

Subject = TypeVar("Subject")


class _Pen:
    """Draws on a square that runs from 0 to 100."""

    def __init__(self, image: Image.Image) -> None:
        self._draw = ImageDraw.Draw(image)
        self._unit = image.width / 100

    def _scaled(self, numbers: tuple[float, ...]) -> list[float]:
        return [number * self._unit for number in numbers]

    def oval(self, colour: str, x: float, y: float, across: float, down: float = 0) -> None:
        down = down or across
        self._draw.ellipse(self._scaled((x - across, y - down, x + across, y + down)), colour)

    def dome(self, colour: str, x: float, y: float, across: float, up: float) -> None:
        self._draw.pieslice(
            self._scaled((x - across, y - up, x + across, y + up)), 180, 360, colour
        )

    def box(self, colour: str, *corners: float) -> None:
        self._draw.rounded_rectangle(self._scaled(corners), self._unit * 1.5, colour)

    def shape(self, colour: str, *points: float) -> None:
        self._draw.polygon(self._scaled(points), colour)

    def line(self, colour: str, width: float, *points: float) -> None:
        self._draw.line(self._scaled(points), colour, round(width * self._unit), joint="curve")


def _fish(pen: _Pen, main: str, trim: str) -> None:
    pen.shape(trim, 66, 50, 92, 30, 86, 50, 92, 70)
    pen.shape(trim, 32, 34, 52, 18, 60, 38)
    pen.oval(main, 42, 50, 33, 20)
    pen.shape(trim, 40, 52, 56, 48, 52, 63)
    pen.oval(WHITE, 24, 45, 5)
    pen.oval(INK, 23, 45, 2.5)


def _flower(pen: _Pen, main: str, trim: str) -> None:
    pen.line(LEAF, 3, 50, 45, 50, 94)
    pen.shape(LEAF, 50, 86, 58, 72, 74, 68, 66, 82)
    for petal in range(7):
        angle = petal * math.tau / 7
        pen.oval(main, 50 + 18 * math.sin(angle), 35 - 18 * math.cos(angle), 9)
    pen.oval(GOLD, 50, 35, 11)
    pen.oval(trim, 50, 35, 4)


def _house(pen: _Pen, main: str, trim: str) -> None:
    pen.box(WOOD, 64, 16, 73, 40)
    pen.box(main, 20, 44, 80, 88)
    pen.shape(trim, 10, 47, 50, 12, 90, 47)
    pen.box(WOOD, 28, 60, 44, 88)
    pen.box(WHITE, 54, 57, 72, 74)
    pen.line(main, 1.5, 63, 57, 63, 74)
    pen.line(main, 1.5, 54, 65.5, 72, 65.5)


def _boat(pen: _Pen, main: str, trim: str) -> None:
    pen.line(WOOD, 2, 52, 8, 52, 72)
    pen.shape(main, 49, 12, 49, 66, 16, 66)
    pen.shape(WHITE, 55, 22, 55, 66, 82, 66)
    pen.shape(trim, 10, 71, 90, 71, 76, 88, 24, 88)
    for x in range(10, 100, 16):
        pen.dome("#4c9be8", x, 92, 9, 7)


def _mushroom(pen: _Pen, main: str, trim: str) -> None:
    pen.oval(LEAF, 50, 88, 28, 5)
    pen.shape("#ead9b8", 41, 50, 59, 50, 63, 88, 37, 88)
    pen.dome(main, 50, 54, 40, 40)
    for x, y, size in ((30, 40, 6), (50, 27, 7), (69, 41, 6), (50, 46, 3.5)):
        pen.oval(WHITE, x, y, size)


def _car(pen: _Pen, main: str, trim: str) -> None:
    pen.shape(main, 22, 50, 33, 28, 64, 28, 78, 50)
    pen.box(main, 6, 47, 94, 70)
    pen.shape(WHITE, 29, 47, 36, 33, 47, 33, 47, 47)
    pen.shape(WHITE, 51, 47, 51, 33, 61, 33, 70, 47)
    pen.oval(GOLD, 90, 54, 3)
    for x in (27, 73):
        pen.oval(INK, x, 70, 11)
        pen.oval(trim, x, 70, 5)


def _rocket(pen: _Pen, main: str, trim: str) -> None:
    pen.shape("#ff7a33", 41, 76, 59, 76, 50, 98)
    pen.shape(GOLD, 45, 76, 55, 76, 50, 89)
    pen.shape(trim, 38, 50, 22, 72, 22, 84, 50, 68, 78, 84, 78, 72, 62, 50)
    pen.oval(main, 50, 46, 16, 35)
    pen.shape(trim, 50, 2, 61, 21, 39, 21)
    pen.box(INK, 42, 73, 58, 79)
    pen.oval(WHITE, 50, 40, 9)
    pen.oval("#4c9be8", 50, 40, 6)


Drawing = Callable[[_Pen, str, str], None]
BASE_CLASSES: dict[str, Drawing] = {
    "Boat": _boat,
    "Car": _car,
    "Fish": _fish,
    "Flower": _flower,
    "House": _house,
    "Mushroom": _mushroom,
}
NEW_CLASS = "Rocket"


def _colour(hue: float, lightness: float, saturation: float) -> str:
    channels = colorsys.hls_to_rgb(hue % 1, lightness, saturation)
    return "#" + bytes(round(channel * 255) for channel in channels).hex()


def _picture(drawing: Drawing, chance: random.Random) -> Image.Image:
    side, hue = SIDE * OVERSAMPLING, chance.random()
    size = round(side * chance.uniform(0.66, 0.88))
    subject = Image.new("RGBA", (size, size))
    drawing(
        _Pen(subject), _colour(hue, 0.56, 0.72), _colour(hue + chance.uniform(0.1, 0.3), 0.4, 0.6)
    )
    if chance.random() < 0.5:
        subject = subject.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    subject = subject.rotate(chance.uniform(-20, 20))
    picture = Image.new("RGB", (side, side), _colour(hue + chance.uniform(0.35, 0.65), 0.86, 0.55))
    picture.paste(
        subject, (chance.randint(0, side - size), chance.randint(0, side - size)), subject
    )
    return picture.reduce(OVERSAMPLING)


def _stranger() -> Image.Image:
    """Like none of the classes, to show the answer "unknown"."""
    fractal = Image.effect_mandelbrot((SIDE, SIDE), (-0.76, 0.09, -0.73, 0.12), 255)
    return ImageOps.colorize(ImageOps.equalize(fractal), "#101c48", "#ffe9b8", "#d1583b")


@dataclass(frozen=True)
class Sample:
    base: Path  # a folder of class folders
    new_class: Path  # a handful of pictures of one more class
    queries: Path  # fresh pictures to classify


def draw_sample(folder: Path, job: Job = UNWATCHED) -> Sample:
    """Write the sample's pictures under `folder`. They are the same every time."""
    sample = Sample(folder / "Known", folder / NEW_CLASS, folder / "To classify")
    wanted: list[tuple[Path, Drawing | None]] = [
        (sample.base / name / f"{name.lower()} {number + 1}.jpg", drawing)
        for name, drawing in BASE_CLASSES.items()
        for number in range(BASE_EXAMPLES)
    ]
    wanted += [(sample.new_class / f"rocket {number + 1}.jpg", _rocket) for number in range(SHOTS)]
    queries = (_rocket, _fish, None, _rocket, _house, _boat)
    wanted += [(sample.queries / f"picture {n + 1}.jpg", each) for n, each in enumerate(queries)]
    write_pictures(wanted, lambda one, chance: _picture(one, chance) if one else _stranger(), job)
    return sample


def write_pictures(
    wanted: Sequence[tuple[Path, Subject]],
    draw: Callable[[Subject, random.Random], Image.Image],
    job: Job,
) -> None:
    chance = random.Random(7)
    for done, (path, subject) in enumerate(wanted):
        job.step("Drawing pictures", done, len(wanted))
        path.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(path) as scratch:
            draw(subject, chance).save(scratch, "JPEG", quality=92)
