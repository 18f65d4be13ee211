import numpy as np
import pytest
from PIL import Image, ImageDraw

from handful.core.images.prints import matches, packed_print, print_of, unpacked
from handful.core.images.scenes import LEAST_MATCH, group_scenes


def photo(seed):
    levels = np.random.default_rng(seed).integers(40, 220, (24, 32), np.uint8)
    return Image.fromarray(levels).resize((160, 120))


@pytest.mark.parametrize("turn", Image.Transpose)
def test_a_turned_or_mirrored_copy_is_its_originals_scene(turn):
    prints = [*map(print_of, (photo(0), photo(1), photo(0).transpose(turn), photo(2)))]
    equally_far = np.eye(4, dtype=np.float32)
    assert group_scenes(prints.__getitem__, equally_far).tolist() == [0, 1, 0, 3]


def test_a_match_is_the_greatest_correlation_over_small_shifts():
    one, other = print_of(photo(0)), print_of(photo(0).rotate(0, translate=(10, -5)))
    correlations = np.fft.irfft2(one.spectrum * other.spectrum.conj())
    assert matches([one], [other._replace(tint=one.tint)]) == pytest.approx(correlations.max())
    assert correlations.max() > 0.5 > correlations[0, 0]


def test_a_packed_print_matches_its_picture_and_a_blank_one_nothing():
    blank = packed_print(Image.new("RGB", (60, 60), "grey"))
    found = matches([print_of(photo(0))] * 3, unpacked([packed_print(photo(0)), blank, b""]))
    assert found[0] > 0.999
    assert found[1:].max() < 0.05


def on_a_ground(ground, seed):
    """A specimen of much the same outline as every other, in the middle of `ground`."""
    mask, width = Image.new("L", ground.size), 30 + seed % 3
    ImageDraw.Draw(mask).ellipse((80 - width, 38, 80 + width, 82), 255)
    return Image.composite(photo(100 + seed).point(lambda level: level // 2), ground, mask)


def scenes_of(pictures):
    prints = [*map(print_of, pictures)]
    embeddings = np.stack([np.asarray(one.resize((8, 8)), np.float32).ravel() for one in pictures])
    return group_scenes(prints.__getitem__, embeddings).tolist()


@pytest.mark.parametrize("ground", [Image.new("L", (160, 120), 255), photo(0)])
@pytest.mark.parametrize(("count", "others"), [(2, 0), (5, 0), (5, 2), (60, 0), (14, 20)])
def test_things_on_one_ground_are_distinct_but_their_copies_are_not(ground, count, others):
    pictures = [on_a_ground(ground, seed) for seed in range(count)]
    assert matches([print_of(pictures[0])], [print_of(pictures[1])])[0] > LEAST_MATCH
    pictures += map(photo, range(1, 1 + others))
    copy = pictures[1].resize((120, 90))
    assert scenes_of([*pictures, copy]) == [*range(count + others), 1]


def test_a_few_frames_of_a_moving_thing_are_one_scene_among_others():
    bursts = [on_a_ground(photo(place), 3 * place + n) for place in range(3) for n in range(3)]
    assert scenes_of(bursts) == [0, 0, 0, 3, 3, 3, 6, 6, 6]
