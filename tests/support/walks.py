"""Drawn pictures in the folders that the manual's walk-throughs name."""

import random
import shutil

from handful.core.images.inspection_sample import draw_inspection, plate, rust
from handful.core.images.sample import draw_sample
from tests.support.objects import save_trays
from tests.support.traps import ANIMALS, save_card


def recognise(top):
    sample = draw_sample(top / "drawn")
    shutil.move(sample.base, top / "photos")
    shutil.move(sample.new_class, top / "Rocket")
    shutil.move(sample.queries, top / "inbox")


def inspect(top):
    sample, chance = draw_inspection(top / "drawn"), random.Random(1)
    shutil.move(sample.base / "Good", top / "good")
    shutil.move(sample.new_class, top / "scratch")
    shutil.move(sample.queries, top / "inbox")
    for name, defect in (("good", None), ("rust", rust)):
        (top / "test" / name).mkdir(parents=True)
        for number in range(3):
            plate(defect, chance).save(top / "test" / name / f"{number}.jpg")


def survey(top, visits=7):
    chance = random.Random(3)
    for site, animals in (("Brook", ANIMALS), ("Old oak", ["fox", "hare"])):
        minutes = sorted(chance.sample(range(0, 1200 * visits, 45), visits))
        seen = ((chance.choice([*animals]), 1) if at % 3 == 1 else None for at in range(visits))
        save_card(top / "cards" / site, zip(minutes, seen, strict=True))
    (top / "species.txt").write_text("\n".join(ANIMALS))
    (top / "sites.csv").write_text("site,latitude,longitude\nBrook,51.2,4.4\nOld oak,51.3,4.5\n")


def count(top):
    save_trays(top / "trays", range(4), count=14, grid=(6, 4)).rename(top / "boxes.csv")
    save_trays(top / "inbox", range(10, 13), count=11, grid=(6, 4))


def benchmark(top):
    drawn = draw_sample(top / "drawn").base
    for path in drawn.glob("*/*.jpg"):
        half = "test" if int(path.stem.split()[-1]) > 16 else "train"
        (folder := top / "data" / half / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.move(path, folder)
    (top / "data/class_order.txt").write_text("\n".join(sorted(it.name for it in drawn.iterdir())))


WALKS = {one.__name__: one for one in (recognise, inspect, survey, count, benchmark)}
