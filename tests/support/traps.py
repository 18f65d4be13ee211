"""A camera trap's card, drawn: clearings by day and by night, and what comes by."""

import random
from datetime import datetime, timedelta
from functools import cache

from PIL import ExifTags, Image, ImageDraw, ImageOps

SIZE = 640, 480
START = datetime(2024, 5, 6, 6)


def _fox(draw):
    coat, white, dark = (214, 98, 28), (245, 240, 230), (45, 30, 25)
    for x in (62, 76, 122, 136):
        draw.line((x, 80, x - 2, 124), dark, 7)
    draw.polygon((56, 60, 20, 62, 2, 92, 34, 90, 58, 76), coat)
    draw.polygon((12, 74, 2, 92, 22, 91), white)
    draw.ellipse((48, 50, 148, 96), coat)
    draw.polygon((136, 36, 140, 8, 153, 28, 164, 8, 170, 36, 198, 54, 150, 72, 130, 60), coat)
    draw.polygon((138, 66, 156, 54, 196, 55, 146, 86), white)
    draw.circle((167, 42), 3, dark)
    draw.circle((196, 54), 4, dark)


def _hare(draw):
    coat, white, dark = (176, 160, 140), (245, 240, 230), (40, 30, 25)
    draw.circle((54, 104), 11, white)
    for box in ((54, 62, 138, 124), (116, 44, 164, 80), (118, 0, 131, 54), (134, 2, 146, 52)):
        draw.ellipse(box, coat)
    draw.line((126, 96, 134, 124), coat, 9)
    draw.line((70, 122, 116, 122), coat, 9)
    draw.circle((147, 58), 4, dark)


def _boar(draw):
    coat, white = (48, 42, 58), (245, 240, 230)
    for x in (42, 60, 118, 136):
        draw.line((x, 90, x, 124), coat, 11)
    draw.ellipse((22, 26, 156, 106), coat)
    draw.polygon((128, 32, 146, 14, 154, 40, 196, 76, 192, 92, 130, 98), coat)
    draw.line((176, 88, 170, 68), white, 4)
    draw.circle((158, 58), 3, white)


ANIMALS = {"fox": _fox, "hare": _hare, "wild boar": _boar}


@cache
def _clearing(site):
    chance, image = random.Random(site), Image.new("RGB", SIZE, (98, 132, 84))
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, SIZE[0], 190), (120, 150, 125))
    for _ in range(14):
        x = chance.randrange(SIZE[0])
        draw.line((x, 0, x, chance.randint(190, 215)), (84, 70, 54), chance.randint(8, 22))
    for _ in range(2500):
        x, y, shade = chance.randrange(SIZE[0]), chance.randint(200, 480), chance.randint(-16, 16)
        draw.line((x, y, x + chance.randint(-3, 3), y - 10), (98 + shade, 132 + shade, 84), 3)
    return image


def frame(site, taken, animals=(), *, night=False):
    """`animals` are a name and a place across for each. Leaves sway, and a cloud's shadow moves."""
    chance, image = random.Random(f"{site} {taken}"), _clearing(site).copy()
    draw = ImageDraw.Draw(image)
    for leaf in range(12):
        draw.circle((20 + 17 * leaf + chance.randint(-2, 2), 40 + leaf % 3 * 12), 7, (96, 138, 92))
    for name, across in animals:
        ANIMALS[name](ImageDraw.Draw(cutout := Image.new("RGBA", (200, 130))))
        image.paste(cutout, (across, 240), cutout)
    shadow = Image.linear_gradient("L").rotate(chance.choice((0, 90, 180, 270))).resize(SIZE)
    image = Image.composite(image.point(lambda level: 0.75 * level), image, shadow)
    if night:
        image = ImageOps.grayscale(image).point(lambda level: 0.6 * level).convert("RGB")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 456, *SIZE), "black")
    draw.text((8, 458), f"{taken:%Y-%m-%d  %H:%M:%S}   CAM 01   12 C", "white", font_size=18)
    return image


def save_card(folder, visits, *, site=None):
    """A burst of three for each visit: minutes from the start, and what is seen. Returns them.

    That is None, or an animal's name and how many, with the pixels that they go between frames.
    """
    folder.mkdir(parents=True, exist_ok=True)
    bursts = []
    for number, (minutes, seen) in enumerate(visits):
        name, count, step = (*seen, 25)[:3] if seen else ("", 0, 0)
        bursts.append([folder / f"IMG_{3 * number + at + 1:04}.JPG" for at in range(3)])
        for at, path in enumerate(bursts[-1]):
            taken, exif = START + timedelta(minutes=minutes, seconds=at), Image.Exif()
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %X}"
            first = 10 if count > 1 else 40 + number * 97 % 300
            animals = [(name, first + 340 * each + step * at) for each in range(count)]
            night = not 5 <= taken.hour < 21
            frame(site or folder.name, taken, animals, night=night).save(
                path, exif=exif, quality=90
            )
    return bursts
