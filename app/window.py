"""The main window: it shows pages, and routes drops and messages to them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, QMimeData, QPoint, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QIcon,
    QPaintEvent,
)
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter, QWidget

from handful.app import downloads, drops
from handful.app.controller import Controller
from handful.app.pages import import_pages
from handful.app.settings import settings
from handful.app.views.classes.panel import ClassPanel
from handful.app.views.frame.drop_overlay import DropOverlay, DropTarget
from handful.app.views.frame.menus import Menus
from handful.app.views.frame.offers import Offers
from handful.app.views.frame.page_stack import PageStack
from handful.app.views.frame.rail import Rail
from handful.app.views.frame.serving import Serving
from handful.app.views.frame.status import StatusBar
from handful.app.views.frame.toast import Toast
from handful.app.views.line.duty import interrupted
from handful.app.views.start.guide import Guide
from handful.app.views.start.page import StartPage
from handful.app.widgets import dialogs
from handful.app.widgets.focus import FocusFollower
from handful.app.widgets.layout import column, holding, row
from handful.app.widgets.text import Label, counted
from handful.core.backbones.downloads.weights import Downloadable
from handful.core.common import alerts
from handful.core.errors import HandfulError
from handful.core.images.sources import ImageLike
from handful.resources import ROOT

if TYPE_CHECKING:
    from handful.app.views.teach.page import TeachPage

FIRST_SIZE = QSize(1360, 840)
LEAST_SIZE = QSize(1000, 600)


class MainWindow(QMainWindow):
    painted = Signal()  # once, when it is first on screen
    pages_imported = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.controller = controller = Controller(self)
        self.serving = Serving(self, controller)
        self.status = StatusBar(controller, self.serving.sign)
        self.pages = PageStack(controller)
        self.rail = Rail()
        self.menus = Menus(self, controller, self.pages)
        self.classes = ClassPanel(controller, self.menus.undo, self.menus.redo)
        self.guide, self.offers = Guide(controller), Offers(controller)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._splitter.addWidget(self.classes)
        body = column(self.guide, self.offers, (self.pages, 1), spacing=0)
        self._splitter.addWidget(holding(body))
        self._splitter.setStretchFactor(1, 1)
        self.setCentralWidget(holding(row(self.rail, (self._splitter, 1), spacing=0)))
        self.setStatusBar(self.status)
        self.toast = Toast(self.pages)
        self.overlay = DropOverlay(self)
        FocusFollower(self)
        self.setAcceptDrops(True)
        # With a minimum of its own, the window is never widened by what is in it.
        self.setMinimumSize(LEAST_SIZE.boundedTo(self.screen().availableSize()))
        self.setWindowIcon(QIcon(str(ROOT / "icons" / "logo.svg")))
        self._on_screen = self._may_discard = False

        controller.before_leaving = self._ask_before_discarding
        self.rail.chosen.connect(self.show_page)
        self.rail.chosen.connect(self.guide.notice_page)
        self.pages.room_wanted.connect(self._place_classes)
        self.menus.paste_requested.connect(self.paste)
        self.menus.find_requested.connect(self.focus_search)
        self.menus.cancel_requested.connect(self.status.cancel)
        self.menus.serving_requested.connect(self.serving.show)
        controller.page_requested.connect(self.show_page)
        controller.examples_offered.connect(self._teach_examples)
        controller.files_skipped.connect(lambda skipped: self._teach_page.report_skipped(skipped))
        controller.project_changed.connect(self._show_project)
        controller.notice.connect(self.toast.say)
        controller.recovered.connect(self.toast.drop_bad_news)
        controller.snapshot_changed.connect(self.toast.drop_good_news)
        controller.downloads.wanted.connect(self._ask_to_download)
        controller.downloads.failed.connect(self._explain_failed_download)
        self.start_page.tour_begun.connect(self.guide.begin)
        self.painted.connect(self._import_pages)
        self.pages_imported.connect(self.pages.build_ahead)
        self._stop_listening = alerts.listen(
            lambda text: controller.worker.post(partial(self._show_alert, text))
        )
        self._restore_layout()
        self._show_project()

    @property
    def start_page(self) -> StartPage:
        return self.pages.start

    @property
    def _teach_page(self) -> "TeachPage":
        return cast("TeachPage", self.pages.page("teach"))

    def show_page(self, key: str, images: list[ImageLike] | None = None) -> None:
        key, _, part = key.partition("/")
        try:
            page = self.pages.bring_up(key)
        except ImportError as error:
            self.controller.notify(
                f"That page needs a library that could not be loaded ({error}). "
                "Install it, and start Handful again.",
                "danger",
            )
            return
        finally:
            self.rail.mark(self.pages.entry.key)
        self._place_classes()
        page.setFocus()
        self.toast.raise_()
        if part:
            page.show_part(part)
        if images:
            page.receive(images)

    def open_file(self, path: Path) -> None:
        self.start_page.open_file(path)

    def focus_search(self) -> None:
        if self.pages.shown.focus_search():
            return
        if not self.pages.entry.beside_classes:
            self.show_page("teach")
        self.classes.show()
        self.classes.search.setFocus()
        self.classes.search.selectAll()

    def paste(self) -> None:
        clipboard = QApplication.clipboard()
        mime, text = clipboard.mimeData(), clipboard.text().strip()
        if drops.may_carry_images(mime) or not (text and self.pages.shown.receive_text(text)):
            self._hand_over(mime, self._page_targets()[0].take)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._on_screen:
            self._on_screen = True
            QTimer.singleShot(0, self, self.painted.emit)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        if drops.may_carry_images(event.mimeData()):
            self._aim(event)
        else:
            event.ignore()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.overlay.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        self._aim(event)
        self.overlay.hide()
        assert self.overlay.aimed_at is not None
        self._hand_over(event.mimeData(), self.overlay.aimed_at.take)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.pages.untaught_pictures() and not self._may_discard:
            event.ignore()
            self._ask_before_discarding(self.close_without_asking)
            return
        saved = settings()
        saved.setValue("geometry", self.saveGeometry())
        saved.setValue("splitter", self._splitter.saveState())
        self.hide()  # a job may take a moment to reach a place where it can stop
        self.serving.panel.stop()
        self._stop_listening()
        self.controller.shut_down()
        event.accept()

    def close_without_asking(self) -> None:
        self._may_discard = True
        self.close()

    def _place_classes(self) -> None:
        pages = self.pages
        self.classes.setVisible(pages.entry.beside_classes and not pages.shown.wants_room())

    def _show_alert(self, text: str) -> None:
        """In a dialog, since the next piece of news would replace a banner."""
        dialog = dialogs.Dialog(self, "Check this project", "OK", Label(text, wrap=True))
        dialog.cancel_button.hide()
        dialog.open()

    def _ask_before_discarding(self, leave: Callable[[], object]) -> None:
        if not (untaught := self.pages.untaught_pictures()):
            leave()
            return
        self.show_page(next(iter(untaught)))
        dialogs.confirm(
            self,
            f"Discard {counted(sum(untaught.values()), 'untaught picture')}?",
            "Only what you teach is saved in the project. Files that you dropped stay where they "
            "are, but pasted pictures and camera captures will be gone.",
            "Discard",
            leave,
            "danger",
        )

    def _restore_layout(self) -> None:
        saved = settings()
        geometry, splitter = saved.value("geometry"), saved.value("splitter")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            room = self.screen().availableSize()
            self.resize(FIRST_SIZE.boundedTo(room * 0.9))
            if room.height() < FIRST_SIZE.height():
                self.setWindowState(Qt.WindowState.WindowMaximized)
        if not (isinstance(splitter, QByteArray) and self._splitter.restoreState(splitter)):
            self._splitter.setSizes([290, 900])

    def _import_pages(self) -> None:
        """NumPy, pyqtgraph and the engine load behind the start page, before any project."""
        self.controller.run_briefly("", import_pages, on_end=self.pages_imported.emit)

    def _show_project(self) -> None:
        snapshot = self.controller.snapshot
        self.toast.hide()
        self.pages.discard_project_pages()
        self.rail.set_project_open(snapshot is not None)
        self.setWindowTitle(f"{snapshot.path.stem} – Handful" if snapshot else "Handful")
        self.show_page("teach" if snapshot else "home")
        if snapshot and interrupted(snapshot.path):
            self.show_page("line/resume")

    def _teach_examples(self, name: str, images: list[ImageLike]) -> None:
        self.show_page("teach")
        self._teach_page.receive(images, name)

    def _ask_to_download(self, spec: Downloadable, answer: Callable[[bool], object]) -> None:
        self.toast.hide()
        downloads.ask(self, spec, answer)

    def _explain_failed_download(self, error: HandfulError) -> None:
        self.controller.notify(str(error), "danger", self.start_page.offline_offer())

    def _aim(self, event: QDropEvent) -> None:
        pointer = event.position().toPoint()
        if project := drops.project_in(event.mimeData()):
            area, hint = self._area_of(self.pages), "Drop to open"
            targets = [DropTarget(area, hint, "file", "accent", lambda _: self.open_file(project))]
        else:
            targets = self._page_targets() + self.classes.drop_targets(pointer)
        self.overlay.offer(targets, pointer)
        # A file manager that proposes a move would delete the originals if it were accepted.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def _page_targets(self) -> list[DropTarget]:
        entry, area = self.pages.entry, self._area_of(self.pages)
        page = self.pages.shown
        if page.drop_hint:
            return [DropTarget(area, page.drop_hint, entry.key, entry.tone, page.receive)]
        if self.controller.snapshot is None:
            start = partial(self.show_page, "home")
            return [DropTarget(area, StartPage.drop_hint, "home", "accent", start)]
        half = area.width() // 2
        return [
            DropTarget(part, f"Drop to {key}", key, tone, partial(self.show_page, key))
            for key, tone, part in (
                ("teach", "accent", area.adjusted(0, 0, -half, 0)),
                ("classify", "classify", area.adjusted(area.width() - half, 0, 0, 0)),
            )
        ]

    def _area_of(self, widget: QWidget) -> QRect:
        return QRect(widget.mapTo(self, QPoint()), widget.size())

    def _hand_over(self, mime: QMimeData, take: Callable[[list[ImageLike]], object]) -> None:
        try:
            images = drops.images_in(mime)
        except HandfulError as error:
            self.controller.notify(str(error), "warning")
        else:
            take(images)
