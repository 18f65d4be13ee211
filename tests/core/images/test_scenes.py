import numpy as np
import pytest
from PIL import Image

from handful.core.images.prints import matches, packed_print, print_of, unpacked
from handful.core.images.scenes import group_scenes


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
