"""The Camera page: capture examples, and classify what the camera sees."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QImage
from PySide6.QtWidgets import QComboBox, QStackedWidget

from handful.app.controller import Controller
from handful.app.views.camera.captures import ENOUGH_VIEWS, Capture, Captures
from handful.app.views.camera.frames import FRAME_SIDES, source_of
from handful.app.views.camera.loading import load_feed
from handful.app.views.page import Page
from handful.app.widgets import dialogs
from handful.app.widgets.answer_parts import MatchBars, Picture
from handful.app.widgets.boxes import box_tone, class_colours, marked_classes, outlines_of
from handful.app.widgets.controls import button
from handful.app.widgets.layout import STRETCH, Card, column, holding, row
from handful.app.widgets.legend import Legend, entries_of, objects_in_words
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import ElidedLabel, Label, set_tone, tooltip
from handful.app.widgets.verdicts import headline
from handful.core.common.answers import Prediction
from handful.core.common.snapshots import Snapshot
from handful.core.errors import HandfulError
from handful.core.jobs import Job

if TYPE_CHECKING:
    from handful.app.views.camera.feed import Feed
    from handful.core.project import Project

LOOK_MILLISECONDS = 500  # how often a series looks for a new view
IDLE = (
    "Show it a thing to get an answer live, or capture examples to teach. "
    "Only the frames that you teach are kept."
)
VIDEOS = "Videos (*.mp4 *.mov *.m4v *.avi *.mkv *.webm);;All files (*)"


def _classified(project: "Project", frame: QImage, side: int, job: Job) -> Prediction:
    # A frame never comes again, and nothing of it should outlast the moment: no cache.
    (prediction,) = project.classify([source_of(frame, side)], job, cache=False)
    if prediction.error:
        raise HandfulError(prediction.error)
    return prediction


class CameraPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.feed: Feed | None = None
        self._classifying = self._gave_up = False
        self._answer: Prediction | None = None
        self._side = FRAME_SIDES["whole"]
        self.picture, self.matches = Picture(), MatchBars()
        self.legend = Legend("Live counts")
        self.verdict = ElidedLabel(look="title")
        self.captures = Captures()
        self.captures.teach_requested.connect(lambda sources: controller.go_to("teach", sources))
        self.cameras = QComboBox()
        self.cameras.setAccessibleName("Camera")
        self.cameras.hide()
        self.cameras.activated.connect(
            lambda place: self._with_feed(lambda f: f.start_camera(place))
        )
        self.start_button = button("Start camera", self.start_camera, icon="camera", look="primary")
        video = button("Open a video…", self._choose_video, icon="play")
        self.idle = EmptyState("camera", "", "", self.start_button, video)
        self.capture_button = button("Capture", self.capture, icon="camera", look="primary")
        self.series_button = button("Capture five views", self._toggle_series, icon="play")
        self.series_button.setCheckable(True)
        self.series_button.setToolTip(tooltip("Hands free: a picture each time that you move it."))
        self._series = QTimer(self, interval=LOOK_MILLISECONDS)
        self._series.timeout.connect(self._capture_if_new)
        self._series_left = 0
        self._lay_out()
        # Frames are fetched when there is time to show one, however fast they come.
        self._refresh = QTimer(self, singleShot=True, interval=15)
        self._refresh.timeout.connect(self._show_frame)
        self.stop()

    def _lay_out(self) -> None:
        stop = button("Stop", self.stop, icon="stop")
        controls = row(self.capture_button, self.series_button, STRETCH, stop)
        self._screen = QStackedWidget()
        self._screen.addWidget(self.idle)
        self._screen.addWidget(holding(column((self.picture, 1), controls, spacing=10)))
        answer = Card(
            Label("Live answer", "small"), self.verdict, self.matches, self.legend, spacing=6
        )
        side = holding(column(answer, (self.captures, 1), spacing=12))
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
        self._end_series()
        self.idle.title.setText("The camera is off")
        self.idle.text.setText(IDLE)
        self._screen.setCurrentIndex(0)
        self.picture.set_image(None)
        self._show_answer(None)

    def capture(self) -> None:
        if capture := self._in_view():
            self.captures.add(capture)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._side, counts = FRAME_SIDES[snapshot.look], self.controller.finds_objects
        self.matches.setVisible(not counts)
        self.legend.setVisible(counts)
        self.captures.verb = "Box" if counts else "Teach"
        self.captures.name_button()

    def untaught_pictures(self) -> int:
        return len(self.captures.grid.items)

    def hideEvent(self, event: QHideEvent) -> None:
        self.stop()  # a camera must not run where nobody sees that it does

    def _with_feed(self, use: "Callable[[Feed], object]") -> None:
        def loaded(kind: "type[Feed]") -> None:
            if self.feed is None:
                self.feed = kind(self)
                self.feed.advanced.connect(self._frame_arrived)
                self.feed.failed.connect(self._fail)
            self._gave_up = False
            if self.isVisible():
                use(self.feed)

        load_feed(self.controller, loaded, self._fail)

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
        self._show_picture(frame)
        if not snapshot.classes:
            self._show_answer(None, "Teach a class first")
        elif not (self._classifying or self._gave_up):
            # Until an answer comes: an error or a refused download must not repeat at every frame.
            self._classifying = self._gave_up = True
            self.controller.submit(
                "",
                lambda project, job: _classified(project, frame, self._side, job),
                on_done=self._answered,
                on_end=lambda: setattr(self, "_classifying", False),
            )

    def _show_picture(self, frame: QImage | None) -> None:
        """The latest answer's box stays on the frames that follow it."""
        answer = self._answer
        tone = box_tone(answer, marked_classes(self.controller.snapshot)) if answer else ""
        self.picture.set_image(frame, answer.box if answer else None, tone)

    def _answered(self, prediction: Prediction) -> None:
        self._gave_up = False
        if self.picture.image is not None:
            self._show_answer(prediction)

    def _show_answer(self, prediction: Prediction | None, blank: str = "–") -> None:
        self._answer, found = prediction, prediction.found if prediction else None
        counts = prediction.counts if prediction and found else {}
        colours = class_colours(self.controller.snapshot) if found else {}
        self.picture.outlines = outlines_of(found or (), colours)
        self.legend.set_items(entries_of(counts, colours, found or ()))
        self._show_picture(self.picture.image)
        known = prediction is not None and prediction.label is not None
        words, tone = headline(prediction) if prediction else (blank, "")
        self.verdict.setText(words if found is None else objects_in_words(counts))
        set_tone(self.verdict, tone)
        self.matches.set_matches(prediction.matches if prediction else (), known)

    def _in_view(self) -> Capture | None:
        frame = self.picture.image
        return None if frame is None else Capture.of(source_of(frame, self._side))

    def _toggle_series(self) -> None:
        if self.series_button.isChecked():
            self._series_left = ENOUGH_VIEWS
            self._series.start()
        else:
            self._end_series()

    def _end_series(self) -> None:
        self._series.stop()
        self.series_button.setChecked(False)

    def _capture_if_new(self) -> None:
        if (capture := self._in_view()) and not capture.repeats(self.captures.grid.items):
            self.captures.add(capture)
            self._series_left -= 1
            if not self._series_left:
                self._end_series()

    def _choose_video(self) -> None:
        if video := dialogs.choose_file(self, "Open a video", VIDEOS):
            self.play(video)
