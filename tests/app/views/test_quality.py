import csv

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from handful.app.theme import theme
from handful.app.views.charts import heatmap_feed
from handful.app.views.charts.figures import signed
from handful.app.views.quality import heatmap
from handful.app.views.quality.accuracy import AccuracyPart
from handful.app.widgets import dialogs
from handful.core.common.snapshots import Stage
from handful.core.project import Project
from tests.support.review import colour_of, write_swatches
from tests.support.window import click, settle


@pytest.fixture
def charts(window, tmp_path, tiny_backbone):
    """A window on a base of two classes and a session that adds `=blue`."""
    for seed, colour in enumerate(("red", "green")):
        write_swatches(tmp_path / "base" / colour, colour, 6, seed)
    path = tmp_path / "charts.handful"
    with Project.create(path, folder=tmp_path / "base", backbone=tiny_backbone) as project:
        project.teach(write_swatches(tmp_path / "blue", "blue", 4, 5), "=blue")
    window.open_file(path)
    settle(window)

    def shown(key):
        window.show_page(f"quality/{key}")
        settle(window)
        return window.pages.page("quality").part(key)

    return shown


def hover(plot, line, place):
    QTest.mouseMove(plot, plot.area_of(line, place).center().toPoint())
    return plot.hover.label.text()


def save(window, page, path, monkeypatch):
    monkeypatch.setattr(dialogs, "choose_destination", lambda *_: path)
    page.saver.menu().actions()[path.suffix == ".csv"].trigger()
    settle(window)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_the_accuracy_chart_is_plain_until_details_are_asked_for(window, charts):
    page, (base, latest) = charts("accuracy"), window.controller.snapshot.sessions
    plot, (old, new) = page.chart.plot, page.chart.findings.bars

    def lines():
        drawn = {key: curve.getData() for key, curve in plot.curves.items()}
        return {key: np.array(xy).tolist() for key, xy in drawn.items() if xy[0] is not None}

    assert page.headline.text() == f"Right ≈{latest.all.value:.0%} of the time"
    assert page.basis.text().startswith(f"Tested on {latest.all.images} pictures of 3 classes.")
    assert old.sentence.text() == "The 2 old classes held"
    assert (old.finding.before, old.finding.value) == (base.all.value, latest.base.value)
    assert (new.sentence.text(), new.figure.text()) == ("“=blue” was learned", "≈100%")
    assert lines() == {"all": [[0, 1], [100 * base.all.value, 100 * latest.all.value]]}
    assert not any(figure.isVisible() for figure in page.figures.values())

    click(page.details_button)
    settle(window)
    assert lines().keys() == {"base", "new"}
    assert lines()["new"] == [[1], [100 * latest.new.value]]
    assert page.figures["harmonic"].value.text() == f"≈{latest.harmonic:.1%}"
    assert all(figure.isVisible() and figure.toolTip() for figure in page.figures.values())
    spot = plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(0.9, 90)))
    QTest.mouseMove(plot.viewport(), spot)
    assert plot.hover.label.text().startswith("Session 1 · 3 classes")
    assert "from 4 examples" in plot.hover.label.text()


def test_the_heatmap_steps_through_stages_and_sessions(window, charts):
    page = charts("heatmap")
    plot = page.chart.plot
    assert hover(plot, 0, 2) == f"green\n=blue\nCosine {signed(plot.heatmap.cosines[0, 2])}"
    assert len(page.pairs.items) == 3
    assert not page.collapse.isVisible()
    click(page.details_button)
    assert "−0.5000" in page.collapse.text()
    click(page.stages.buttons[0])
    page.session.setValue(0)
    settle(window)
    assert (plot.heatmap.stage, plot.heatmap.names) == (Stage.BACKBONE, ("green", "red"))


def test_a_cell_shows_both_classes_pictures_in_either_order(window, charts):
    page = charts("heatmap")
    plot = page.chart.plot
    hover(plot, 1, 2)
    assert [info.name for info in plot.covers.classes] == ["red", "=blue"]
    QTest.mouseClick(plot, Qt.MouseButton.LeftButton, pos=plot.area_of(1, 2).center().toPoint())
    for order in page.order.buttons:
        click(order)
        settle(window)
        shown = [{colour_of(one.source) for one in strip.examples} for strip in page.pair.strips]
        assert shown == [{"red"}, {"blue"}]
    first, second, _ = plot.heatmap.confusable[0]
    assert abs(first - second) == 1


def test_a_large_project_is_narrowed_until_all_is_asked_for(window, charts, monkeypatch):
    for module in (heatmap_feed, heatmap):
        monkeypatch.setattr(module, "MOST_CLASSES", 2)
    page = charts("heatmap")
    assert page.caption.text() == "Session 1 · 2 of 3 classes"
    assert page.chart.plot.heatmap.names[-1] == "=blue"
    page.everything.click()
    settle(window)
    assert page.caption.text() == "Session 1 · 3 classes"


def test_charts_save_as_csv_with_names_as_text(window, charts, tmp_path, monkeypatch):
    save(window, charts("accuracy"), tmp_path / "accuracy.csv", monkeypatch)
    header, *sessions = rows_of(tmp_path / "accuracy.csv")
    assert [row[header.index("new_images")] for row in sessions] == ["", "4"]
    save(window, charts("heatmap"), tmp_path / "heatmap.csv", monkeypatch)
    header, *lines = rows_of(tmp_path / "heatmap.csv")
    assert header[3] == lines[2][0] == "'=blue"
    assert float(lines[2][3]) == 1


@pytest.mark.parametrize("key", ["accuracy", "heatmap"])
def test_a_saved_picture_follows_the_theme(window, charts, key, tmp_path, monkeypatch):
    page, brightness = charts(key), {}
    drawn = page.chart.in_full() if key == "heatmap" else page.chart
    for mode in ("dark", "light"):
        theme.set_mode(mode)
        save(window, page, tmp_path / "chart.png", monkeypatch)
        with Image.open(tmp_path / "chart.png") as picture:
            assert picture.width == 2 * drawn.width()
            assert np.asarray(picture).std() > 5
            brightness[mode] = np.asarray(picture)[-1, -1].mean()
    assert brightness["dark"] < 128 < brightness["light"]


def test_a_chart_that_cannot_be_saved_says_so(window, charts, tmp_path, monkeypatch):
    save(window, charts("accuracy"), tmp_path / "missing" / "chart.png", monkeypatch)
    assert window.toast.label.text().startswith("Could not write")


def test_a_project_of_corrections_alone_gets_its_figure_from_a_spot_check(
    window, tmp_path, tiny_backbone
):
    with Project.create(tmp_path / "p.handful", backbone=tiny_backbone) as project:
        for seed, colour in enumerate(("red", "green")):
            project.correct(write_swatches(tmp_path / "shots", colour, 4, seed), colour)
        project.review.sort(write_swatches(tmp_path / "pile", "red", 4, 9))
    window.open_file(tmp_path / "p.handful")
    settle(window)
    window.show_page("quality")
    settle(window)
    part = window.pages.page("quality").part("accuracy")
    assert part.empty.text.text().startswith("Corrections only")
    assert part.check_button.isVisible()

    def verify(project, job):
        project.review.confirm(project.review.start_spot_check().paths)

    window.controller.submit("", verify)
    settle(window)
    assert part.empty.title.text() == "100% right"
    assert "4 of 4" in part.empty.text.text()


def test_one_taught_class_among_many_names_is_not_passed_off_as_all(
    window, tmp_path, tiny_worded_backbone, monkeypatch
):
    monkeypatch.setattr(heatmap_feed, "MOST_CLASSES", 2)
    with Project.create(tmp_path / "names.handful", backbone=tiny_worded_backbone) as project:
        project.teach_names(["mango", "kiwi", "fig"])
        project.teach(write_swatches(tmp_path / "mine", "red", 5, 1), "red")
    window.open_file(tmp_path / "names.handful")
    settle(window)
    window.show_page("quality/heatmap")
    settle(window)
    assert window.findChild(heatmap.HeatmapPart).chart.plot.heatmap.names[1] == "red"
    window.show_page("quality/accuracy")
    settle(window)
    assert window.findChild(AccuracyPart).empty.isVisible()


def test_a_low_chart_has_room_for_each_percentage(qtbot):
    from handful.app.views.charts.accuracy_plot import AccuracyPlot
    from handful.core.common.snapshots import Accuracy, SessionInfo

    qtbot.addWidget(plot := AccuracyPlot())
    figure = Accuracy(0.45, 0.35, 0.68, 180, 180, 49)
    plot.show_sessions([SessionInfo(1, (1, 2), 2, figure, None, figure, None, 0)], in_detail=True)
    plot.show()

    def labels():
        return len(plot.getAxis("left")._tickLevels[0])

    plot.resize(300, 400)
    qtbot.waitUntil(lambda: labels() == 8)
    plot.resize(300, 120)
    qtbot.waitUntil(lambda: labels() <= 4)
