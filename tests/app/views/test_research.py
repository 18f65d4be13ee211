from dataclasses import replace

import pytest
from PySide6.QtWidgets import QLabel

from handful.app.views.research import benchmark_page, train_page
from handful.app.views.research.curve_plot import PUBLISHED
from handful.app.widgets.notices import EmptyState
from handful.core.backbones.spec import WordsSpec
from handful.core.research.benchmark import history
from handful.core.research.benchmark.history import keep, kept_runs
from handful.core.research.benchmark.published import published_for
from handful.core.research.benchmark.report import Curve, Figure, Report, SessionFigures, as_json
from handful.core.research.training.recipes import ORIGINS, SYSTEMS
from handful.core.research.training.runs import PRETRAINED, Epoch, Run
from handful.core.storage.bases import is_base_model
from tests.support.datasets import write_dataset
from tests.support.window import click, dialog_of, drop, settle, wait_until


def page_of(window, key):
    window.show_page(key)
    return window.pages.page(key)


@pytest.fixture(autouse=True)
def no_earlier_runs():
    for run in kept_runs():
        run.forget()


def report_of(accuracies, seed=0, method="cosine"):
    """Of one session, with a draw for each accuracy."""
    figure, draws = Figure.of(accuracies), tuple(f"{seed} {it}" for it in range(len(accuracies)))
    curve = Curve(method, {}, (SessionFigures(0, 60, figure),), figure, figure)
    return Report("CIFAR-100", "", "", {"seed": seed}, "", (curve,), (), (), draws=draws)


def pick(window, box, index):
    box.setCurrentIndex(index)
    box.activated.emit(index)
    settle(window)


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
    results = page.results
    assert [line.label for line in results.curves.plot.lines] == ["default", "cosine"]
    assert "Session 1\n" in results.curves.plot.hover_text(1, 0)
    click(results.views.buttons[1])
    assert results.difference.plot.lines[0].label == "default less cosine"
    click(results.views.buttons[2])
    wait_until(lambda: len(results.stage_maps.maps) == 4)
    first, *_, last = results.stage_maps.maps
    assert last.title.text() == "After incremental training"
    assert last.plot.heatmap.sessions == (0, 0, 0, 1, 1, 1)
    assert first.plot.labels[0] == "class 0"
    first.plot.show_whole(False)
    assert first.plot.grid.left > 40 and not last.plot.whole
    assert len(kept_runs()) == 1


def test_the_form_has_a_seed_no_shots_and_no_names(window, data):
    form = page_of(window, "benchmark").form
    form.data.set_folder(data)
    assert form.benchmark().names
    form.seed.setValue(7)
    form.shots.setValue(0)
    form.names.click()
    asked = form.benchmark()
    assert (asked.protocol.seed, asked.protocol.shots, asked.names) == (7, 0, False)


def test_the_half_for_words_is_not_downloaded_unasked(window, data, monkeypatch):
    monkeypatch.setattr(benchmark_page, "needs_download", lambda it: isinstance(it, WordsSpec))
    page = page_of(window, "benchmark")
    page.form.data.set_folder(data)
    click(page.start_button)
    settle(window)
    assert "understand names" in "".join(it.text() for it in dialog_of(window).findChildren(QLabel))


def test_earlier_runs_outlast_the_window_and_pair_only_on_the_same_draws(window, tmp_path):
    keep(report_of([50, 60, 70], seed=1))
    keep(report_of([50, 60, 70]))
    (tmp_path / "benchmark.json").write_text(as_json(report_of([52, 63, 74])))
    page = page_of(window, "benchmark")
    drop(window, tmp_path)
    settle(window)
    results = page.results
    pick(window, page.runs.earlier_box, 1)
    assert [line.label for line in results.curves.plot.lines] == ["cosine", "cosine (earlier)"]
    click(results.views.buttons[1])
    assert "cosine is ahead by 3.00" in results.difference.verdict.text()
    assert results.table()[1][0][3:] == pytest.approx([3, 0.516, 5.484], abs=1e-3)
    pick(window, page.runs.earlier_box, 2)
    assert "seed 1, not 0" in results.pairing.text()
    assert results.difference.second.count() == 1
    click(page.forget_button)
    dialog_of(window).accept()
    settle(window)
    assert results.report["cosine"].average.mean == 60
    assert len(kept_runs()) == page.runs.shown_box.count() == 2


def test_a_run_that_cannot_be_kept_is_still_shown(window, data, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(history, "data_dir", lambda: tmp_path / "file")
    monkeypatch.setattr(benchmark_page, "run_in_child", lambda *_, **__: report_of([50, 60]))
    page = page_of(window, "benchmark")
    page.form.data.set_folder(data)
    page.form.offer_backbone("Any", "any")
    click(page.start_button)
    settle(window)
    assert "will not be kept" in page.banner.label.text()
    assert page.results.curves.isVisible()


def test_method_names_stay_whole_in_a_narrow_window(window):
    window.resize(window.minimumSize())
    page, report = page_of(window, "benchmark"), report_of([70, 72], method="feature-transform")
    settle(window)
    page.show_report(replace(report, published=published_for("CIFAR-100")))
    settle(window)
    curves = page.results.curves
    assert curves.table.columnWidth(0) >= max(box.sizeHint().width() for box in curves.boxes)
    assert window.size() == window.minimumSize()


def test_a_published_curve_is_drawn_when_ticked_and_says_what_it_is(window):
    page = page_of(window, "benchmark")
    settle(window)
    page.show_report(replace(report_of([70, 72]), published=published_for("CIFAR-100")))
    curves = page.results.curves
    curves.boxes[1].click()
    line = curves.plot.lines[1]
    assert (line.label, line.style, line.points[8].mean) == ("iCaRL (published)", PUBLISHED, 13.73)
    click(page.results.measures.buttons[2])
    assert curves.plot.lines == []


def test_train_offers_every_recipe_and_names_its_source(window):
    page = page_of(window, "train")
    for name in SYSTEMS:
        page.method.setCurrentIndex(page.method.findData(name))
        assert ORIGINS[name].source in page.source.text()


def test_train_says_when_a_run_is_diverging(window, data, tmp_path, monkeypatch):
    def diverge(_, training, **__):
        epochs = [Epoch("Pre-training", 9, loss, 1, "CPU") for loss in (2, 1, 4, 6)]
        Run(training.folder).write_losses(PRETRAINED, epochs)
        return ()

    monkeypatch.setattr(train_page, "run_in_child", diverge)
    page = page_of(window, "train")
    page.data.set_folder(data)
    page.output.set_folder(tmp_path)
    click(page.start_button)
    settle(window)
    assert page.trouble.isVisible() and "diverging" in page.trouble.label.text()


def test_without_torch_train_says_how_to_get_it(window, monkeypatch):
    monkeypatch.setattr(train_page, "has_torch", lambda: False)
    page = page_of(window, "train")
    assert "needs PyTorch" in page.findChild(EmptyState).text.text()
    assert not page.start_button.isEnabled()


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
