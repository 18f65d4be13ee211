"""The pages of the window, in the order of the rail. Each is imported only when wanted."""

import importlib
import logging
from dataclasses import dataclass
from functools import partial

from handful.app.views.page import Page
from handful.core.jobs import Job


@dataclass(frozen=True)
class PageEntry:
    key: str  # also the name of its icon
    title: str
    location: str  # "module:Class", under handful.app.views
    needs_project: bool = True
    beside_classes: bool = False
    tone: str = "accent"
    research: bool = False  # in the Research menu, and not on the rail

    def load(self) -> type[Page]:
        module, name = self.location.split(":")
        return getattr(importlib.import_module(f"handful.app.views.{module}"), name)


_research = partial(PageEntry, needs_project=False, research=True)

PAGES = (
    PageEntry("home", "Start", "start.page:StartPage", needs_project=False),
    PageEntry("teach", "Teach", "teach.page:TeachPage", beside_classes=True),
    PageEntry("classify", "Classify", "classify.page:ClassifyPage", tone="classify"),
    PageEntry("totals", "Totals", "survey.page:SurveyPage"),
    PageEntry("camera", "Camera", "camera.page:CameraPage"),
    PageEntry("quality", "Quality", "quality.page:QualityPage"),
    PageEntry("line", "Line", "line.page:LinePage"),
    _research("benchmark", "Benchmark", "research.benchmark_page:BenchmarkPage"),
    _research("train", "Train a backbone", "research.train_page:TrainPage"),
)
_NEEDED_SOON = (
    "handful.core.project",
    "handful.core.backbones.runtimes.onnx_runtime",  # later, it would hold up the charts
    "numpy.ma",  # NumPy would import it on the window's thread, at the first `unique`
)


def import_pages(job: Job) -> None:
    for module in _NEEDED_SOON:
        importlib.import_module(module)
    for entry in PAGES:
        job.step("Starting")
        try:
            entry.load()
        except ImportError:  # the user is told if the page is ever wanted
            logging.getLogger(__name__).exception("The page %s can't be loaded", entry.title)
