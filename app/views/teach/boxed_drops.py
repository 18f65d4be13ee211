"""What a drop on Teach means in a project that finds objects."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from handful.app.controller import Controller
from handful.app.views.teach.outcome import quoted
from handful.app.views.teach.skipped import SkippedFiles
from handful.app.widgets.controls import button
from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.layout import STRETCH, row
from handful.app.widgets.text import Label, counted
from handful.core.common.boxes import STAND_INS
from handful.core.common.layouts import Layout
from handful.core.common.results import Skipped
from handful.core.images.finding import ClassFolder
from handful.core.images.labelling import classes_in
from handful.core.images.labels.name_files import list_of_names
from handful.core.images.sources import ImageLike, Source
from handful.core.jobs import Job
from handful.core.project import Project

_UNTICK = (
    "All that has no box is then taught as background. "
    "Untick this if the labels leave some of the objects out."
)
_WHICH = (
    "If they show several things, box a few in some of them. If each shows just one thing, which "
    "fills it, they can be taught whole, with no boxes."
)


def _read(
    images: Sequence[ImageLike], name: str | None, project: Project, job: Job
) -> str | list[ClassFolder]:
    if name is None and (text := list_of_names(images, job)):
        return text
    known = [info.name for info in project.snapshot().classes]
    layout = None if name else Layout.LIKELIEST
    return classes_in(images, name, job, layout, known=known, every_object=True)


class BoxedDrops(QObject):
    """A picture without boxes is taught as one object only if the user says that it is one."""

    to_box = Signal(object, object)  # sources, and the class that they were dropped on
    whole = Signal(object, object)  # images, and that class
    names = Signal(str)
    taught = Signal(object)  # a report

    def __init__(self, page: QWidget, controller: Controller, skipped: SkippedFiles) -> None:
        super().__init__(page)
        self._page, self._controller, self._skipped = page, controller, skipped

    def receive(self, images: list[ImageLike], name: str | None) -> None:
        self._skipped.withdraw()
        route = partial(self._route, images, name)
        self._controller.submit("Reading pictures", partial(_read, images, name), on_done=route)

    def _route(
        self, images: list[ImageLike], name: str | None, found: str | list[ClassFolder]
    ) -> None:
        if isinstance(found, str):
            self.names.emit(found)
            return
        every = dict.fromkeys(source for one in found for source in one.train + one.test)
        self._skipped.add(
            Skipped(it.path, it.problem, not it.on_purpose) for it in every if it.problem
        )
        boxed = {path for one in found for path in one.boxes}
        bare = [it for it in every if not it.problem and it.path not in boxed]
        given = {it.path if isinstance(it, Source) else str(it) for it in images}
        if boxed:
            self._ask_to_import([_boxed_part(one) for one in found if one.boxes])
        if bare and not boxed and any(it.path not in given for it in bare):
            self._ask_what_they_show(images, bare, name)
        elif bare:
            self.to_box.emit(bare, name)

    def _ask_what_they_show(
        self, images: list[ImageLike], sources: list[Source], name: str | None
    ) -> None:
        whole = button("Each shows one thing: teach them whole", icon="image")
        title = f"{counted(len(sources), 'picture')} without boxes"
        body = Label(_WHICH, wrap=True), row(whole, STRETCH)
        dialog = Dialog(self._page, title, "Box them", *body, width=500)
        whole.clicked.connect(dialog.reject)
        whole.clicked.connect(lambda: self.whole.emit(images, name))
        dialog.accepted.connect(lambda: self.to_box.emit(sources, name))
        dialog.open()

    def _ask_to_import(self, classes: list[ClassFolder]) -> None:
        def teach() -> None:
            every = complete.isChecked()
            self._controller.submit(
                "Teaching",
                lambda project, job: project.teach(
                    project.prepare(classes, job=job, complete=every), job=job
                ),
                on_done=self.taught.emit,
            )

        pictures = counted(len({it for one in classes for it in one.train}), "picture")
        boxes = (box for one in classes for it in one.train for box in one.boxes[it.path])
        amount = counted(sum(box not in STAND_INS for box in boxes), "box")
        facts = Label(f"They have {amount}, of {quoted([one.name for one in classes])}.", wrap=True)
        complete = QCheckBox("Every object in them is boxed")
        complete.setChecked(True)
        body = facts, complete, Label(_UNTICK, "muted", wrap=True)
        dialog = Dialog(self._page, f"Teach {pictures}?", "Teach", *body, width=500)
        dialog.accepted.connect(teach)
        dialog.open()


def _boxed_part(one: ClassFolder) -> ClassFolder:
    train = tuple(it for it in one.train if it.path in one.boxes and not it.problem)
    return replace(one, train=train)
