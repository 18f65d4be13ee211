"""What can be done to selected examples, wherever they are shown."""

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.views.classes.changes import change
from handful.app.widgets.class_picker import ClassPicker
from handful.app.widgets.text import counted


def move(parent: QWidget, controller: Controller, groups: Mapping[str, Sequence[int]]) -> None:
    where = f"“{next(iter(groups)).strip()}”" if len(groups) == 1 else f"{len(groups):,} classes"
    news = f"Moved {counted(sum(map(len, groups.values())), 'example')} to {where}."
    change(
        parent,
        controller,
        "Moving examples",
        lambda project, job: project.move_examples(groups, job),
        news,
    )


def ask_where_to_move(parent: QWidget, controller: Controller, ids: Sequence[int]) -> None:
    assert controller.snapshot is not None
    names = sorted((info.name for info in controller.snapshot.classes), key=str.casefold)
    title = f"Move {counted(len(ids), 'example')} to"
    ClassPicker(parent, title, names, lambda name: move(parent, controller, {name: ids})).open()


def remove(parent: QWidget, controller: Controller, ids: Sequence[int]) -> None:
    change(
        parent,
        controller,
        "Removing examples",
        lambda project, job: project.remove_examples(ids, job),
        f"Removed {counted(len(ids), 'example')}.",
    )
