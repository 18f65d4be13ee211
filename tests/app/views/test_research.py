import pytest

from handful.core.research.benchmark.published import published_for
from handful.core.research.benchmark.report import Curve, Figure, Report, SessionFigures
from handful.core.research.training.runs import Run
from handful.core.storage.bases import is_base_model
from tests.support.datasets import write_dataset
from tests.support.window import click, drop, settle, wait_until


def page_of(window, key):
    window.show_page(key)
    return window.pages.page(key)


@pytest.fixture
def data(tmp_path):
    return write_dataset(tmp_path / "colours", classes=6, train=6, test=2)


def test_a_benchmark_draws_each_method_and_the_heatmap_of_each_stage(window, data, tiny_backbone):
    page = page_of(window, "benchmark")
    drop(window, data)
    page.form.offer_backbone("Tiny", tiny_backbone)
    page.form.draws.setValue(2)
    click(page.start_button)
    settle(window)
    assert [line.label for line in page.curves.plot.lines] == ["default", "cosine"]
    assert "Session 1\n" in page.curves.plot.hover_text(1, 0)
    click(page.views.buttons[1])
    wait_until(lambda: len(page.stage_maps.maps) == 4)
    assert page.stage_maps.maps[3].title.text() == "After incremental training"
    assert page.stage_maps.maps[3].plot.heatmap.sessions == (0, 0, 0, 1, 1, 1)


def test_a_published_curve_is_drawn_when_ticked_and_says_what_it_is(window):
    page, figure = page_of(window, "benchmark"), Figure.of([70, 72])
    curve = Curve("cosine", {}, (SessionFigures(0, 60, figure),), figure, figure)
    published = published_for("CIFAR-100")
    page.show_report(Report("CIFAR-100", "", "", {}, "", (curve,), published, ()))
    page.curves.boxes[1].click()
    line = page.curves.plot.lines[1]
    assert (line.label, line.published, line.points[8].mean) == ("iCaRL (published)", True, 13.73)
    click(page.measures.buttons[2])
    assert page.curves.plot.lines == []


@pytest.mark.parametrize("key", ["benchmark", "train"])
def test_starting_without_a_folder_says_what_is_missing(window, key):
    page = page_of(window, key)
    click(page.start_button)
    assert page.banner.isVisible()
    assert "Choose" in page.banner.label.text()


def test_training_is_watched_and_ends_in_a_base_model(window, data, tmp_path):
    page = page_of(window, "train")
    drop(window, data)
    page.output.set_folder(tmp_path / "run")
    page.settings.setText("epochs=3 scale=0.25 side=16 episodes=5")
    click(page.start_button)
    assert page.stop_button.isVisible()
    settle(window)
    wait_until(lambda: len(page.plot.epochs) == 3)
    assert is_base_model(Run(tmp_path / "run").base_file)
    click(page.benchmark_button)
    benchmark = window.pages.page("benchmark").form.benchmark()
    assert (benchmark.data, benchmark.backbone) == (data, str(tmp_path / "run"))


def test_training_stops_when_asked(window, data, tmp_path):
    page = page_of(window, "train")
    page.data.set_folder(data)
    page.output.set_folder(tmp_path / "run")
    click(page.start_button)
    click(page.stop_button)
    settle(window)
    assert "resume" in page.banner.label.text()
    assert page.start_button.isVisible()
