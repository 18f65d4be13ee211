import numpy as np
import pytest

from handful.core.common.boxes import Box
from handful.core.common.sheets import RECIPES, Sheet, folded, places_in_square, rows_for
from handful.core.learning.close.maps import blurred, box_around_peak, covered


def test_the_box_holds_the_highest_blob_and_no_other():
    values = np.zeros((4, 10), np.float32)
    values[1:3, 2:5], values[0, 9] = 1, 0.95
    assert box_around_peak(values.ravel(), (4, 10)) == Box(0.2, 0.25, 0.5, 0.75)


def test_a_flat_map_has_the_whole_picture_as_its_box():
    flat = blurred(np.full(49, 0.3, np.float32), (7, 7), 0.3)
    assert box_around_peak(flat, (7, 7)) == Box(0, 0, 1, 1)


def test_a_mark_smaller_than_a_patch_still_covers_it():
    shares = covered([Box(0.3, 0.6, 0.35, 0.7)], (2, 4))
    assert shares == pytest.approx([0, 0, 0, 0, 0, 0.04, 0, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("size", "rows"),
    [((4000, 3000), 28), ((600, 240), 28), ((1600, 400), 14), ((250, 4000), 112), ((9000, 9), 4)],
)
def test_a_long_picture_folds_into_the_square_and_back(size, rows):
    assert rows_for(*size, 28) == rows
    patches = np.arange(784).reshape(rows, -1)
    pixels = np.kron(patches, np.ones((2, 2), int))
    seen = folded(pixels, 56)[::2, ::2].ravel()
    assert (seen[places_in_square(rows, 28)] == patches.ravel()).all()


def test_a_sheet_of_the_wrong_size_is_refused():
    data = Sheet(np.ones(3, "f"), np.ones((4, 2), np.int8), np.ones(4, "f"), 2).packed()
    assert Sheet.unpacked(data, 3, 4, 2, RECIPES[2]).grid == (2, 2)
    with pytest.raises(ValueError, match="size"):
        Sheet.unpacked(data[:-1], 3, 4, 2, RECIPES[2])
