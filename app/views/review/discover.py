"""Groups of alike unknown images, each offered as a new class."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QObject, QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QShortcut
from PySide6.QtWidgets import QCompleter, QLineEdit, QListView, QWidget

from handful.app.theme import font, theme
from handful.app.widgets.controls import button
from handful.app.widgets.dialogs import Dialog, confirm
from handful.app.widgets.layout import STRETCH, Card, row
from handful.app.widgets.lazy_pictures import Crops
from handful.app.widgets.lists import ItemView, ThumbnailGrid, Tile
from handful.app.widgets.notices import Banner
from handful.app.widgets.painting import paint_rounded, paint_thumbnail
from handful.app.widgets.text import Label, counted, no_mnemonic, paint_text, tooltip
from handful.app.widgets.viewer import Viewer
from handful.core.common.names import clean_name, name_key
from handful.core.errors import HandfulError
from handful.core.images.sources import Source
from handful.core.review.discovery import Discovery
from handful.core.review.matching import file_name

OFFERED = 30  # of a group's most typical images: enough to teach, and few enough to check


class _GroupList(ItemView[int]):
    def __init__(self, dialog: "DiscoverDialog") -> None:
        super().__init__(QSize(230, 60), one_column=True)
        self._dialog = dialog
        self.setSelectionMode(QListView.SelectionMode.SingleSelection)
        self.setFixedWidth(250)

    def describe(self, item: int) -> str:
        group = self._dialog.groups[item]
        if self._dialog.names[item].strip():
            return counted(len(group.paths), "picture")
        if group.proposal:
            return f"Perhaps “{group.proposal}”"
        return f"Nearest: {group.nearest}" if group.nearest else "Not named yet"

    def paint_item(
        self, painter: QPainter, area: QRectF, item: int, *, selected: bool, hovered: bool
    ) -> None:
        if selected or hovered:
            paint_rounded(painter, area, theme.colour("accent_soft" if selected else "hover"), 10)
        group = self._dialog.groups[item]
        picture = self._dialog.thumbnail(group.paths[0])
        paint_thumbnail(painter, QRectF(area.left() + 6, area.top() + 6, 48, 48), picture)
        line = QRectF(area.left() + 64, area.top() + 10, area.width() - 70, 20)
        name = self._dialog.names[item].strip()
        tone = "accent" if name else "text"
        paint_text(
            painter, line, name or counted(len(group.paths), "picture"), font(bold=True), tone
        )
        paint_text(painter, line.translated(0, 20), self.describe(item), font("small"), "muted")


class DiscoverDialog(Dialog):
    """Gives `on_teach` the ticked images of every group that was named: one session."""

    def __init__(
        self,
        parent: QWidget,
        groups: Sequence[Discovery],
        class_names: Sequence[str],
        on_teach: Callable[[dict[str, list[str]]], object],
        source_of: Callable[[str], Source],
    ) -> None:
        self.groups, self._source_of = groups, source_of
        self.names = [""] * len(groups)
        self._ticked = [set(group.paths[:OFFERED]) for group in groups]
        self._place = 0
        self._class_keys = {*map(name_key, class_names)}
        self.problem = Banner()
        self.grid = ThumbnailGrid(self._tile, side=132, lines=0)
        self.grid.setSelectionMode(QListView.SelectionMode.SingleSelection)
        self._pictures = Crops(self.grid)
        self.list = _GroupList(self)
        self.field = QLineEdit()
        self.field.setPlaceholderText("Name this group to teach it, or leave it out")
        completer = QCompleter(list(class_names), self.field)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.field.setCompleter(completer)
        self.proposal_button = button("", self.take_proposal, icon="sparkle")
        self.proposal_button.setToolTip(tooltip("Use the name that Handful proposes (→)"))
        self._tally = Label(look="muted")
        hint = Label(
            "Name a group as a new class, or as one that you have. Click a picture that doesn't "
            "belong to leave it out, or double-click it for a closer look. The ticked ones are "
            "taught, and Handful sorts the rest.",
            "muted",
            wrap=True,
        )
        detail = Card(
            row((self.field, 1), self.proposal_button, self._tally),
            self.problem,
            self.grid,
            margins=10,
        )
        detail.setFixedHeight(max(280, parent.window().height() - 270))
        title = (
            f"{counted(len(groups), 'group')} among the unfamiliar pictures"
            if class_names
            else f"{counted(len(groups), 'group')} of alike pictures"
        )
        super().__init__(parent, title, "Teach", hint, row(self.list, (detail, 1)), width=980)
        self._pictures.loaded.connect(self.grid.viewport().update)
        self._pictures.loaded.connect(self.list.viewport().update)
        self.list.set_items(range(len(groups)))
        self.list.selectionModel().currentRowChanged.connect(lambda now: self._show(now.row()))
        self.list.clicked.connect(lambda: self.field.setFocus())
        self.grid.pressed.connect(lambda index: self.toggle(index.row()))
        self.grid.doubleClicked.connect(lambda index: self.enlarge(index.row()))
        space = QShortcut("Space", self.grid, context=Qt.ShortcutContext.WidgetShortcut)
        space.activated.connect(lambda: self.toggle(max(self.grid.currentIndex().row(), 0)))
        self.field.textEdited.connect(self._rename)
        completer.activated.connect(self._rename)
        self.field.installEventFilter(self)
        self.accepted.connect(lambda: on_teach(self.lesson()))
        self.list.select_row(0)
        self.field.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter goes on to the next group, so that naming one doesn't end the visit."""
        last = len(self.groups) - 1
        entered = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.field.hasFocus()
        if (entered and self._place < last) or event.key() == Qt.Key.Key_Down:
            self.list.select_row(min(self._place + 1, last))
        elif event.key() == Qt.Key.Key_Up:
            self.list.select_row(max(self._place - 1, 0))
        else:
            super().keyPressEvent(event)

    def reject(self) -> None:
        """Esc is easily pressed once too often, as to close the list of suggestions."""
        if named := sum(bool(name.strip()) for name in self.names):
            title, text = f"Discard {counted(named, 'name')}?", "Nothing has been taught yet."
            confirm(self, title, text, "Discard", lambda: self.done(0), "danger")
        else:
            super().reject()

    def accept(self) -> None:
        """A name that teaching would refuse must not take the others with it."""
        for place, name in enumerate(self.names):
            try:
                if name.strip() and name_key(name) not in self._class_keys:
                    clean_name(name)
            except HandfulError as error:
                self.list.select_row(place)
                self.problem.say(str(error), "warning")
                return
        super().accept()

    def lesson(self) -> dict[str, list[str]]:
        lesson: dict[str, list[str]] = {}
        for name, ticked in zip(self.names, self._ticked, strict=True):
            if name.strip() and ticked:
                lesson.setdefault(name.strip(), []).extend(sorted(ticked))
        return lesson

    def take_proposal(self) -> None:
        if proposal := self.groups[self._place].proposal:
            self.field.setText(proposal)
            self.field.setFocus()
            self._rename(proposal)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        right = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Right
        if right and event.type() == QEvent.Type.KeyPress and not self.field.text():
            self.take_proposal()
        return False

    def toggle(self, place: int) -> None:
        self._ticked[self._place] ^= {self.grid.items[place]}
        self._update()

    def enlarge(self, place: int) -> None:
        self.toggle(place)  # its first click was no choice
        source, viewer = self._source_of(self.grid.items[place]), Viewer()
        viewer.setFixedHeight(self.height() - 170)
        viewer.box = source.sighting.box if source.sighting else None
        viewer.show_image(source)
        tools = row(STRETCH, *viewer.tools)
        dialog = Dialog(self, file_name(source.path), "Close", viewer, tools, width=self.width())
        dialog.cancel_button.hide()
        dialog.open()

    def thumbnail(self, path: str) -> bytes | None:
        return self._pictures.of(self._source_of(path))

    def _tile(self, path: str) -> Tile:
        badge = "check" if path in self._ticked[self._place] else ""
        return Tile(self.thumbnail(path), tone="accent", badge=badge, tip=path)

    def _show(self, place: int) -> None:
        self._place = place
        self.field.setText(self.names[place])
        self.grid.set_items(self.groups[place].paths)
        self.grid.scrollToTop()
        self._update()

    def _rename(self, name: str) -> None:
        self.names[self._place] = name
        self.problem.hide()
        self._update()

    def _update(self) -> None:
        proposal = self.groups[self._place].proposal
        self.proposal_button.setText(no_mnemonic(f"Call it “{proposal}”"))
        self.proposal_button.setVisible(proposal not in (None, self.names[self._place]))
        self._tally.setText(
            f"{len(self._ticked[self._place]):,} of {len(self.grid.items):,} ticked"
        )
        classes = len(self.lesson())
        self.action_button.setText(f"Teach {counted(classes, 'class')}" if classes else "Teach")
        self.action_button.setEnabled(classes > 0)
        self.grid.viewport().update()
        self.list.viewport().update()
