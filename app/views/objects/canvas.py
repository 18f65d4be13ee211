"""The picture on which objects are boxed."""

from collections.abc import Iterable

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QMouseEvent, QPainter

from handful.app.views.objects.boxing import Boxing, Thing
from handful.app.widgets.boxes import NO_CLASS, Outline, paint_outlines, rectangle
from handful.app.widgets.canvas import BoxCanvas
from handful.app.widgets.zooming import Action, is_plain
from handful.core.common.boxes import Box


class ObjectCanvas(BoxCanvas):
    drawn = Signal(object)  # a box, which has no class yet
    naming_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Boxes on the picture")
        self.boxing = Boxing(0)
        self.colours: dict[str, str] = {}
        self.brush: str | None = None  # the class of the next box
        self.keys: dict[int, Action] = {}  # the editor's

    @property
    def chosen(self) -> Thing | None:
        return self.boxing.state.things[self.current] if self.current >= 0 else None

    def show_boxes(self, chosen: Box | None) -> None:
        self.boxes = tuple(one.box for one in self.boxing.state.things)
        self.current = self.boxes.index(chosen) if chosen in self.boxes else -1
        self.update()
        self.changed.emit()

    def put(self, index: int, box: Box) -> None:
        if index < 0:
            self.drawn.emit(box)
        else:
            self.boxing.put({index: self.boxing.state.things[index]._replace(box=box)})
            self.show_boxes(box)

    def remove_current(self) -> None:
        if self.current >= 0:
            self.boxing.remove(self.current)
            self.show_boxes(None)

    def accept_current(self) -> None:
        if (chosen := self.chosen) is not None and chosen.name is None:
            self.naming_wanted.emit()
        elif chosen is not None:
            self.put(self.current, chosen.box)

    def travel(self, *, back: bool) -> None:
        self.boxing.travel(back=back)
        self.show_boxes(None)

    def choose(self, index: int) -> None:
        super().choose(index)
        self.changed.emit()

    def movable(self) -> Iterable[int]:
        """In a crowd, a new box must be able to start on its neighbours."""
        return [self.current] if self.current >= 0 else []

    def click(self, at: QPointF, button: Qt.MouseButton) -> None:
        frame = self.frame
        hit = [it for it, box in enumerate(self.boxes) if rectangle(frame, box).contains(at)]
        self.current = self.under(at, hit)[0]
        if button == Qt.MouseButton.RightButton:
            self.remove_current()
        self.changed.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.chosen is not None:
            self.naming_wanted.emit()
        else:
            super().mouseDoubleClickEvent(event)

    def paint_boxes(self, painter: QPainter) -> None:
        chosen = self.chosen
        outlines = self.boxing.outlines(self.colours, but=self.current)
        name = (chosen.name if chosen else self.brush) or ""
        colour, box = self.colours.get(name, NO_CLASS), self.held or (chosen and chosen.box)
        paint_outlines(painter, self.frame, outlines)
        if box:
            proposed = bool(chosen and chosen.proposed)
            paint_outlines(painter, self.frame, [Outline(colour, [box], proposed)])
            if name or chosen:
                self.paint_tag(painter, box, (name or "Unknown") + "?" * proposed, QColor(colour))

    def action_for(self, event: QKeyEvent) -> Action | None:
        undo, redo = (event.matches(it) for it in _HISTORY_KEYS)
        if (undo or redo) and (self.boxing.past or self.boxing.future):
            return lambda: self.travel(back=undo)
        if is_plain(event) and self.current >= 0:
            if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                return self.accept_current
            if event.key() == Qt.Key.Key_Escape:
                return lambda: self.show_boxes(None)
        own = self.keys.get(event.key()) if is_plain(event) else None
        return own or super().action_for(event)


_HISTORY_KEYS = QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo
