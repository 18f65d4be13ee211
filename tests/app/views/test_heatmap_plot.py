import numpy as np
import pytest

from handful.app.views.charts.heatmap_plot import HeatmapPlot
from handful.app.views.charts.name_axis import PITCH, newest_classes, place_names
from handful.core.common.snapshots import Heatmap, Stage


def test_the_newest_are_the_last_session_or_the_last_few_taught():
    assert newest_classes([0, 0, 0]) == []
    assert newest_classes([0, 0, 1]) == [2]
    assert newest_classes([0, 1, 1, *[2] * 6]) == [3, 4, 5, 6, 7, 8]
    assert newest_classes([7, 0, 1, 2, 3, 4, 5, 6]) == [0, 4, 5, 6, 7]


@pytest.mark.parametrize("count", [8, 51, 3005])
@pytest.mark.parametrize("length", [75, 200, 613])
def test_the_newest_classes_keep_their_names_and_none_overlap(count, length):
    for newest in (range(count - 5, count), range(5), (0, 3, 4, count - 2, count - 1)):
        placed = place_names(count, newest, 0, count, length)
        assert set(newest) <= set(placed)
        spots = np.array(sorted(placed.values()))
        assert np.diff(spots).min() > PITCH - 1
        assert PITCH / 2 <= spots[0] < spots[-1] <= length - PITCH / 2


def test_a_session_with_more_names_than_room_keeps_its_last():
    assert max(place_names(100, range(40, 100), 0, 100, 10 * PITCH)) == 99
    assert max(place_names(100, [], 0, 100, 10 * PITCH)) == 99


def test_one_close_pair_among_3000_classes_stays_in_sight(qtbot):
    cosines = np.eye(3000, dtype=np.float32)
    cosines[2999, 1001] = 0.9
    names, sessions = tuple(map(str, range(3000))), (0,) * 2999 + (1,)
    plot = HeatmapPlot(name_room=(60, 60))
    qtbot.addWidget(plot)
    plot.resize(500, 500)
    plot.show()
    plot.show_heatmap(Heatmap(Stage.PROJECTION, 1, names, sessions, cosines, (), None, None, None))
    assert plot.image.image.shape == (375, 375)
    assert plot.image.image[-1, 1001 // 8] == 242
    plot.zoom_to(2999, 1001)
    assert plot.image.image[2999, 1000:1003].tolist() == [128, 242, 128]
