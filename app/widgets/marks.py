"""Letting the user draw marks: boxes that say where the thing is."""

from collections.abc import Callable, Sequence
from itertools import product

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from handful.app.theme import font
from handful.app.widgets.boxes import bright, paint_box, placed, rectangle
from handful.app.widgets.controls import button
from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.layout import STRETCH, row
from handful.app.widgets.painting import paint_rounded
from handful.app.widgets.text import Label
from handful.core.common.boxes import Box

GRIP = 7  # pixels either side of an edge in which a drag resizes
LEAST_DRAG = 4  # pixels; less is a click
KEY_STEP = 0.01
SMALLEST = 0.002

Edges = tuple[bool, bool, bool, bool]  # which of a box's sides follow the pointer
_ALL: Edges = (True, True, True, True)
_FAR: Edges = (False, False, True, True)
_DIRECTIONS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


def dragged(box: Box, edges: Edges, across: float, down: float) -> Box:
    """The box with some edges moved. It stays on the picture, and keeps its size if all move."""
    if all(edges):
        across = min(max(across, -box.left), 1 - box.right)
        down = min(max(down, -box.top), 1 - box.bottom)
    steps = zip(box, edges, (across, down) * 2, strict=True)
    x0, y0, x1, y1 = (min(max(side + moves * step, 0.0), 1.0) for side, moves, step in steps)
    return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def _has_area(box: Box) -> bool:
    return min(box.right - box.left, box.bottom - box.top) >= SMALLEST


class MarkEditor(QWidget):
    """A picture on which boxes are dragged, moved, resized and deleted."""

    changed = Signal()  # by the user, once a drag has ended

    def __init__(self, picture: QImage | None = None, boxes: Sequence[Box] = ()) -> None:
        super().__init__()
        self.setAccessibleName("Marks on the picture")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 120)
        self.setMouseTracking(True)
        self.set_picture(picture or QImage(), boxes)

    def set_picture(
        self, picture: QImage, boxes: Sequence[Box] = (), others: Sequence[tuple[str, Box]] = ()
    ) -> None:
        """`others` are the marks of other classes, by name. They are shown, and not edited."""
        self.picture, self.boxes, self._others = picture, tuple(boxes), others
        self.proposal: Box | None = None
        self.current = len(self.boxes) - 1  # -1 for none
        self._drag: tuple[QPointF, Box, Edges, tuple[Box, ...]] | None = None
        self.update()

    def propose(self, box: Box | None) -> None:
        self.proposal = box
        self.update()

    def accept_proposal(self) -> None:
        if self.proposal is not None:
            box, self.proposal = self.proposal, None
            self._add(box)

    def remove_current(self) -> None:
        if self.boxes:
            gone = self.current % len(self.boxes)
            self.boxes = self.boxes[:gone] + self.boxes[gone + 1 :]
            self.current = len(self.boxes) - 1
            self._announce()

    @property
    def frame(self) -> QRectF:
        return placed(QRectF(self.rect()).adjusted(4, 4, -4, -4), self.picture.size())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.picture.isNull():
            return
        frame = self.frame
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(frame, self.picture)
            for name, box in self._others:
                paint_box(painter, frame, box, "muted")
                self._paint_tag(painter, box, name, "muted")
            if self.proposal is not None:
                paint_box(painter, frame, self.proposal, "classify", dashed=True)
                self._paint_tag(painter, self.proposal, "Proposed", "classify")
            for box in self.boxes:
                paint_box(painter, frame, box)
            if self.current >= 0:
                area = rectangle(frame, self.boxes[self.current])
                painter.setPen(QColor(0, 0, 0, 180))
                painter.setBrush(QColor("white"))
                for x, y in product((area.left(), area.right()), (area.top(), area.bottom())):
                    painter.drawRect(QRectF(x - 3, y - 3, 6, 6))

    def _paint_tag(self, painter: QPainter, box: Box, text: str, tone: str) -> None:
        painter.setFont(font("small"))
        metrics, area = painter.fontMetrics(), rectangle(self.frame, box)
        shown = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, 160)
        tag = QRectF(0, 0, metrics.horizontalAdvance(shown) + 10, metrics.height() + 2)
        above = area.top() - tag.height() - 2
        left = min(area.left(), self.width() - tag.width())
        tag.moveTo(left, above if above >= 0 else area.top() + 2)
        paint_rounded(painter, tag, bright(tone), 3)
        painter.setPen(bright("on_accent"))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, shown)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or self.picture.isNull():
            return
        at, before = event.position(), self.boxes
        self.current, edges = self._under(at)
        if self.current < 0:
            frame = self.frame
            x, y = (at.x() - frame.x()) / frame.width(), (at.y() - frame.y()) / frame.height()
            self.boxes, self.current = (*before, Box(x, y, x, y)), len(before)
        self._drag = at, self.boxes[self.current], edges, before
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag is None:
            self.setCursor(_cursor(*self._under(event.position())))
            return
        start, box, edges, _ = self._drag
        way, frame = event.position() - start, self.frame
        self._replace(dragged(box, edges, way.x() / frame.width(), way.y() / frame.height()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag is None or event.button() != Qt.MouseButton.LeftButton:
            return
        self.mouseMoveEvent(event)
        (start, _, _, before), self._drag = self._drag, None
        clicked = (event.position() - start).manhattanLength() < LEAST_DRAG
        if not clicked and _has_area(self.boxes[self.current]):
            self._announce()
            return
        self.boxes = before
        if self.current == len(before):
            self.current = -1
            if clicked and self.proposal and rectangle(self.frame, self.proposal).contains(start):
                self.accept_proposal()
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(self._action_for(event) is not None)  # before the page's shortcuts
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        (self._action_for(event) or event.ignore)()

    def _action_for(self, event: QKeyEvent) -> Callable[[], None] | None:
        key, shift = event.key(), Qt.KeyboardModifier.ShiftModifier
        held = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if held & ~shift or self._drag is not None or self.picture.isNull():
            return None
        if key == Qt.Key.Key_N:
            return lambda: self._add(Box(0.4, 0.4, 0.6, 0.6))
        if key == Qt.Key.Key_A and self.proposal is not None:
            return self.accept_proposal
        if key == Qt.Key.Key_Space and self.boxes:
            return self._choose_next
        if key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and self.current >= 0:
            return self.remove_current
        if key in _DIRECTIONS and self.current >= 0:
            return lambda: self._nudge(_FAR if held & shift else _ALL, *_DIRECTIONS[key])
        return None

    def _choose_next(self) -> None:
        self.current = (self.current + 1) % len(self.boxes)
        self.update()

    def _nudge(self, edges: Edges, across: int, down: int) -> None:
        box = dragged(self.boxes[self.current], edges, across * KEY_STEP, down * KEY_STEP)
        if _has_area(box):
            self._replace(box)
            self._announce()

    def _under(self, at: QPointF) -> tuple[int, Edges]:
        """The smallest box at a point, or -1, and the edges that a drag from there moves."""
        areas = [rectangle(self.frame, box) for box in self.boxes]
        for index, area in sorted(enumerate(areas), key=lambda p: p[1].width() * p[1].height()):
            if area.adjusted(-GRIP, -GRIP, GRIP, GRIP).contains(at):
                # A small box keeps a middle by which to move it.
                x, y = min(GRIP, area.width() / 4), min(GRIP, area.height() / 4)
                inner = area.adjusted(x, y, -x, -y)
                left, right = at.x() < inner.left(), at.x() > inner.right()
                edges = left, at.y() < inner.top(), right, at.y() > inner.bottom()
                return index, edges if any(edges) else _ALL
        return -1, _FAR

    def _add(self, box: Box) -> None:
        self.boxes, self.current = (*self.boxes, box), len(self.boxes)
        self._announce()

    def _replace(self, box: Box) -> None:
        self.boxes = (*self.boxes[: self.current], box, *self.boxes[self.current + 1 :])
        self.update()

    def _announce(self) -> None:
        self.update()
        self.changed.emit()


def _cursor(index: int, edges: Edges) -> Qt.CursorShape:
    left, top, right, bottom = edges
    shapes = Qt.CursorShape
    if index < 0 or all(edges):
        return shapes.CrossCursor if index < 0 else shapes.SizeAllCursor
    if (left or right) and (top or bottom):
        return shapes.SizeFDiagCursor if left == top else shapes.SizeBDiagCursor
    return shapes.SizeHorCursor if left or right else shapes.SizeVerCursor


class MarkDialog(Dialog):
    """Edits the marks on one picture, and gives them to `on_marks` if they have changed."""

    def __init__(
        self,
        parent: QWidget,
        name: str,
        picture: QImage,
        boxes: Sequence[Box],
        on_marks: Callable[[tuple[Box, ...]], object],
        others: Sequence[tuple[str, Box]] = (),
    ) -> None:
        editor = MarkEditor()
        editor.set_picture(picture, boxes, others)
        editor.setMinimumHeight(min(420, parent.window().height() - 240))
        accept = button("Use the proposed box", editor.accept_proposal, icon="sparkle")
        remove = button("Remove mark", editor.remove_current, icon="trash")
        keys = Label(_KEYS, "small", wrap=True)
        title = f"Drag a box around “{name}”" if name else "Drag a box around the thing"
        body = (editor, 1), row(accept, remove, STRETCH), keys
        super().__init__(parent, title, "Save marks", *body, width=720)
        self.editor, self.accept_button, self.remove_button = editor, accept, remove
        editor.changed.connect(self._refresh)
        self.accepted.connect(lambda: editor.boxes == tuple(boxes) or on_marks(editor.boxes))
        self._refresh()
        editor.setFocus()

    def propose(self, box: Box | None) -> None:
        self.editor.propose(box)
        self._refresh()

    def _refresh(self) -> None:
        self.accept_button.setVisible(self.editor.proposal is not None)
        self.remove_button.setEnabled(bool(self.editor.boxes))


_KEYS = (
    "Arrow keys move a mark, and with Shift they resize it. N adds one, Space picks the next, "
    "Delete removes it, and A takes the proposed box."
)
