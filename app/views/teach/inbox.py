"""The drops of one session: reading them into the editor, and again under another layout."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from handful.app.controller import Controller
from handful.app.views.teach.arrival import Arrival, Choice, read_in_chunks
from handful.app.views.teach.editor import LessonEditor
from handful.app.views.teach.layout_choice import LayoutBar
from handful.app.views.teach.skipped import SkippedFiles
from handful.core.common.results import Lesson
from handful.core.images.sources import ImageLike


class Inbox(QObject):
    changed = Signal()  # reading has begun or ended
    names_dropped = Signal(str)

    def __init__(
        self, controller: Controller, editor: LessonEditor, bar: LayoutBar, skipped: SkippedFiles
    ) -> None:
        super().__init__(editor)
        self._controller, self._editor, self._bar, self._skipped = controller, editor, bar, skipped
        self._arrivals: list[Arrival] = []
        editor.shown.connect(self._show_layout)
        bar.chosen.connect(self._read_again)

    @property
    def reading(self) -> bool:
        return any(arrival.task for arrival in self._arrivals)

    def receive(self, images: list[ImageLike], name: str | None) -> None:
        if not self._editor.drafts and not self.reading:
            self.discard()
        self._read(Arrival(images, name))

    def discard(self) -> None:
        for arrival in self._arrivals:
            if arrival.task is not None:
                arrival.task.abandon()
        self._skipped.withdraw()
        self.clear()

    def clear(self) -> None:
        self._arrivals.clear()
        self._editor.clear()

    def _read(self, arrival: Arrival) -> None:
        def ended() -> None:
            arrival.task = None
            self.changed.emit()

        request = arrival.images, arrival.name, arrival.layout
        arrival.task = self._controller.submit(
            "Reading pictures",
            lambda project, job: read_in_chunks(project, *request, job),
            on_item=partial(self._take, arrival),
            on_end=ended,
        )
        self._arrivals.append(arrival)
        self.changed.emit()

    def _take(self, arrival: Arrival, item: Choice | Lesson | str) -> None:
        if isinstance(item, str):
            self.names_dropped.emit(item)
            return
        if isinstance(item, Choice):
            arrival.choice = item
            return
        arrival.skipped += item.skipped
        self._skipped.add(item.skipped)
        editor, drafts = self._editor, arrival.drafts
        for group in (group for group in item.groups if group.shots or group.tests):
            is_first = not drafts
            if group.name not in drafts:
                drafts[group.name] = editor.draft_for(group.name, item.backbone)
            elif drafts[group.name] not in editor.drafts:
                continue  # left out while it was still being read
            arrival.paths.update(shot.source for shot in group.shots + group.tests)
            editor.add(drafts[group.name], group)
            if is_first:
                editor.select(drafts[group.name])
                editor.name.setFocus()
                editor.name.selectAll()
                self._show_layout()

    def _in_view(self) -> Arrival | None:
        """The drop that the class in view came from."""
        shown = (one for one in self._arrivals if self._editor.current in one.drafts.values())
        return max(shown, key=lambda one: len(one.choice.options), default=None)

    def _show_layout(self) -> None:
        arrival = self._in_view() or Arrival([], None)
        doubt = "" if arrival.layout else arrival.choice.doubt
        self._bar.show_choice(arrival.choice.options, arrival.layout, doubt)

    def _read_again(self, layout: str) -> None:
        if (old := self._in_view()) is None:
            return
        if layout == (old.layout or next(iter(old.choice.options))):
            old.layout = layout
            self._show_layout()
            return
        if old.task is not None:
            old.task.abandon()
        self._arrivals.remove(old)
        self._skipped.withdraw(old.skipped)
        self._editor.withdraw(old.paths.difference(*(other.paths for other in self._arrivals)))
        self._read(Arrival(old.images, None, layout))
