"""The menu bar and its shortcuts."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from handful.app.controller import Controller
from handful.app.icons import ThemedIcon
from handful.app.pages import PAGES
from handful.app.settings import recent_projects
from handful.app.theme import MODES, theme
from handful.app.views.frame import associating, commands, project_settings
from handful.app.views.frame.licences import Licences
from handful.app.views.frame.manual import Manual
from handful.app.views.frame.page_stack import PageStack
from handful.app.widgets.text import no_mnemonic, tooltip
from handful.core.common.places import log_dir

Key = QKeySequence.StandardKey
LONGEST_ENTRY = 48


class Menus(QObject):
    paste_requested = Signal()
    find_requested = Signal()
    cancel_requested = Signal()
    serving_requested = Signal()

    def __init__(self, window: QMainWindow, controller: Controller, pages: PageStack) -> None:
        super().__init__(window)
        self._window, self._controller, self._start = window, controller, pages.start
        self._need_project: list[QAction] = []
        bar = window.menuBar()
        self._fill_file(bar.addMenu("&File"))
        self._fill_edit(bar.addMenu("&Edit"))
        self._fill_view(bar.addMenu("&View"))
        self._fill_research(bar.addMenu("&Research"))
        self._fill_help(bar.addMenu("&Help"))
        self._controller.project_changed.connect(self._refresh)
        self._controller.snapshot_changed.connect(self._refresh)
        self._refresh()

    def _add(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        shortcut: Key | str = "",
        *,
        needs_project: bool = False,
    ) -> QAction:
        action = menu.addAction(text)
        action.triggered.connect(lambda: act())
        if isinstance(shortcut, str):
            action.setShortcut(shortcut)
        else:
            action.setShortcuts(shortcut)
        if needs_project:
            self._need_project.append(action)
        return action

    def _command(self, command: Callable[..., object], *arguments: object) -> Callable[[], object]:
        return partial(command, self._window, self._controller, *arguments)

    def _fill_file(self, menu: QMenu) -> None:
        add = partial(self._add, menu)
        on_project = partial(add, needs_project=True)
        add("&New project…", self._start.start_project, Key.New)
        add("&Open…", self._start.choose_project, Key.Open)
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(lambda: self._fill_recent(recent))
        on_project("Sa&ve a copy…", self._command(commands.save_copy), "Ctrl+Shift+S")
        on_project("&Close project", self._controller.close_project, Key.Close)
        menu.addSeparator()
        on_project("&Teach images…", self._command(commands.choose_for, "teach"), "Ctrl+T")
        on_project("Classif&y images…", self._command(commands.choose_for, "classify"), "Ctrl+K")
        menu.addSeparator()
        on_project("&Export ONNX model…", self._command(commands.export_onnx), "Ctrl+E")
        on_project("Share as a &base model…", self._command(commands.share_base))
        on_project("&Answer other programs…", self.serving_requested.emit)
        menu.addSeparator()
        associating.add_entry(menu, self._controller)
        add("&Quit", self._window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_projects():
            self._add(menu, no_mnemonic(str(path)), partial(self._start.open_file, path))
        if menu.isEmpty():
            menu.addAction("None yet").setEnabled(False)

    def _fill_edit(self, menu: QMenu) -> None:
        add = partial(self._add, menu)
        on_project = partial(add, needs_project=True)
        self.undo = add("", self._controller.undo, Key.Undo)
        self.redo = add("", self._controller.redo, Key.Redo)
        for action, icon in ((self.undo, "undo"), (self.redo, "redo")):
            ThemedIcon(action, icon)
            action.setIconVisibleInMenu(False)
        menu.addSeparator()
        on_project("&Paste", self.paste_requested.emit, Key.Paste)
        on_project("&Find", self.find_requested.emit, Key.Find)
        add("Cancel the &work in hand", self.cancel_requested.emit, "Ctrl+.")
        menu.addSeparator()
        on_project("Change &network…", self._command(project_settings.change_network))
        self._look = on_project(
            "Change what it &looks at…", self._command(project_settings.change_look)
        )
        on_project("Clear &history…", self._command(commands.clear_history))

    def _fill_view(self, menu: QMenu) -> None:
        for number, entry in enumerate(entry for entry in PAGES if not entry.research):
            show = partial(self._controller.go_to, entry.key)
            self._add(menu, entry.title, show, f"Ctrl+{number}", needs_project=entry.needs_project)
        menu.addSeparator()
        themes, group = menu.addMenu("&Theme"), QActionGroup(self)
        for mode in MODES:
            action = self._add(themes, mode.title(), partial(theme.set_mode, mode))
            action.setCheckable(True)
            action.setChecked(mode == theme.mode)
            group.addAction(action)

    def _fill_research(self, menu: QMenu) -> None:
        for entry in PAGES:
            if entry.research:
                self._add(menu, entry.title, partial(self._controller.go_to, entry.key))

    def _fill_help(self, menu: QMenu) -> None:
        add = partial(self._add, menu)
        add("&Manual", partial(self._show, Manual), "F1")
        add("Try the &sample", self._start.start_sample)
        add("Try an &inspection", partial(self._start.start_sample, inspection=True))
        add("Show the &log", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(log_dir())))
        add("Li&cences", partial(self._show, Licences))
        add("&About Handful", self._command(commands.about)).setMenuRole(QAction.MenuRole.AboutRole)

    def _show(self, kind: type[Manual | Licences]) -> None:
        reader = self._window.findChild(kind) or kind(self._window)
        reader.show()
        reader.raise_()
        reader.activateWindow()

    def _refresh(self) -> None:
        snapshot = self._controller.snapshot
        for action in self._need_project:
            action.setEnabled(snapshot is not None)
        if snapshot and snapshot.classes and self._controller.finds_objects:
            self._look.setEnabled(False)
        for action, verb, change in (
            (self.undo, "&Undo", snapshot and snapshot.undo),
            (self.redo, "&Redo", snapshot and snapshot.redo),
        ):
            what = change or ""
            shown = what if len(what) <= LONGEST_ENTRY else f"{what[:LONGEST_ENTRY]}…"
            action.setText(f"{verb} {no_mnemonic(shown)}".strip())
            action.setToolTip(tooltip(f"{verb[1:]} {what}".strip()))
            action.setEnabled(bool(change))
