"""The Camera page: capture examples, and classify what the camera sees."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, Qt, QTimer
from PySide6.QtGui import QHideEvent, QImage, QShortcut
from PySide6.QtWidgets import QComboBox, QStackedWidget

from handful.app.controller import Controller
from handful.app.views.page import Page
from handful.app.widgets import dialogs
from handful.app.widgets.answer_parts import MatchBars, Picture
from handful.app.widgets.controls import button, icon_button
from handful.app.widgets.layout import STRETCH, Card, column, holding, row
from handful.app.widgets.lists import ThumbnailGrid, Tile
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import ElidedLabel, Label, counted, set_tone
from handful.core.backbones.embedding import embed_sources
from handful.core.common.answers import Prediction
from handful.core.errors import HandfulError
from handful.core.images.sources import Source
from handful.core.jobs import Job

if TYPE_CHECKING:
    from handful.app.views.camera.feed import Feed
    from handful.core.project import Project

FRAME_SIDE = 640
BURST_MILLISECONDS = 300
VIDEOS = "Videos (*.mp4 *.mov *.m4v *.avi *.mkv *.webm);;All files (*)"


def _source_of(frame: QImage) -> Source:
    """Captured and live frames are encoded alike, so that the model sees them alike."""
    if max(frame.width(), frame.height()) > FRAME_SIDE:
        smooth = Qt.TransformationMode.SmoothTransformation
        frame = frame.scaled(FRAME_SIDE, FRAME_SIDE, Qt.AspectRatioMode.KeepAspectRatio, smooth)
    buffer = QBuffer()
    frame.save(buffer, "JPEG", 92)  # type: ignore[call-overload]
    return Source(f"Camera {datetime.now():%Y-%m-%d %H.%M.%S.%f}"[:-3], bytes(buffer.data().data()))


def _classified(project: "Project", frame: QImage, job: Job) -> Prediction:
    # A frame never comes again, and nothing of it should outlast the moment: no cache.
    backbone = project.load_backbone(job)
    ((seen,),) = embed_sources(backbone, [_source_of(frame)], job, cache=False)
    if seen.error:
        raise HandfulError(seen.error)
    blank = Prediction(seen.source.path, None, None, None, embedding=seen.embedding)
    return project.rejudge([replace(blank, backbone=backbone.spec.fingerprint)])[0]


class CameraPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.feed: Feed | None = None
        self._classifying = self._gave_up = False
        self.picture, self.matches = Picture(), MatchBars()
        self.verdict = ElidedLabel(look="title")
        self.captured: ThumbnailGrid[Source] = ThumbnailGrid(
            lambda source: Tile(source.content, tip=source.path), side=84, lines=0
        )
        self.cameras = QComboBox()
        self.cameras.hide()
        self.cameras.activated.connect(
            lambda place: self._with_feed(lambda f: f.start_camera(place))
        )
        self.start_button = button("Start camera", self.start_camera, icon="camera", look="primary")
        self.idle = EmptyState(
            "camera",
            "The camera is off",
            "Show it a thing to get an answer live, or capture examples to teach. "
            "Only the frames that you teach are kept.",
            self.start_button,
            button("Open a video…", self._choose_video, icon="play"),
        )
        self.capture_button = button("Capture", self.capture, icon="camera", look="primary")
        self.capture_button.setAutoRepeat(True)
        self.capture_button.setAutoRepeatInterval(BURST_MILLISECONDS)
        self.teach_button = button("Teach…", self._teach, icon="teach")
        self._lay_out()
        # Frames are fetched when there is time to show one, however fast they come.
        self._refresh = QTimer(self, singleShot=True, interval=15)
        self._refresh.timeout.connect(self._show_frame)
        delete = QShortcut("Delete", self.captured, context=Qt.ShortcutContext.WidgetShortcut)
        delete.activated.connect(self._discard)
        self._show_captured([])
        self.stop()

    def _lay_out(self) -> None:
        hint = Label("Hold the button, or Space, and turn the thing a little.", "muted")
        controls = row(self.capture_button, hint, STRETCH, button("Stop", self.stop, icon="stop"))
        self._screen = QStackedWidget()
        self._screen.addWidget(self.idle)
        self._screen.addWidget(holding(column((self.picture, 1), controls, spacing=10)))
        discard = icon_button("trash", "Discard the selected captures, or all", self._discard)
        side = holding(
            column(
                Card(Label("Live answer", "small"), self.verdict, self.matches, spacing=6),
                (
                    Card(
                        row(Label("Captured", "small"), STRETCH, discard),
                        (self.captured, 1),
                        self.teach_button,
                    ),
                    1,
                ),
                spacing=12,
            )
        )
        side.setFixedWidth(310)
        body = row((Card(self._screen, margins=12), 1), side, spacing=12)
        subtitle = "Classify live, and capture examples to teach."
        self.arrange("Camera", subtitle, (body, 1), tools=(self.cameras,))

    def start_camera(self) -> None:
        def start(feed: "Feed") -> None:
            self.cameras.clear()
            self.cameras.addItems([camera.description() for camera in feed.cameras()])
            self.cameras.setVisible(self.cameras.count() > 1)
            feed.start_camera()

        self._with_feed(start)

    def play(self, video: Path) -> None:
        self._with_feed(lambda feed: feed.play(video))

    def stop(self) -> None:
        if self.feed is not None:
            self.feed.stop()
        self._screen.setCurrentIndex(0)
        self.picture.set_image(None)
        self._show_answer(None)

    def capture(self) -> None:
        if self.picture.image is not None:
            self._show_captured([*self.captured.items, _source_of(self.picture.image)])
            self.captured.scrollToBottom()

    def untaught_pictures(self) -> int:
        return len(self.captured.items)

    def hideEvent(self, event: QHideEvent) -> None:
        self.stop()  # a camera must not run where nobody sees that it does

    def _with_feed(self, use: "Callable[[Feed], object]") -> None:
        """QtMultimedia is slow to load and needs system libraries, so it waits until wanted."""

        def load(job: Job) -> "type[Feed]":
            try:
                return importlib.import_module("handful.app.views.camera.feed").Feed
            except ImportError as error:
                raise HandfulError(
                    f"Qt's video support could not be loaded ({error}). Install that library; "
                    "on Debian or Ubuntu it is usually libpulse0."
                ) from error

        def loaded(kind: "type[Feed]") -> None:
            if self.feed is None:
                self.feed = kind(self)
                self.feed.advanced.connect(self._frame_arrived)
                self.feed.failed.connect(self._fail)
            self._gave_up = False
            if self.isVisible():
                use(self.feed)

        self.controller.submit(
            "", lambda _, job: load(job), on_done=loaded, on_error=lambda e: self._fail(str(e))
        )

    def _fail(self, message: str) -> None:
        self.stop()
        self.idle.title.setText("No picture")
        self.idle.text.setText(message)

    def _frame_arrived(self) -> None:
        if not self._refresh.isActive():
            self._refresh.start()

    def _show_frame(self) -> None:
        frame, snapshot = self.feed.frame() if self.feed else None, self.controller.snapshot
        if frame is None or snapshot is None:
            return
        if self.picture.image is None:
            self._screen.setCurrentIndex(1)
            self.capture_button.setFocus()
        self.picture.set_image(frame)
        if not snapshot.classes:
            self._show_answer(None, "Teach a class first")
        elif not (self._classifying or self._gave_up):
            # Until an answer comes: an error or a refused download must not repeat at every frame.
            self._classifying = self._gave_up = True
            self.controller.submit(
                "",
                lambda project, job: _classified(project, frame, job),
                on_done=self._answered,
                on_end=lambda: setattr(self, "_classifying", False),
            )

    def _answered(self, prediction: Prediction) -> None:
        self._gave_up = False
        if self.picture.image is not None:
            self._show_answer(prediction)

    def _show_answer(self, prediction: Prediction | None, blank: str = "–") -> None:
        known = prediction is not None and prediction.label is not None
        self.verdict.setText(blank if prediction is None else prediction.label or "Unknown")
        set_tone(self.verdict, "classify" if known else "warning" if prediction else "")
        self.matches.set_matches(prediction.matches if prediction else (), known)

    def _show_captured(self, sources: list[Source]) -> None:
        self.captured.set_items(sources)
        self.teach_button.setEnabled(bool(sources))
        self.teach_button.setText(
            f"Teach {counted(len(sources), 'image')}…" if sources else "Teach…"
        )

    def _discard(self) -> None:
        chosen = set(self.captured.selected_items() or self.captured.items)
        self._show_captured([source for source in self.captured.items if source not in chosen])

    def _teach(self) -> None:
        sources = self.captured.items
        self._show_captured([])
        self.controller.go_to("teach", list(sources))

    def _choose_video(self) -> None:
        if video := dialogs.choose_file(self, "Open a video", VIDEOS):
            self.play(video)
