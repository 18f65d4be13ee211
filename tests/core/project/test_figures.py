"""A project's figures count scenes, and only pictures that are a fair test."""

import io
import random
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from handful.core.common.results import Concern, Lesson
from handful.core.project import Project
from tests.support.backbones import save_tiny_dinov2
from tests.support.projects import COLOURS, pictures


def photo(colour, seed, scenery=None):
    """With fine detail of its own, as photos have. `scenery` is detail that others share."""
    detail = np.random.default_rng([seed, *COLOURS[colour]]).normal(0, 25, (32, 32, 1))
    if scenery is not None:
        detail = detail / 2 + np.random.default_rng(scenery).normal(0, 25, detail.shape)
    levels = (np.array(COLOURS[colour]) * (1 + detail / 150)).clip(0, 255)
    return Image.fromarray(levels.astype(np.uint8)).resize((160, 160))


def burst(image, frames=5, seed=0):
    draw = random.Random(seed)

    def frame():
        left, top = draw.uniform(0, 8), draw.uniform(0, 8)
        moved = image.rotate(draw.uniform(-1, 1)).crop((left, top, left + 152, top + 152))
        return ImageEnhance.Brightness(moved).enhance(draw.uniform(0.93, 1.07))

    return [frame() for _ in range(frames)]


def saved_again(image, quality):
    image.save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(buffer)


def classes(project):
    return {one.name: one for one in project.snapshot().classes}


ONE_SCENE = {
    "burst": burst,
    "long burst": lambda image: burst(image, 30),
    "saved again": lambda image: [saved_again(image, quality) for quality in (40, 60, 80, 95)],
    "resized": lambda image: [image.resize((side, side)) for side in (100, 160, 400)],
}


@pytest.mark.parametrize("copies", ONE_SCENE.values(), ids=ONE_SCENE)
def test_one_scene_gives_no_figure_and_says_so(empty_project, copies):
    report = empty_project.teach({colour: copies(photo(colour, 0)) for colour in ("red", "blue")})
    snapshot = empty_project.snapshot()
    assert [(one.scenes, one.accuracy, one.test_images) for one in snapshot.classes] == [
        (1, None, 0)
    ] * 2
    assert snapshot.sessions[-1].all is None
    assert "One scene" in snapshot.no_figure
    assert sum(one.concern == Concern.ONE_SCENE for one in report.advice) == 2


def test_a_mirrored_copy_is_the_same_scene(taught_project):
    lesson = taught_project.prepare(
        [
            one
            for seed in range(4)
            for one in (photo("blue", seed), ImageOps.mirror(photo("blue", seed)))
        ],
        "blue",
    )
    (group,) = lesson.groups  # a real backbone gives mirror images much the same embedding
    shots = [
        replace(shot, embedding=group.shots[n & ~1].embedding) for n, shot in enumerate(group.shots)
    ]
    taught_project.teach(Lesson((replace(group, shots=tuple(shots)),)))
    assert classes(taught_project)["blue"].scenes == 4


def test_frames_add_nothing_to_the_interval(empty_project, tiny_backbone, tmp_path):
    def teach(project, frames):
        project.teach(
            {
                colour: [one for seed in range(3) for one in burst(photo(colour, seed), frames)]
                for colour in ("red", "blue")
            }
        )
        return project.snapshot().sessions[-1].all

    with Project.create(tmp_path / "single.handful", backbone=tiny_backbone) as single:
        few, many = teach(single, 1), teach(empty_project, 6)
    assert (few.images, few.scenes, many.images, many.scenes) == (6, 6, 36, 6)
    assert many.low == pytest.approx(few.low)


def test_every_taught_picture_is_learned_from(taught_project):
    taught_project.teach([one for n in range(15) for one in burst(photo("blue", n), 3)], "blue")
    blue = classes(taught_project)["blue"]
    assert (blue.examples, blue.test_images, blue.accuracy.scenes) == (45, 0, 15)


def test_a_project_that_is_mostly_unscored_has_no_headline(empty_project):
    empty_project.teach({"red": pictures("red", 20), "blue": pictures("blue", 1)})
    snapshot = empty_project.snapshot()
    assert snapshot.classes[0].accuracy and snapshot.sessions[-1].all is None
    assert snapshot.no_figure.startswith("1 of the 2 classes can't be scored. One picture only.")


def test_parts_in_one_fixture_are_distinct_beside_an_unrelated_class(empty_project):
    parts = [photo("grey", n, scenery=1) for n in range(40)]
    empty_project.teach({"good": parts[:20], "red": [photo("red", n) for n in range(5)]})
    result = empty_project.evaluate({"good": parts[20:]})
    assert (classes(empty_project)["good"].scenes, result.accuracy.scenes) == (20, 20)


def test_a_later_frame_of_a_held_out_scene_disqualifies_it(taught_project):
    taught_project.teach([photo("blue", 0), photo("blue", 1)], "blue")
    taught_project.evaluate({"blue": [photo("blue", 2), photo("blue", 3)]}, keep=True)
    taught_project.teach(burst(photo("blue", 2), 1), "blue")
    assert classes(taught_project)["blue"].accuracy.images == 1


def test_a_fixed_camera_does_not_make_one_scene(empty_project):
    for name, first in (("good", 0), ("bent", 10)):
        empty_project.teach([photo("grey", first + n, scenery=1) for n in range(5)], name)
    assert [one.scenes for one in classes(empty_project).values()] == [5, 5]


@pytest.mark.parametrize(("apart", "scenes"), [(1, 1), (60, 5)])
def test_the_clock_shows_a_burst_that_the_pixels_do_not(taught_project, apart, scenes):
    (group,) = taught_project.prepare(pictures("blue", 5), "blue").groups
    start = datetime(2024, 5, 1)
    shots = (
        replace(s, taken=start + timedelta(seconds=n * apart)) for n, s in enumerate(group.shots)
    )
    taught_project.teach(Lesson((replace(group, shots=tuple(shots)),)))
    assert classes(taught_project)["blue"].scenes == scenes


def test_corrections_are_learned_from_but_not_scored(taught_project):
    before = taught_project.snapshot().sessions[-1].all
    taught_project.correct({"red": pictures("grey", 20), "yellow": pictures("yellow", 3)})
    found = classes(taught_project)
    assert (found["red"].examples, found["red"].accuracy.images) == (25, 5)
    assert "Corrections only" in found["yellow"].no_figure
    after = taught_project.snapshot().sessions[-1].all
    assert after.images == before.images
    assert after.low < before.low  # a class that could not be scored widens the interval


def test_evaluate_scores_no_copy_and_each_scene_once(empty_project, tmp_path):
    empty_project.teach({c: [photo(c, seed) for seed in range(3)] for c in ("red", "blue")})
    folder = tmp_path / "tests" / "red"
    folder.mkdir(parents=True)
    copies = [saved_again(photo("red", 0), 70), *burst(photo("red", 1), 2)]
    wrong = [photo("blue", 7)] * 30 + burst(photo("blue", 7), 9)
    for number, image in enumerate([*copies, *wrong, *(photo("red", n) for n in (4, 5, 6))]):
        image.save(folder / f"{number}.png")
    result = empty_project.evaluate(folder.parent)
    assert (result.accuracy.value, result.accuracy.scenes) == (pytest.approx(0.75), 4)
    assert {str(folder / f"{n}.png") for n in {*range(33)} - {3}} <= {
        s.path for s in result.skipped
    }
    assert not any(one.failed for one in result.skipped)


def test_evaluate_knows_a_taught_picture_turned_tilted_or_cropped(empty_project):
    empty_project.teach({c: [photo(c, seed) for seed in range(3)] for c in ("red", "blue")})
    taught = photo("red", 1)
    copies = [
        ImageOps.mirror(taught),
        taught.rotate(90),
        taught.rotate(4.5, Image.Resampling.BICUBIC).crop((7, 7, 153, 153)),
    ]
    result = empty_project.evaluate({"red": [*copies, photo("red", 8)]})
    assert (result.accuracy.images, len(result.skipped)) == (1, 3)


def test_undo_and_redo_after_a_change_of_backbone_give_its_own_figures(tmp_path, tiny_backbone):
    other = str(save_tiny_dinov2(tmp_path / "other", width=32, seed=1))
    lessons = [
        {"a": pictures("red", 6), "b": pictures("red", 6, 10)},
        {"c": pictures("red", 6, 20)},
        {"d": pictures("red", 6, 30)},
        {"e": pictures("red", 6, 40)},
    ]

    def figures(project):
        return [one.all.value for one in project.snapshot().sessions]

    with (
        Project.create(tmp_path / "moved.handful", backbone=tiny_backbone) as moved,
        Project.create(tmp_path / "twin.handful", backbone=tiny_backbone) as twin,
    ):
        for lesson in lessons:
            moved.teach(lesson)
            twin.teach(lesson)
        old = figures(twin)
        twin.change_backbone(other)
        expected = figures(twin)
        assert expected[:2] != old[:2]
        moved.undo()
        moved.change_backbone(other)
        for step, sessions in ((moved.undo, 2), (moved.redo, 3), (moved.redo, 4), (moved.undo, 3)):
            step()
            assert figures(moved) == expected[:sessions]


def test_camera_trap_bursts_do_not_flatter(real_data, quick_backbone, tmp_path):
    traps = real_data("field").with_name("traps")
    species = sorted(one.name for one in (traps / "train").iterdir())[:8]
    with Project.create(tmp_path / "p.handful", backbone="quick") as project:
        project.teach([traps / "train" / name for name in species])
        claim = project.snapshot().sessions[-1].all
        fresh = project.evaluate([traps / "test" / name for name in species]).accuracy
    assert 16 <= claim.scenes <= 26  # 80 frames of 24 bursts
    assert claim.low <= fresh.value <= claim.high < 0.9
