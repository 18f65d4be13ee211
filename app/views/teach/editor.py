"""Looking over the classes of a session before teaching them: names, strays and advice."""

from collections.abc import Collection
from pathlib import PurePath

from PySide6.QtCore import QRectF, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QPainter
from PySide6.QtWidgets import QCompleter, QSizePolicy, QWidget

from handful.app.icons import paint_icon
from handful.app.theme import font
from handful.app.views.teach.draft import Draft
from handful.app.widgets.controls import Field, button
from handful.app.widgets.layout import Card, column, row
from handful.app.widgets.lists import ItemView, ThumbnailGrid, Tile
from handful.app.widgets.notices import Banner, Offer
from handful.app.widgets.painting import paint_highlight, paint_thumbnail
from handful.app.widgets.text import Label, counted, paint_name, paint_text, set_tone, tooltip
from handful.core.common.names import LONGEST_NAME, ByName
from handful.core.common.results import Group, Shot
from handful.core.common.snapshots import ClassInfo, Snapshot

ADVICE_SHOWN = 3
TILE_SIDE = 104


class DraftList(ItemView[Draft]):
    def __init__(self) -> None:
        super().__init__(QSize(180, 52), one_column=True)
        self.setAccessibleName("Classes to teach")
        self.known: Collection[str] = ()

    def describe(self, item: Draft) -> str:
        return "\n".join([item.name, *(message for _, message in item.advice[:ADVICE_SHOWN])])

    def paint_item(
        self, painter: QPainter, area: QRectF, item: Draft, *, selected: bool, hovered: bool
    ) -> None:
        paint_highlight(painter, area, selected=selected, hovered=hovered)
        first = next(iter(item.shots or item.tests)).thumbnail
        paint_thumbnail(painter, QRectF(area.left() + 6, area.top() + 6, 40, 40), first)
        line = QRectF(area.left() + 56, area.top() + 29, area.width() - 62, 18)
        tone = "danger" if item.name_problem(self.known) else "text"
        name = item.name.strip() or "Needs a name"
        paint_name(painter, line.adjusted(0, -28, 0, -18), name, font(), tone, low=True)
        paint_text(painter, line, counted(len(item.shots), "example"), font("small"), "muted")
        if item.advice:
            paint_icon(
                painter, QRectF(line.right() - 16, line.top() + 2, 16, 16), "warning", "warning"
            )


class LessonEditor(QWidget):
    edited = Signal()
    shown = Signal()  # another draft has come into view
    mark_requested = Signal(object)  # a shot

    def __init__(self) -> None:
        super().__init__()
        self.known = ByName[ClassInfo]()
        self.current = Draft("")
        self.list = DraftList()
        self.name = Field("Name this class")
        self.name.setMaxLength(LONGEST_NAME)
        self.name.setProperty("look", "heading")
        self._names = QStringListModel(self)
        completer = QCompleter(self._names, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.name.setCompleter(completer)
        self.fate = Label(look="muted", wrap=True)
        self.advice = Banner()
        self.grid = ThumbnailGrid(self._tile, side=TILE_SIDE, lines=1, removable=True)
        remove = QAction("Remove from this class", self.grid)
        remove.setShortcuts([QKeySequence("Del"), QKeySequence("Backspace")])
        remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        remove.triggered.connect(lambda: self.remove(self.grid.selected_items()))
        mark = QAction("Mark the thing…", self.grid)
        mark.setShortcut(QKeySequence("M"))
        mark.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        mark.triggered.connect(self._mark)
        self.grid.addActions([mark, remove])
        self.grid.setAccessibleName("Examples")
        self.mark_button = button("Mark…", self._mark, icon="fit", look="flat")
        self.mark_button.setToolTip(tooltip("Drag a box around the thing, if it is small."))
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.leave_out = button("Leave out", self._drop_current, icon="trash", look="flat")
        self._list_card = Card(self.list, margins=(8, 8, 0, 8))
        self._list_card.setFixedWidth(200)
        heading = row((self.name, 1), self.mark_button, self.leave_out, spacing=4)
        pictures = row(self.grid)
        pictures.addStrut(TILE_SIDE + 22)  # with its caption
        detail = Card(heading, self.fate, (pictures, 1), spacing=6, margins=10)
        self.setLayout(column((row(self._list_card, (detail, 1), spacing=10), 1), self.advice))
        for view in (self.list, self.grid):  # they scroll, so the charts may have their share
            view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)

        self.grid.cross_clicked.connect(lambda shot: self.remove([shot]))
        self.grid.activated.connect(self._mark)
        self.list.selectionModel().selectionChanged.connect(self._follow_selection)
        self.name.textChanged.connect(self._rename)

    @property
    def drafts(self) -> list[Draft]:
        return self.list.items

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self.known = ByName((info.name, info) for info in snapshot.classes)
        self.list.known = self.known
        self._names.setStringList([info.name for info in snapshot.classes])
        self._show_fate()

    def draft_for(self, name: str, backbone: str) -> Draft:
        """Where dropped images of that name belong. A pasted one joins the class in view."""
        if not name and self.drafts:
            return self.current
        key = self.known.key
        return next(
            (one for one in self.drafts if key(one.name) == key(name)), Draft(name, backbone)
        )

    def add(self, draft: Draft, group: Group) -> None:
        draft.add(group)
        if draft not in self.drafts:
            self.list.insert_items(len(self.drafts), [draft])
        if draft is self.current:
            shown = len(self.grid.items)
            self.grid.items[:] = draft.shots[:shown]  # some may have come again, with marks
            self.grid.insert_items(shown, draft.shots[shown:])
            self.grid.viewport().update()
        self._changed()

    def select(self, draft: Draft) -> None:
        self.list.select_row(self.drafts.index(draft))

    def remove(self, shots: list[Shot]) -> None:
        draft, gone = self.current, {id(shot) for shot in shots}
        draft.shots = [shot for shot in draft.shots if id(shot) not in gone]
        draft.advice = [each for each in draft.advice if id(each[0]) not in gone]
        if not draft.shots:
            self._drop_current()
            return
        self.grid.set_items(draft.shots)
        self.show_advice()
        self._changed()

    def exchange(self, draft: Draft, old: Shot, new: Shot) -> None:
        draft.shots = [new if shot is old else shot for shot in draft.shots]
        if draft is self.current:
            self.grid.items[:] = draft.shots
            self.grid.viewport().update()
        self._changed()

    def withdraw(self, paths: Collection[str]) -> None:
        """Take those pictures out of every draft."""
        for draft in self.drafts:
            draft.shots = [shot for shot in draft.shots if shot.source not in paths]
            draft.tests = [shot for shot in draft.tests if shot.source not in paths]
        kept = [draft for draft in self.drafts if draft.shots or draft.tests]
        self.clear()
        if kept:
            self.list.set_items(kept)
            self.select(kept[0])
            self._changed()

    def clear(self) -> None:
        self.list.set_items([])
        self.grid.set_items([])
        self.current = Draft("")
        self._changed()

    def show_advice(self) -> None:
        advice = self.current.advice
        messages = list(dict.fromkeys(message for _, message in advice))
        flagged = [shot for shot, _ in advice if shot is not None]
        if len(messages) > ADVICE_SHOWN:
            rest = len(messages) - ADVICE_SHOWN + 1
            messages[ADVICE_SHOWN - 1 :] = [f"And {rest:,} more: point at a flagged picture."]
        if messages:
            offer: Offer | None = None
            if flagged:
                offer = "Remove flagged", lambda: self.remove(flagged)
            elif other := self.current.look_alike:
                offer = "Make them one", lambda: self.name.setText(other)
            self.advice.say("\n".join(messages), "warning", offer)
        else:
            self.advice.hide()
        self.grid.viewport().update()
        self.list.viewport().update()

    def _tile(self, shot: Shot) -> Tile:
        advice = self.current.advice_on(shot)
        return Tile(
            shot.thumbnail,
            PurePath(shot.source).name,
            tone="warning" if advice else "accent",
            badge="warning" if advice else "",
            tip="\n".join([shot.source, *advice]),
            boxes=shot.boxes,
        )

    def _follow_selection(self) -> None:
        for draft in self.list.selected_items():
            self.current = draft
            self.name.setText(draft.name)
            self.grid.set_items(draft.shots)
            self._show_fate()
            self.show_advice()
            self.shown.emit()

    def _mark(self) -> None:
        """The chosen picture, or else the first that has no mark yet."""
        shots = self.current.shots
        for shot in (self.grid.selected_items() or [s for s in shots if not s.boxes] or shots)[:1]:
            self.mark_requested.emit(shot)

    def _drop_current(self) -> None:
        position = self.drafts.index(self.current)
        self.list.set_items([draft for draft in self.drafts if draft is not self.current])
        if self.drafts:
            self.list.select_row(min(position, len(self.drafts) - 1))
        self._changed()

    def _rename(self, name: str) -> None:
        if name != self.current.name:
            self.current.name = name
            self._changed()

    def _changed(self) -> None:
        for widget in (self._list_card, self.leave_out):
            widget.setVisible(len(self.drafts) > 1)
        self.list.viewport().update()
        self._show_fate()
        self.edited.emit()

    def _show_fate(self) -> None:
        draft = self.current
        existing = self.known.get(draft.name)
        images = counted(len(draft.shots), "example")
        if draft.tests:
            images += f" and {counted(len(draft.tests), 'test image')}"
        problem = draft.name_problem(self.known) if draft.name.strip() else ""
        if existing is None:
            self.fate.setText(problem or f"A new class, from {images}.")
        else:
            self.fate.setText(
                f"“{existing.name}” is already a class: {images} will be added to it. "
                "For a new class, type another name."
            )
        set_tone(self.fate, "danger" if problem else "" if existing is None else "accent")
