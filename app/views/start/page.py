"""The start page: every way into a project."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from handful.app.controller import Controller
from handful.app.settings import recent_projects
from handful.app.views.page import Page
from handful.app.views.start.new_project import NewProjectDialog, unused_path
from handful.app.views.start.waiting import Waiting
from handful.app.widgets import dialogs
from handful.app.widgets.controls import CardButton, Glyph, button
from handful.app.widgets.layout import STRETCH, column, empty_out, holding, row, scrolling
from handful.app.widgets.notices import Offer
from handful.app.widgets.text import ElidedLabel, Label, counted, tooltip
from handful.core.backbones.catalogue import CATALOGUE
from handful.core.backbones.downloads.weights import NeedsDownload, needs_download
from handful.core.common.places import data_dir
from handful.core.images.sources import ImageLike
from handful.core.jobs import Job
from handful.core.storage.bases import SUFFIX, bundled_bases, is_base_model

if TYPE_CHECKING:
    from handful.core.images.sample import Sample
    from handful.core.project import Project

WIDEST = 1080
RECENT_SHOWN = 4


def _way_in(icon: str, tone: str, title: str, text: str, act: Callable[[], object]) -> CardButton:
    words = Label(title, "heading"), Label(text, "muted", wrap=True)
    content = column(Glyph(icon, tone, 40, badge=True), 6, *words, STRETCH, spacing=2, margins=16)
    return CardButton(title, content, act)


def _line(icon: str, title: str, text: str, aside: str, act: Callable[[], object]) -> CardButton:
    top = row((ElidedLabel(title, "strong"), 1), Label(aside, "small"))
    words = column(top, ElidedLabel(text, "small"), spacing=0)
    content = row(Glyph(icon, "muted", 36, badge=True), (words, 1), spacing=12, margins=12)
    card = CardButton(title, content, act)
    card.setToolTip(tooltip(text))
    return card


class StartPage(Page):
    sample_opened = Signal(object)
    drop_hint = "Drop to teach in a new project"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.ways_in = [
            _way_in(
                "sparkle",
                "classify",
                "Try the sample",
                "A one-minute tour, with pictures that Handful draws itself.",
                self.start_sample,
            ),
            _way_in(
                "plus",
                "accent",
                "Start empty",
                "Teach your own classes. One picture is enough to begin.",
                self.start_empty,
            ),
            _way_in(
                "folder",
                "accent",
                "Build a base from a folder",
                "Start from a folder that has a folder for each class.",
                self._start_from_folder,
            ),
        ]
        self.base_cards = {
            base.name: _line(
                "base",
                base.title,
                base.description,
                counted(base.classes, "class"),
                partial(self._start_from_base, base.name, base.title),
            )
            for base in bundled_bases()
        }
        self.recent = column()
        tagline = Label(
            "Learn a new image class from a handful of pictures, and keep the rest.", "muted"
        )
        title = column(Label("Handful", "display"), tagline, spacing=0)
        open_file = button("Open a file…", self.choose_project, icon="file")
        bases = column(
            Label("Start from a base model", "heading"), *self.base_cards.values(), STRETCH
        )
        recent = column(Label("Recent projects", "heading"), self.recent, STRETCH)
        content = holding(
            column(
                row(Glyph("logo", side=62), title, STRETCH, open_file, spacing=16),
                row(*((card, 1) for card in self.ways_in), spacing=14),
                row((bases, 1), (recent, 1), spacing=14),
                spacing=24,
            )
        )
        content.setMaximumWidth(WIDEST)
        centred = row(STRETCH, (content, 100), STRETCH, spacing=0)
        body, self.waiting = QStackedWidget(), Waiting(controller)
        body.addWidget(scrolling(column(STRETCH, centred, STRETCH, STRETCH, margins=28)))
        body.addWidget(self.waiting)
        self.waiting.needed.connect(lambda needed: body.setCurrentIndex(int(needed)))
        self.setLayout(column(body))

    def showEvent(self, event: QShowEvent) -> None:
        empty_out(self.recent)
        paths = [path for path in recent_projects() if path.exists()][:RECENT_SHOWN]
        for path in paths:
            opening = partial(self.controller.open_project, path)
            self.recent.addWidget(_line("file", path.stem, str(path.parent), "", opening))
        if not paths:
            self.recent.addWidget(Label("The projects that you work on will appear here.", "muted"))

    def receive(self, images: list[ImageLike]) -> None:
        first = images[0]
        if isinstance(first, Path) and first.suffix.lower() == SUFFIX:
            self.open_file(first)
        else:
            self.start_empty(then=lambda: self.controller.go_to("teach", images))

    def choose_project(self) -> None:
        kinds = f"Projects and base models (*{SUFFIX});;All files (*)"
        if path := dialogs.choose_file(self, "Open a project or base model", kinds):
            self.open_file(path)

    def open_file(self, path: Path) -> None:
        """A base model is built on, never changed."""

        def go_on(is_base: bool) -> None:
            if is_base:
                self._start_from_base(str(path), path.stem)
            else:
                self.controller.open_project(path)

        self.controller.run_briefly("", lambda job: is_base_model(path), on_done=go_on)

    def start_empty(self, then: Callable[[], object] | None = None) -> None:
        self._ask("It knows nothing until you teach it.", "My project", then)

    def start_sample(self) -> None:
        drawn: list[Sample] = []

        def create(job: Job) -> "Project":
            from handful.core.images.sample import draw_sample
            from handful.core.project import Project

            if needs_download(spec := CATALOGUE["default"]):
                raise NeedsDownload(spec)  # ask now, rather than after the drawing
            folder = data_dir() / "sample"
            drawn.append(draw_sample(folder, job))
            path = unused_path(folder, "Sample")
            return Project.create(path, folder=drawn[-1].base, may_download=False, job=job)

        self.controller.switch_project(
            "Making the sample", create, then=lambda: self.sample_opened.emit(drawn[-1])
        )

    def offline_offer(self) -> Offer | None:
        """A base model that carries its own backbone, for when the model hub is out of reach."""
        for base in bundled_bases():
            if base.backbone not in CATALOGUE:
                return "Start offline", partial(self._start_from_base, base.name, base.title)
        return None

    def _start_from_base(self, base: str, title: str) -> None:
        self._ask(f"It starts out knowing the classes of {title}.", f"My {title}", base=base)

    def _start_from_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder of class folders"):
            self._ask(
                f"The class folders in {folder.name} become its base.", folder.name, folder=folder
            )

    def _ask(
        self, about: str, name: str, then: Callable[[], object] | None = None, **start: Any
    ) -> None:
        dialog = NewProjectDialog(self, self.controller, about, name, choices="base" not in start)
        dialog.accepted.connect(
            lambda: self.controller.create_project(dialog.path(), then, **start, **dialog.choices())
        )
        dialog.open()
