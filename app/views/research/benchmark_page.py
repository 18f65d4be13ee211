"""Benchmark: run the papers' protocol on a data set, and compare methods."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedWidget

from handful.app.controller import Controller
from handful.app.views.research.benchmark_form import BenchmarkForm
from handful.app.views.research.curves import MEASURES, Curves
from handful.app.views.research.fields import choice, folders_among
from handful.app.views.research.page import ResearchPage, skipped_text
from handful.app.views.research.stage_maps import StageMaps
from handful.app.widgets.charts import Table, chart_saver
from handful.app.widgets.controls import Segments
from handful.app.widgets.layout import Card, column, row
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import ElidedLabel, tooltip
from handful.core.backbones.catalogue import CATALOGUE, needs_download
from handful.core.backbones.downloads.weights import NeedsDownload
from handful.core.common.child import run_in_child
from handful.core.jobs import Job
from handful.core.research.benchmark.report import Report, as_rows
from handful.core.research.benchmark.runner import run_benchmark
from handful.core.research.training.runs import Run

if TYPE_CHECKING:
    from handful.core.images.sources import ImageLike


class BenchmarkPage(ResearchPage):
    drop_hint = "Drop a data set, or a training run"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Run benchmark")
        self.report: Report | None = None
        self.form = BenchmarkForm()
        self.views = Segments(["Accuracy", "Heatmaps"])
        self.measures = Segments(list(MEASURES.values()))
        self.staged = choice([])
        self.staged.setAccessibleName("Method")
        self.staged.setMinimumWidth(180)
        self._heading, self._protocol = ElidedLabel(look="heading"), ElidedLabel(look="small")
        self._charts = QStackedWidget()
        self.saver = chart_saver(controller, self._charts, "benchmark", self._table)
        self._results = QStackedWidget()
        words = (
            "Choose a data set. Each method learns the base classes, then a few new ones in every "
            "session, and is scored on all the classes that it has seen."
        )
        self._results.addWidget(Card(EmptyState("benchmark", "Compare methods", words)))
        bar = row((self._heading, 1), self.measures, self.staged)
        self._results.addWidget(Card(column(bar, self._protocol, spacing=0), (self._charts, 1)))
        self.arrange(
            "Benchmark",
            "The few-shot class-incremental protocol, with the learner that the window uses.",
            (self.beside_form(self.form, self._results), 1),
            tools=(self.views, self.saver),
        )
        self.views.setEnabled(False)
        self.saver.setEnabled(False)
        self.views.chosen.connect(self._show_view)
        self.measures.chosen.connect(lambda index: self.curves.show_measure(list(MEASURES)[index]))
        self.staged.activated.connect(self._show_view)

    # Plots are slow to build, so each waits until it has something to draw.
    @cached_property
    def curves(self) -> Curves:
        self._charts.addWidget(curves := Curves())
        return curves

    @cached_property
    def stage_maps(self) -> StageMaps:
        self._charts.addWidget(maps := StageMaps())
        return maps

    def receive(self, images: "list[ImageLike]") -> None:
        for folder in folders_among(images):
            if Run(folder).record_file.exists():
                self.form.offer_backbone(folder.name, str(folder))
            else:
                self.form.data.set_folder(folder)

    def start(self) -> None:
        benchmark = self.form.benchmark()

        def work(job: Job) -> Report:
            if (spec := CATALOGUE.get(benchmark.backbone)) and needs_download(spec):
                raise NeedsDownload(spec)
            return run_in_child(run_benchmark, benchmark, stage="Starting", job=job)

        self.run("Benchmark", work, self.show_report)

    def show_report(self, report: Report) -> None:
        self.report = report
        self._heading.setText(f"{report.dataset} · {report.backbone}")
        self._protocol.setText(report.summary)
        self._protocol.setToolTip(tooltip(report.summary))
        self.curves.show_report(report)
        self.staged.clear()
        for place, curve in enumerate(report.curves):
            if curve.stages:
                self.staged.addItem(curve.method, place)
        self.views.setEnabled(self.staged.count() > 0)
        self.saver.setEnabled(True)
        self._results.setCurrentIndex(1)
        self._show_view()
        if report.skipped:
            self.banner.say(skipped_text(report.skipped), "warning")

    def _show_view(self) -> None:
        heatmaps = self.views.current == 1 and self.staged.count() > 0
        self._charts.setCurrentWidget(self.stage_maps if heatmaps else self.curves)
        self.measures.setVisible(not heatmaps)
        self.staged.setVisible(heatmaps)
        if heatmaps and self.report is not None:
            self.stage_maps.show_stages(self.report.curves[self.staged.currentData()].stages)

    def _table(self) -> Table:
        assert self.report is not None
        return as_rows(self.report)
