"""Train: a backbone from scratch."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QStackedWidget

from handful.app.controller import Controller
from handful.app.theme import theme
from handful.app.views.research.fields import FolderField, choice, folders_among, titled
from handful.app.views.research.page import ResearchPage, skipped_text
from handful.app.widgets.charts import Plot, chart_saver
from handful.app.widgets.controls import button
from handful.app.widgets.layout import STRETCH, Card, column, holding, row
from handful.app.widgets.notices import Banner, EmptyState
from handful.app.widgets.text import ElidedLabel, Label
from handful.core.common.child import run_in_child
from handful.core.common.results import Skipped
from handful.core.common.torch_presence import has_torch, torch_advice
from handful.core.errors import HandfulError
from handful.core.research.training.divergence import divergence
from handful.core.research.training.pipeline import Training, train
from handful.core.research.training.recipes import ORIGINS, system_for
from handful.core.research.training.runs import Epoch, Run

if TYPE_CHECKING:
    from handful.core.images.sources import ImageLike

WATCH_MILLISECONDS = 1000


class LossPlot(Plot):
    def __init__(self) -> None:
        super().__init__()
        self.epochs: Sequence[Epoch] = ()
        self.setMouseEnabled(x=False, y=False)
        self.showGrid(y=True, alpha=0.7)
        self.getPlotItem().setContentsMargins(0, 8, 4, 0)
        self._legend = self.addLegend(offset=(-6, 2))

    def show_epochs(self, epochs: Sequence[Epoch]) -> None:
        self.epochs = epochs
        self.recolour()

    def recolour(self) -> None:
        self.clear()
        self._legend.setLabelTextColor(theme.colour("text"))
        self.getAxis("bottom").setLabel("Epoch", color=theme.colours.muted)
        self.getAxis("left").setLabel("Training loss", color=theme.colours.muted)
        phases: dict[str, dict[int, float]] = {}
        for number, epoch in enumerate(self.epochs, start=1):
            phases.setdefault(epoch.phase, {})[number] = epoch.loss
        for (phase, losses), colour in zip(phases.items(), theme.colours.series, strict=False):
            marks = {"symbolPen": None, "symbolBrush": colour, "symbolSize": 5}
            pen = pg.mkPen(colour, width=2)
            self.plot([*losses], [*losses.values()], name=phase, pen=pen, antialias=True, **marks)
        self.setXRange(0, max(10, len(self.epochs)))

    def hover_text(self, x: float, y: float) -> str:
        if not 1 <= round(x) <= len(self.epochs):
            return ""
        epoch = self.epochs[round(x) - 1]
        return f"{epoch.phase}, step {epoch.steps:,}\nLoss {epoch.loss:.4g}\n{epoch.seconds:.1f} s"


class TrainPage(ResearchPage):
    drop_hint = "Drop a folder of class folders to train on"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Start training")
        self._training: Training | None = None
        self.data = FolderField("train/data", "A benchmark, or class folders")
        self.output = FolderField("train/output", "A new folder, or a run to resume")
        self.method = choice((origin.title, name) for name, origin in ORIGINS.items())
        self.schedule = choice([("Full", "paper"), ("Shorter", "short")])
        self.settings = QLineEdit(placeholderText="epochs=10 scale=0.25")
        self.source, self._plan = Label(look="small", wrap=True), Label(look="small", wrap=True)
        self.source.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.trouble = Banner()
        self._said, self._failed = "", False
        form = column(
            titled("Images", self.data, "Of a benchmark, only the base classes are trained on"),
            titled("Save the run in", self.output, "Checkpoints, weights and the base model"),
            titled("Recipe", self.method),
            self.source,
            titled("Schedule", self.schedule),
            self._plan,
            titled("Other settings", self.settings, "handful train --help lists them"),
            STRETCH,
        )
        self.plot = LossPlot()
        self._heading, self._latest = ElidedLabel(look="heading"), ElidedLabel(look="small")
        self.use_button = button("New project from it", self._use, icon="plus", look="primary")
        self.benchmark_button = button("Benchmark it", self._benchmark, icon="benchmark")
        caption = column(self._heading, self._latest, spacing=0)
        words = (
            "Train a small network on your own classes or a benchmark's, and get a base model that "
            "needs no download. It is slow without a GPU; you can stop and resume at any time."
        )
        if not has_torch():
            words = torch_advice("Training from scratch")
            self.start_button.setEnabled(False)
        self._results = QStackedWidget()
        self._results.addWidget(Card(EmptyState("train", "Train from scratch", words)))
        bar = row((caption, 1), self.benchmark_button, self.use_button)
        self._results.addWidget(Card(bar, self.trouble, (self.plot, 1)))
        self.saver = chart_saver(
            controller, self.plot, "training", lambda: (Epoch._fields, self.plot.epochs)
        )
        self.saver.setEnabled(False)
        self.arrange(
            "Train",
            "A backbone from scratch, by the recipe that you choose.",
            (self.beside_form(holding(form), self._results), 1),
            tools=(self.saver,),
        )
        self._watch = QTimer(self, interval=WATCH_MILLISECONDS)
        self._watch.timeout.connect(self._read_log)
        for box in (self.method, self.schedule):
            box.currentIndexChanged.connect(self._describe)
        self.settings.textChanged.connect(self._describe)
        self._describe()

    def receive(self, images: "list[ImageLike]") -> None:
        for folder in folders_among(images):
            (self.output if Run(folder).record_file.exists() else self.data).set_folder(folder)

    def start(self) -> None:
        if self.data.folder is None or self.output.folder is None:
            raise HandfulError("Choose the images to train on, and a folder to save the run in.")
        self._training = training = Training(
            self.data.folder,
            self.output.folder,
            self.method.currentData(),
            self.schedule.currentData(),
            tuple(self.settings.text().split()),
        )
        self._failed = False
        self._offer_result(False)
        self._heading.setText(training.folder.name)
        self._show_epochs([])
        self._watch.start()
        self.run(
            "Training",
            lambda job: run_in_child(train, training, stage="Starting", job=job),
            self._finished,
        )

    def ended(self) -> None:
        if self.task is not None and self.task.cancelled.is_set():
            self.banner.say("Stopped. Start again with the same settings to resume.")
        self._watch.stop()
        self._read_log()
        super().ended()

    def _fail(self, error: HandfulError) -> None:
        self._failed = True  # the error says more than a warning of it
        self.trouble.hide()
        super()._fail(error)

    def _describe(self) -> None:
        self.source.setText(f"{ORIGINS[self.method.currentData()].source}.")
        system = system_for(self.method.currentData(), self.schedule.currentData())
        with suppress(HandfulError):  # half typed; starting says what is wrong
            self._plan.setText(system.with_settings(self.settings.text().split()).brief)

    def _read_log(self) -> None:
        assert self._training is not None
        run = Run(self._training.folder)
        self.controller.run_briefly(
            "", lambda _: run.losses(), on_done=self._show_epochs, on_error=lambda _: None
        )

    def _show_epochs(self, epochs: Sequence[Epoch]) -> None:
        self._results.setCurrentIndex(bool(epochs))
        self.saver.setEnabled(bool(epochs))
        if epochs:
            last = epochs[-1]
            self._latest.setText(f"{last.phase} on {last.hardware} · loss {last.loss:.4g}")
        if (trouble := divergence(epochs)) != self._said:  # once dismissed, it stays away
            self._said = trouble
            self.trouble.say(trouble, "warning")
            self.trouble.setVisible(bool(trouble) and not self._failed)
        if epochs != self.plot.epochs:
            self.plot.show_epochs(epochs)

    def _finished(self, skipped: tuple[Skipped, ...]) -> None:
        self._offer_result(True)
        news = f"The base model is ready: {self._base_file()}."
        if skipped:
            self.banner.say(f"{news} {skipped_text(skipped)}", "warning")
        else:
            self.banner.say(news, "accent" if self._said else "good")

    def _offer_result(self, ready: bool) -> None:
        self.use_button.setVisible(ready)
        self.benchmark_button.setVisible(ready)

    def _base_file(self) -> Path:
        assert self._training is not None
        return Run(self._training.folder).base_file

    def _use(self) -> None:
        self.controller.go_to("home", [self._base_file()])

    def _benchmark(self) -> None:
        assert self._training is not None
        self.controller.go_to("benchmark", [self._training.data, self._training.folder])
