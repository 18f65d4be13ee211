from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from handful.core.images.labelling import classes_in
from handful.core.jobs import UNWATCHED
from tests.support.pictures import ramp
from tests.support.trees import folder_or_zip, summary

MARKS = [(0.25, 0.25, 0.5, 0.5), (0.75, 0.5, 1, 0.75)]


def mask(value=255, ground=0):
    values = np.full((64, 96), ground, np.uint8)
    values[16:32, 24:48] = values[32:48, 72:] = value
    return Image.fromarray(values)


def save(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def read(*items, name=None):
    return classes_in(items, name, UNWATCHED)


def marks(classes):
    return {
        (one.name, Path(source.path).name): [*one.boxes.get(source.path, ())]
        for one in classes
        for source in one.train + one.test
        if not source.problem
    }


@folder_or_zip
@pytest.mark.parametrize(
    "place",
    [
        *("{}/1.png", "{}/1.bmp", "{}/1_mask.png", "{}/mask/1.png", "{}/masks/1.jpg"),
        *("mask/{}/1.png", "ground_truth/{}/1_mask.png", "{}_masks/1.png"),
    ],
)
def test_masks_become_marks_and_never_examples(tmp_path, packed, place):
    root = tmp_path / "parts"
    for name, value in (("crack", 255), ("good", 0)):
        save(ramp(), root / name / "1.jpg")
        save(mask(value), root / place.format(name))
    expected = {("crack", "1.jpg"): MARKS, ("good", "1.jpg"): []}
    assert marks(read(packed(root))) == marks(read(*sorted(root.iterdir()))) == expected


@pytest.mark.parametrize(
    "image", [mask(1), mask(0, 255), mask(2).convert("P"), mask().convert("RGBA")]
)
def test_a_mask_may_have_any_two_values(tmp_path, image):
    save(Image.new("RGB", (96, 64), "grey"), tmp_path / "1.jpg")
    save(image, tmp_path / "1.png")
    save(image, tmp_path / "gone_mask.png")
    for items in ([tmp_path], sorted(tmp_path.iterdir())):
        assert marks(read(*items, name="crack")) == {("crack", "1.jpg"): MARKS}


def test_a_mask_that_could_be_of_two_photos_marks_neither(tmp_path):
    for name in ("crack", "good"):
        save(ramp(), tmp_path / name / "1.jpg")
    save(mask(), tmp_path / "masks/1.png")
    assert marks(read(tmp_path)) == {("crack", "1.jpg"): [], ("good", "1.jpg"): []}


@pytest.mark.parametrize("image", [ramp(), mask()], ids=["photos", "drawings"])
def test_a_class_called_mask_stays_a_class(tmp_path, image):
    for file in ("face/1.png", "mask/1.png", "twice/2.png", "twice/2.bmp"):
        save(image, tmp_path / file)
    assert summary(read(tmp_path)) == [("face", 1, 0), ("mask", 1, 0), ("twice", 2, 0)]
