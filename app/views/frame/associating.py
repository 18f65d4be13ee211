"""The menu entry that has a double click on a project open it."""

from PySide6.QtWidgets import QMenu

from handful.app import association
from handful.app.controller import Controller


def add_entry(menu: QMenu, controller: Controller) -> None:
    if not association.can_associate():
        return
    entry = menu.addAction("Open projects by &double click")
    entry.setCheckable(True)
    menu.aboutToShow.connect(lambda: entry.setChecked(association.is_associated()))
    entry.triggered.connect(lambda: _change(controller, entry.isChecked()))


def _change(controller: Controller, wanted: bool) -> None:
    change = association.associate if wanted else association.dissociate
    controller.run_briefly("", lambda job: change(), on_done=controller.notify)
