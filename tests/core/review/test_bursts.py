from datetime import date

import numpy as np
import pytest
from PIL import Image

from handful.core.images import decoding
from handful.core.review.results import Filter
from tests.support.review import write_burst, write_swatches


def sizes(results):
    return np.unique(results.burst, return_counts=True)[1].tolist()


def test_frames_taken_moments_apart_in_one_folder_are_a_burst(project, tmp_path):
    first = write_burst(tmp_path / "card" / "a", "red", [0, 1, 3, 60, 61], 1)
    write_burst(tmp_path / "card" / "b", "red", [62], 2)
    project.review.sort(tmp_path / "card")
    results = project.review.find_bursts()
    assert sizes(results) == [3, 2, 1]
    assert [one.path for one in results.only([str(first[1])]).with_bursts()] == [
        *map(str, first[:3])
    ]
    assert results.at(2).captured == "2024-05-06T12:00:03"
    assert len(results.where(Filter(until=date(2024, 5, 6)))) == 6


def test_a_camera_that_never_pauses_makes_no_burst(project, tmp_path):
    for number, colour in enumerate(("blue", "green", "red", "yellow")):
        write_burst(tmp_path / "belt", colour, range(9 * number, 9 * number + 9), number)
    project.review.sort(tmp_path / "belt")
    assert sizes(project.review.find_bursts()) == [1] * 36


@pytest.mark.parametrize(("scenes", "expected"), [(8, [3] * 8), (1, [1] * 24)])
def test_without_times_a_scene_is_a_burst_unless_all_share_it(project, tmp_path, scenes, expected):
    random = np.random.default_rng(0)
    backdrops = random.normal(128, 40, (scenes, 48, 48, 3))
    (tmp_path / "card").mkdir()
    for number in range(24):
        pixels = backdrops[number * scenes // 24] + random.normal(0, 25, (48, 48, 3))
        image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        image.save(tmp_path / "card" / f"{number:02}.png")
    project.review.sort(tmp_path / "card")
    assert sizes(project.review.find_bursts()) == expected


def test_no_photo_is_decoded_again_for_its_burst_or_a_second_score(project, tmp_path, monkeypatch):
    for seed, colour in enumerate(("red", "green")):
        write_swatches(tmp_path / "card" / colour, colour, 4, 70 + seed)
    project.review.sort(tmp_path / "card")
    monkeypatch.setattr(decoding, "_decoded", lambda *_: pytest.fail("decoded again"))
    assert len(project.review.find_bursts()) == 8
    assert project.evaluate(tmp_path / "card").accuracy.images == 8
