"""Benchmark: run the papers' protocol on a data set, and compare methods and runs."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedWidget

from handful.app.controller import Controller
from handful.app.views.research.benchmark_form import BenchmarkForm
from handful.app.views.research.fields import folders_among
from handful.app.views.research.page import ResearchPage, skipped_text
from handful.app.views.research.results import Results
from handful.app.views.research.run_choice import RunChoice, title_of
from handful.app.widgets import dialogs
from handful.app.widgets.charts import chart_saver
from handful.app.widgets.controls import icon_button
from handful.app.widgets.layout import Card, row
from handful.app.widgets.notices import EmptyState
from handful.core.backbones.catalogue import CATALOGUE, needs_download
from handful.core.backbones.downloads.weights import NeedsDownload
from handful.core.common.child import run_in_child
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.research.benchmark.history import (
    REPORT_FILE,
    KeptRun,
    keep,
    kept_runs,
    read_report,
)
from handful.core.research.benchmark.report import Report
from handful.core.research.benchmark.runner import run_benchmark
from handful.core.research.training.runs import Run

if TYPE_CHECKING:
    from handful.core.images.sources import ImageLike


class BenchmarkPage(ResearchPage):
    drop_hint = "Drop a data set, a training run, or the folder of a benchmark's report"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Run benchmark")
        self.form = BenchmarkForm()
        self.runs = RunChoice(self)
        self.results = results = Results(self.runs.earlier_box)
        self.forget_button = icon_button("trash", "Forget this run", self._ask_to_forget)
        self.saver = chart_saver(controller, results.charts, "benchmark", results.table)
        self._cards = QStackedWidget()
        words = (
            "Choose a data set. Each method learns the base classes, then a few new ones in every "
            "session, and is scored on all the classes that it has seen."
        )
        self._cards.addWidget(Card(EmptyState("benchmark", "Compare methods", words)))
        bar = row((self.runs.shown_box, 1), self.forget_button, spacing=4)
        self._cards.addWidget(Card(bar, (results, 1), spacing=4))
        self.arrange(
            "Benchmark",
            "The few-shot class-incremental protocol, with the window's own learner.",
            (self.beside_form(self.form, self._cards), 1),
            tools=(results.views, self.saver),
        )
        self._show_results(False)
        self.runs.shown_changed.connect(self._open_run)
        self.runs.earlier_changed.connect(self._compare)
        controller.run_briefly("", lambda _: kept_runs(), on_done=self._offer_runs)

    def receive(self, images: "list[ImageLike]") -> None:
        for folder in folders_among(images):
            if Run(folder).record_file.exists():
                self.form.offer_backbone(folder.name, str(folder))
            elif (folder / REPORT_FILE).is_file():
                self._take_in(folder)
            else:
                self.form.data.set_folder(folder)

    def start(self) -> None:
        benchmark = self.form.benchmark()

        def work(job: Job) -> Report:
            if spec := CATALOGUE.get(benchmark.backbone):
                for part in (spec, spec.words if benchmark.names else None):
                    if part and needs_download(part):
                        raise NeedsDownload(part)
            return run_in_child(run_benchmark, benchmark, stage="Starting", job=job)

        self.run("Benchmark", work, self._finished)

    def show_report(self, report: Report) -> None:
        earlier = self.runs.earlier
        self._show_results(True)
        self.results.show_report(report, earlier.report if earlier else None)
        self.forget_button.setEnabled(self.runs.shown is not None)

    def _finished(self, report: Report) -> None:
        def not_kept(error: HandfulError) -> None:
            self.banner.say(f"This run will not be kept. {error}", "warning")
            self.runs.offer(self.runs.runs, unkept=True)
            self.show_report(report)

        if report.skipped:
            self.banner.say(skipped_text(report.skipped), "warning")
        self.controller.run_briefly(
            "", lambda _: keep(report), on_done=self._add_run, on_error=not_kept
        )

    def _take_in(self, folder: Path) -> None:
        self.controller.run_briefly(
            "", lambda _: keep(read_report(folder)), on_done=self._add_run, on_error=self._fail
        )

    def _add_run(self, run: KeptRun) -> None:
        self._offer_runs([run, *self.runs.runs])

    def _offer_runs(self, runs: list[KeptRun]) -> None:
        self.runs.offer(runs)
        self._open_run()

    def _open_run(self) -> None:
        if (run := self.runs.shown) is None:
            self._show_results(False)
        else:
            self.controller.run_briefly("", lambda _: run.with_heatmaps(), on_done=self.show_report)

    def _compare(self) -> None:
        if self.results.report is not None:
            self.show_report(self.results.report)

    def _ask_to_forget(self) -> None:
        if (run := self.runs.shown) is None:
            return

        def forgotten(_: None) -> None:
            self._offer_runs([it for it in self.runs.runs if it is not run])

        dialogs.confirm(
            self,
            "Forget this run?",
            f"The figures of {title_of(run)} are deleted. This cannot be undone.",
            "Forget",
            lambda: self.controller.run_briefly("", lambda _: run.forget(), on_done=forgotten),
            tone="danger",
        )

    def _show_results(self, shown: bool) -> None:
        self._cards.setCurrentIndex(shown)
        self.results.views.setEnabled(shown)
        self.saver.setEnabled(shown)
