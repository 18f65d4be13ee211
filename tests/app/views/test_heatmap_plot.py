import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from handful.app.views.charts.heatmap_chart import BriefHeatmap, HeatmapChart
from handful.app.views.charts.heatmap_layout import LEAST_PITCH, arrange
from handful.app.views.charts.heatmap_plot import shaded
from handful.core.common.snapshots import Heatmap, Stage

LEFT = Qt.MouseButton.LeftButton


def shown(qtbot, chart, count, size=(800, 500)):
    """The last class is new, and is like the eighth alone."""
    cosines = np.eye(count, dtype=np.float32)
    cosines[-1, 7] = cosines[7, -1] = 0.9
    names = tuple(f"Strawberry yoghurt no. {number}" for number in range(count))
    sessions = (0,) * (count - 1) + (1,)
    qtbot.addWidget(chart)
    chart.resize(*size)
    chart.show()
    chart.show_heatmap(Heatmap(Stage.PROJECTION, 1, names, sessions, cosines, (), None, None, None))
    return chart


@pytest.mark.parametrize("count", [2, 8, 45, 100, 2000])
@pytest.mark.parametrize("room", [(360, 110), (400, 450), (820, 520)])
def test_every_row_in_sight_has_room_for_its_whole_name(count, room):
    grid = arrange(*room, count, names=200, digits=22, whole=False)
    assert grid.cell >= LEAST_PITCH and grid.left > 200
    assert grid.left + grid.columns * grid.cell <= room[0]
    assert grid.below + grid.rows * grid.cell <= room[1]
    assert grid.numbered or grid.below > 200
    whole = arrange(*room, count, names=200, digits=22, whole=True)
    assert whole.rows == whole.columns == count


def test_100_classes_scroll_from_the_newest_and_zoom_out(qtbot):
    chart = shown(qtbot, HeatmapChart(), 100)
    plot, chosen = chart.plot, []
    plot.chosen.connect(lambda *cell: chosen.append(cell))
    assert plot.labels == list(plot.heatmap.names)
    assert plot.cells.contains(plot.area_of(99, 99))
    QTest.mouseClick(chart.small_map, LEFT, pos=QPoint(1, 1))
    assert plot.first == (0, 0)

    QTest.mousePress(plot, LEFT, pos=plot.area_of(9, 9).center().toPoint())
    QTest.mouseMove(plot, spot := plot.area_of(4, 6).center().toPoint())
    QTest.mouseRelease(plot, LEFT, pos=spot)
    assert (plot.first, chosen) == ((5, 3), [])
    QTest.mouseClick(plot, LEFT, pos=spot)
    assert chosen == [(9, 9)]

    QTest.mouseDClick(plot, LEFT, pos=spot)
    assert plot.grid.rows == 100 and not chart.small_map.isVisible()
    QTest.mouseDClick(plot, LEFT, pos=plot.area_of(80, 20).center().toPoint())
    assert plot.grid.left and plot.cells.contains(plot.area_of(80, 20))


def test_a_saved_heatmap_names_every_row_and_column(qtbot):
    qtbot.addWidget(saved := shown(qtbot, HeatmapChart(), 100).in_full())
    grid = saved.plot.grid
    assert (grid.rows, grid.columns, grid.numbered) == (100, 100, False) and grid.left


@pytest.mark.parametrize("size", [(480, 110), (480, 450)])
def test_a_small_heatmap_keeps_the_newest_class_and_its_rival(qtbot, size):
    plot = shown(qtbot, BriefHeatmap(), 100, size).plot
    assert not plot.scrolls
    assert {"Strawberry yoghurt no. 7", "Strawberry yoghurt no. 99"} < set(plot.labels)


def test_one_close_pair_among_2000_classes_stays_in_sight(qapp):
    cosines = np.zeros((2000, 2000), np.float32)
    cosines[1999, 1001] = 0.9
    image, (near, far) = shaded(cosines, 400), (shaded(np.array([[it]]), 1) for it in (0.9, 0))
    assert image.width() == 400
    assert [image.pixel(x, 399) for x in (200, 201)] == [near.pixel(0, 0), far.pixel(0, 0)]
