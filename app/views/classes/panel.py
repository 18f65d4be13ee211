"""The panel of classes on the left: search, open, edit, merge, split, delete, undo."""

from functools import partial

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFrame, QLineEdit, QStackedWidget, QToolButton

from handful.app.controller import Controller
from handful.app.icons import ThemedIcon
from handful.app.views.classes.changes import change
from handful.app.views.classes.class_list import ClassList
from handful.app.views.classes.editing import EditDialog
from handful.app.views.classes.examples import ExamplesDialog
from handful.app.views.classes.merging import offer_merge
from handful.app.views.classes.splitting import offer_split
from handful.app.views.frame.drop_overlay import DropTarget
from handful.app.widgets import dialogs
from handful.app.widgets.class_picker import ClassPicker
from handful.app.widgets.controls import Field
from handful.app.widgets.layout import STRETCH, column, holding, row
from handful.app.widgets.notices import EmptyState
from handful.app.widgets.text import Label, counted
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
        self.list.setSelectionMode(ClassList.SelectionMode.ExtendedSelection)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._count = Label(look="muted")
        self._empty = EmptyState("base", "", "")
        self._body = QStackedWidget()
        self._body.addWidget(self.list)
        self._body.addWidget(self._empty)

        self.open_action = self._action("Examples", "eye", "Return")
        self.add_action = self._action("Add examples…", "plus", "")
        self.edit_action = self._action("Rename or edit…", "rename", "F2")
        self.split_action = self._action("Split…", "split", "")
        self.merge_action = self._action("Merge…", "merge", "")
        self.delete_action = self._action("Delete", "trash", "Del")
        examples = _tool(self.open_action)
        examples.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._chosen = Label(look="muted")
        self._for_one = (self.open_action, self.add_action, self.edit_action, self.split_action)
        single = [*map(_tool, self._for_one[1:])]
        self._split_tool = single[-1]
        self._single_tools = holding(row(examples, STRETCH, *single, spacing=0))
        self._merge_tool = _tool(self.merge_action)
        self._chosen.setIndent(6)
        tools = (self._chosen, 1), (self._single_tools, 1), self._merge_tool
        self._tools = holding(
            row(*tools, _tool(self.delete_action), spacing=0, margins=(0, 0, 6, 0))
        )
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
        self.edit_action.triggered.connect(self._edit)
        self.split_action.triggered.connect(self._split)
        self.merge_action.triggered.connect(self._merge)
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
        found = [info for info in classes if wanted in name_key(f"{info.name} {info.code}")]
        found.sort(key=lambda info: (-info.session, info.name.casefold()))
        selected, first = {info.id for info in self.list.selected_items()}, self.list.items[:1]
        self.list.finds_objects = self._controller.finds_objects
        self.split_action.setVisible(not self.list.finds_objects)
        self._split_tool.setVisible(not self.list.finds_objects)
        self.list.set_items(found)
        if [info.id for info in first] != [info.id for info in found[:1]]:
            self.list.scrollToTop()
        else:
            self.list.select_classes(selected)
        self._count.setText(
            f"{len(found):,} of {len(classes):,}" if wanted else f"{len(classes):,}"
        )
        self._empty.title.setText("No match" if classes else "No classes yet")
        self._empty.text.setText(
            "No name or code has that in it." if classes else "What you teach is listed here."
        )
        self._body.setCurrentWidget(self.list if found else self._empty)
        self._show_tools()

    def _show_tools(self) -> None:
        chosen, snapshot = self.list.selected_items(), self._controller.snapshot
        self._tools.setVisible(bool(chosen))
        self._chosen.setText(f"{len(chosen):,} selected")
        self._chosen.setVisible(len(chosen) > 1)
        self._single_tools.setVisible(len(chosen) == 1)
        styles = Qt.ToolButtonStyle
        roomy = styles.ToolButtonTextBesideIcon if len(chosen) > 1 else styles.ToolButtonIconOnly
        self._merge_tool.setToolButtonStyle(roomy)
        for action in self._for_one:
            action.setEnabled(len(chosen) == 1)
        self.split_action.setEnabled(len(chosen) == 1 and chosen[0].examples > 1)
        self.merge_action.setEnabled(bool(chosen and snapshot and len(snapshot.classes) > 1))
        self.delete_action.setEnabled(bool(chosen))

    def _open(self) -> None:
        if info := self._selected():
            ExamplesDialog(self, self._controller, info).open()

    def _choose_examples(self) -> None:
        if (info := self._selected()) and (paths := dialogs.choose_images(self)):
            self._add_to(info.name, list(paths))

    def _add_to(self, name: str, images: list[ImageLike]) -> None:
        self._controller.examples_offered.emit(name, images)

    def _edit(self) -> None:
        if info := self._selected():
            EditDialog(self, self._controller, info).open()

    def _split(self) -> None:
        if info := self._selected():
            offer_split(self, self._controller, info)

    def _merge(self) -> None:
        names, controller = [info.name for info in self.list.selected_items()], self._controller
        if len(names) > 1:
            offer_merge(self, controller, names)
        elif names and controller.snapshot:
            others = [info.name for info in controller.snapshot.classes if info.name != names[0]]
            picker = ClassPicker(
                self,
                f"Merge “{names[0]}” with",
                sorted(others, key=str.casefold),
                lambda other: offer_merge(self, controller, [other, *names]),
            )
            picker.action_button.setText("Next")
            picker.open()

    def _delete(self) -> None:
        if names := [info.name for info in self.list.selected_items()]:
            what = f"“{names[0]}”" if len(names) == 1 else counted(len(names), "class")
            change(
                self,
                self._controller,
                "Deleting",
                lambda project, job: project.delete(names, job),
                f"Deleted {what}.",
            )


def _tool(action: QAction) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    return button
