import numpy as np
import pytest
from PIL import Image

from handful.core.images.scenes import group_scenes, print_of


def photo(seed):
    levels = np.random.default_rng(seed).integers(40, 220, (24, 32), np.uint8)
    return Image.fromarray(levels).resize((160, 120))


@pytest.mark.parametrize("turn", Image.Transpose)
def test_a_turned_or_mirrored_copy_is_its_originals_scene(turn):
    prints = [*map(print_of, (photo(0), photo(1), photo(0).transpose(turn), photo(2)))]
    equally_far = np.eye(4, dtype=np.float32)
    assert group_scenes(prints.__getitem__, equally_far).tolist() == [0, 1, 0, 3]
