"""The start page: every way into a project."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from handful.app.controller import Controller
from handful.app.settings import recent_projects
from handful.app.views.page import Page
from handful.app.views.start.cards import Line, WayIn
from handful.app.views.start.new_project import NewProjectDialog
from handful.app.views.start.purposes import PURPOSES, QUESTION, WITH_ONE_ANSWER, Purpose
from handful.app.views.start.samples import FIRST_BACKBONE, make_sample
from handful.app.views.start.tours import Tour
from handful.app.views.start.waiting import Waiting
from handful.app.views.teach.layout_choice import ask_layout
from handful.app.widgets import dialogs
from handful.app.widgets.controls import Glyph, button
from handful.app.widgets.layout import STRETCH, column, empty_out, holding, row, scrolling
from handful.app.widgets.notices import Offer
from handful.app.widgets.text import Label, counted
from handful.app.widgets.turns import in_own_turn
from handful.core.backbones.catalogue import CATALOGUE, missing_bytes
from handful.core.backbones.downloads.hub import in_words
from handful.core.common.layouts import AmbiguousLayout
from handful.core.errors import HandfulError
from handful.core.images.sources import ImageLike
from handful.core.jobs import Job
from handful.core.storage.bases import SUFFIX, BundledBase, bundled_bases, is_base_model

if TYPE_CHECKING:
    from handful.core.project import Project

WIDEST = 1120
RECENT_SHOWN = 5
TAGLINE = "Learn a new image class from a handful of pictures, and keep the rest."


class StartPage(Page):
    tour_begun = Signal(object)
    drop_hint = "Drop to teach in a new project"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._to_fetch: dict[str, int] = {}  # bytes, by backbone
        self._bases = bundled_bases()
        self.ways_in = {
            key: WayIn(purpose.card, partial(self.start_project, (key,)))
            for key, purpose in PURPOSES.items()
        }
        self.sort_card = Line(
            "review",
            "Sort a folder of photos…",
            "It makes groups, and you name them.",
            self.sort_folder,
        )
        self.sample_card = Line(
            "sparkle", "Try the sample", "A one-minute tour, on drawn pictures.", self.start_sample
        )
        self.inspection_card = Line(
            "search",
            "Try an inspection",
            "A tour of finding defects, on drawn parts.",
            partial(self.start_sample, inspection=True),
        )
        self.base_cards = {
            base.name: Line("base", base.title, base.description, partial(self._use_base, base))
            for base in self._bases
        }
        self.folder_card = Line(
            "folder",
            "Build one from a folder…",
            "It needs a folder inside for each class.",
            self._start_from_folder,
        )
        self.recent = column(spacing=6)
        self._show_sizes(self._to_fetch)
        self._lay_out()

    def _lay_out(self) -> None:
        title = column(Label("Handful", "display"), Label(TAGLINE, "muted"), spacing=0)
        open_file = button("Open a file…", self.choose_project, icon="file")
        cards = *self.base_cards.values(), self.folder_card
        bases = column(Label("Start from a base model", "heading"), *cards, STRETCH, spacing=6)
        others = self.sample_card, self.inspection_card, self.sort_card
        others_column = column(Label("Other ways in", "heading"), *others, STRETCH, spacing=6)
        self._recent_part = holding(
            column(Label("Recent projects", "heading"), self.recent, STRETCH, spacing=6)
        )
        purposes = row(*((card, 1) for card in self.ways_in.values()), spacing=14)
        content = holding(
            column(
                row(Glyph("logo", side=62), title, STRETCH, open_file, spacing=16),
                column(Label(QUESTION, "title"), purposes),
                row((self._recent_part, 2), (bases, 3), (others_column, 2), spacing=14),
                spacing=18,
            )
        )
        content.setMaximumWidth(WIDEST)
        centred = row(STRETCH, (content, 100), STRETCH, spacing=0)
        body, self.waiting = QStackedWidget(), Waiting(self.controller)
        body.addWidget(scrolling(column(STRETCH, centred, STRETCH, STRETCH, margins=20)))
        body.addWidget(self.waiting)
        self.waiting.needed.connect(lambda needed: body.setCurrentIndex(int(needed)))
        self.setLayout(column(body))

    def showEvent(self, event: QShowEvent) -> None:
        empty_out(self.recent)
        paths = [path for path in recent_projects() if path.exists()][:RECENT_SHOWN]
        for path in paths:
            opening = partial(self.controller.open_project, path)
            self.recent.addWidget(Line("file", path.stem, str(path.parent), opening))
        self._recent_part.setVisible(bool(paths))
        in_own_turn(self, self._look_for_networks)

    def receive(self, images: list[ImageLike]) -> None:
        first = images[0]
        if isinstance(first, Path) and first.suffix.lower() == SUFFIX:
            self.open_file(first)
        else:
            self.start_project(images=images)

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

    def start_project(
        self, purposes: Sequence[str] = tuple(PURPOSES), images: list[ImageLike] | None = None
    ) -> None:
        """An empty one. The user chooses among the `purposes`, if there are several."""

        def begin(purpose: Purpose) -> None:
            self.controller.go_to(purpose.page, images)
            self.tour_begun.emit(purpose.tour)

        backbone = self._usual_backbone(purposes[0])
        self._ask(NewProjectDialog(self, self.controller, backbone, purposes), begin)

    def sort_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose the photos to sort"):
            about = (
                f"It keeps what you decide about the photos in {folder.name}. "
                "The photos themselves are never changed."
            )
            dialog = self._dialog_for(folder, about)
            self._ask(dialog, lambda _: self.controller.go_to("classify", [folder]))

    def start_sample(self, *, inspection: bool = False) -> None:
        tours: list[Tour] = []

        def create(job: Job) -> "Project":
            project, tour = make_sample(job, inspection=inspection)
            tours.append(tour)
            return project

        self.controller.switch_project(
            "Making the sample", create, then=lambda: self.tour_begun.emit(tours[-1])
        )

    def offline_offer(self) -> Offer | None:
        """A base model that carries its own backbone, for when the model hub is out of reach."""
        for base in self._bases:
            if base.backbone not in CATALOGUE:
                return "Start offline", partial(self._use_base, base)
        return None

    def _look_for_networks(self) -> None:
        self.controller.run_briefly(
            "",
            lambda job: {name: missing_bytes(spec) for name, spec in CATALOGUE.items()},
            on_done=self._show_sizes,
        )

    def _show_sizes(self, to_fetch: dict[str, int]) -> None:
        def download(backbone: str) -> str:
            return f"{in_words(size)} download" if (size := to_fetch.get(backbone)) else ""

        self._to_fetch = to_fetch
        for key, card in self.ways_in.items():
            card.aside.setText(download(self._usual_backbone(key)))
        for line in (self.sample_card, self.inspection_card):
            line.aside.setText(download(FIRST_BACKBONE))
        for base in self._bases:
            facts = counted(base.classes, "class"), download(base.backbone)
            self.base_cards[base.name].aside.setText(" · ".join(filter(None, facts)))

    def _usual_backbone(self, purpose: str = "recognise") -> str:
        """Until a first download, the small one. Its projects are offered the default later."""
        newcomer = self._to_fetch.get(FIRST_BACKBONE) and self._to_fetch.get("default")
        return FIRST_BACKBONE if newcomer and not PURPOSES[purpose].by_names else "default"

    def _use_base(self, base: BundledBase) -> None:
        answers_at_once = base.name == "everyday"  # whatever the user's photos show
        self._start_from_base(base.name, base.title, "classify" if answers_at_once else "teach")

    def _start_from_base(self, base: str, title: str, page: str = "teach") -> None:
        about = f"It starts out knowing the classes of {title}."
        dialog = NewProjectDialog(
            self, self.controller, None, ("recognise",), f"My {title.removeprefix('My ')}", about
        )
        self._ask(dialog, lambda _: self.controller.go_to(page), base=base)

    def _start_from_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder of class folders"):
            about = f"The class folders in {folder.name} become its base."
            self._ask(self._dialog_for(folder, about), folder=folder)

    def _dialog_for(self, folder: Path, about: str) -> NewProjectDialog:
        backbone = self._usual_backbone()
        return NewProjectDialog(
            self, self.controller, backbone, WITH_ONE_ANSWER, folder.name, about
        )

    def _ask(
        self,
        dialog: NewProjectDialog,
        then: Callable[[Purpose], object] = lambda _: None,
        **start: Any,
    ) -> None:
        def create() -> None:
            begin = partial(then, dialog.purpose())
            self._create(dialog.path(), begin, **start, **dialog.choices())

        dialog.accepted.connect(create)
        dialog.open()

    def _create(self, path: Path, then: Callable[[], object], **start: Any) -> None:
        def failed(error: HandfulError) -> None:
            if isinstance(error, AmbiguousLayout):
                ask_layout(self, error, lambda how: self._create(path, then, layout=how, **start))
            else:
                self.controller.notify(str(error), "danger")

        self.controller.create_project(path, then, failed, **start)
