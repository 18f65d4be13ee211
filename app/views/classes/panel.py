"""The panel of classes on the left: search them, open, rename, delete, undo."""

from functools import partial

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFrame, QLineEdit, QStackedWidget, QToolButton

from handful.app.controller import Controller
from handful.app.icons import ThemedIcon
from handful.app.views.classes.class_list import ClassList
from handful.app.views.classes.examples import ExamplesDialog
from handful.app.views.frame.drop_overlay import DropTarget
from handful.app.widgets import dialogs
from handful.app.widgets.controls import Field
from handful.app.widgets.layout import STRETCH, column, holding, row
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import Label
from handful.core.common.names import name_key
from handful.core.common.snapshots import ClassInfo
from handful.core.images.sources import ImageLike


class ClassPanel(QFrame):
    def __init__(self, controller: Controller, undo: QAction, redo: QAction) -> None:
        super().__init__()
        self._controller = controller
        self.setProperty("look", "panel")
        self.setMinimumWidth(250)
        self.search = Field("Search classes")
        self.search.setClearButtonEnabled(True)
        magnifier = QAction(self.search)
        ThemedIcon(magnifier, "search", "muted")
        self.search.addAction(magnifier, QLineEdit.ActionPosition.LeadingPosition)
        self.list = ClassList()
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._count = Label(look="muted")
        self._empty = EmptyState("base", "", "")
        self._body = QStackedWidget()
        self._body.addWidget(self.list)
        self._body.addWidget(self._empty)

        self.open_action = self._action("Examples", "eye", "Return")
        self.add_action = self._action("Add examples…", "plus", "")
        self.rename_action = self._action("Rename…", "rename", "F2")
        self.delete_action = self._action("Delete", "trash", "Del")
        examples = _tool(self.open_action)
        examples.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        others = map(_tool, (self.add_action, self.rename_action, self.delete_action))
        self._tools = holding(row(examples, STRETCH, *others, spacing=2, margins=(2, 0, 10, 0)))
        heading = Label("Classes", "heading"), self._count, STRETCH, _tool(undo), _tool(redo)
        self.setLayout(
            column(
                row(*heading, spacing=6, margins=(6, 0, 10, 0)),
                row(self.search, margins=(4, 0, 12, 0)),
                (self._body, 1),
                self._tools,
                margins=(8, 14, 0, 8),
            )
        )

        self.open_action.triggered.connect(self._open)
        self.add_action.triggered.connect(self._choose_examples)
        self.rename_action.triggered.connect(self._rename)
        self.delete_action.triggered.connect(self._delete)
        self.list.doubleClicked.connect(self._open)
        self.list.selectionModel().selectionChanged.connect(self._show_tools)
        self.search.textChanged.connect(self._refresh)
        controller.snapshot_changed.connect(self._refresh)
        controller.project_changed.connect(self._start_over)

    def drop_targets(self, pointer: QPoint) -> list[DropTarget]:
        """The class under the pointer, if any. Both are in the window's coordinates."""
        viewport = self.list.viewport()
        corner = viewport.mapTo(self.window(), QPoint())
        index = self.list.indexAt(pointer - corner)
        if not (
            self.list.isVisible() and viewport.rect().contains(pointer - corner) and index.isValid()
        ):
            return []
        name = self.list.items[index.row()].name
        area: QRect = self.list.visualRect(index).translated(corner)
        return [DropTarget(area, f"Add to {name}", "plus", "accent", partial(self._add_to, name))]

    def _action(self, text: str, icon: str, shortcut: str) -> QAction:
        action = QAction(text, self.list)
        action.setShortcut(QKeySequence(shortcut))
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        ThemedIcon(action, icon)
        self.list.addAction(action)
        return action

    def _selected(self) -> ClassInfo | None:
        return next(iter(self.list.selected_items()), None)

    def _start_over(self) -> None:
        self.list.set_items([])
        self.search.clear()

    def _refresh(self) -> None:
        snapshot = self._controller.snapshot
        classes = snapshot.classes if snapshot else ()
        wanted = name_key(self.search.text())
        found = [info for info in classes if not wanted or wanted in name_key(info.name)]
        found.sort(key=lambda info: (-info.session, info.name.casefold()))
        selected, first = self._selected(), self.list.items[:1]
        self.list.set_items(found)
        if [info.id for info in first] != [info.id for info in found[:1]]:
            self.list.scrollToTop()
        elif selected is not None:
            for position, info in enumerate(found):
                if info.id == selected.id:
                    self.list.select_row(position)
        self._count.setText(
            f"{len(found):,} of {len(classes):,}" if wanted else f"{len(classes):,}"
        )
        self._empty.title.setText("No match" if classes else "No classes yet")
        self._empty.text.setText(
            "No class has that in its name." if classes else "What you teach is listed here."
        )
        self._body.setCurrentWidget(self.list if found else self._empty)
        self._show_tools()

    def _show_tools(self) -> None:
        chosen = self.list.selectionModel().hasSelection()
        self._tools.setVisible(chosen)
        for action in self.list.actions():
            action.setEnabled(chosen)

    def _open(self) -> None:
        if info := self._selected():
            dialog = ExamplesDialog(self, self._controller, info)
            dialog.add_requested.connect(self._choose_examples)
            dialog.open()

    def _choose_examples(self) -> None:
        if (info := self._selected()) and (paths := dialogs.choose_images(self)):
            self._add_to(info.name, list(paths))

    def _add_to(self, name: str, images: list[ImageLike]) -> None:
        self._controller.examples_offered.emit(name, images)

    def _rename(self) -> None:
        if info := self._selected():
            dialogs.ask_text(
                self,
                "Rename class",
                info.name,
                "Rename",
                lambda name: self._controller.submit(
                    "Renaming", lambda project, job: project.rename(info.name, name), saves=True
                ),
            )

    def _delete(self) -> None:
        if info := self._selected():
            self._controller.submit(
                "Deleting",
                lambda project, job: project.delete(info.name, job),
                saves=True,
                on_done=lambda _: self._controller.notify_undoable(f"Deleted “{info.name}”."),
            )


def _tool(action: QAction) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    return button
