"""A picture's boxes beside their legend, with Handful's proposals for more."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox, QWidget

from handful.app.controller import Controller
from handful.app.views.objects.boxing import Boxing
from handful.app.views.objects.canvas import ObjectCanvas
from handful.app.views.teach.draft import Draft
from handful.app.widgets import dialogs
from handful.app.widgets.boxes import NO_CLASS, class_colours
from handful.app.widgets.class_picker import ClassPicker
from handful.app.widgets.controls import button, icon_button
from handful.app.widgets.layout import STRETCH, Card, holding, row
from handful.app.widgets.lazy_pictures import DETAIL_SIDE, preview_of
from handful.app.widgets.legend import Entry, Legend
from handful.app.widgets.text import ElidedLabel, Label, counted, set_tone, tooltip
from handful.app.worker import Task
from handful.core.common.answers import Region
from handful.core.common.boxes import Box
from handful.core.common.detections import Annotation
from handful.core.common.names import name_key
from handful.core.errors import HandfulError
from handful.core.images.sources import Source
from handful.core.jobs import Job

if TYPE_CHECKING:
    from handful.core.project import Project

PAUSE = 500  # milliseconds after a box is drawn, in which the next may follow
COMPLETE = (
    "Tick this when every object has its box. The proposals are accepted, and Handful learns that "
    "the rest is nothing to count. With two such pictures it can tell how accurate it is."
)
KEYS = (
    "Drag\tDraw a box, or move or resize the chosen one",
    "Click, Space\tChoose a box, or the next",
    "Right-click, Delete\tRemove it",
    "Double-click, R\tGive it another class",
    "1 to 9\tThe class of the chosen box, or else of the next",
    "Enter, A\tAccept the chosen proposal, or all",
    "P\tPropose again",
    "C\tEvery object is boxed",
    "N, W\tAdd a box in the middle, or around the whole picture",
    "Arrows\tMove the box, with Shift resize it; or else pan",
    "Wheel, +, −, 0\tZoom, and show the whole picture",
    "Right-drag, Ctrl+drag\tPan",
    "Ctrl+Z\tUndo",
)


def picture_and_boxes(
    subject: Source | int, project: "Project", job: Job
) -> tuple[QImage, Annotation | None]:
    content = project.picture(subject).content if isinstance(subject, int) else subject.read()
    return preview_of(content, DETAIL_SIDE), project.annotation(subject, job)


class ObjectEditor(QWidget):
    changed = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._asking: Task | None = None
        self._trouble = ""
        self._no_more = False  # the latest search brought no proposal
        self.new_names: list[str] = []  # of classes that are not taught yet
        self.canvas, self.legend = (canvas := ObjectCanvas()), Legend("Classes and their counts")
        self.hint = ElidedLabel(look="muted")
        self.status = Label(look="small", wrap=True)
        self.accept_button = button(
            "", self.accept_all, icon="accept", look="primary", tone="classify"
        )
        self.dismiss_button = icon_button("close", "Put the proposals away", self._dismiss)
        self.propose_button = button("Propose more", self.propose, icon="sparkle")
        self.new_button = button("New class…", self._ask_for_brush, icon="plus", look="flat")
        self.complete = QCheckBox("Every object is boxed")
        self.complete.setToolTip(tooltip(COMPLETE))
        self.complete.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._for_chosen = (
            icon_button("check", "Accept this box (Enter)", canvas.accept_current),
            icon_button("rename", "Give this box another class (R)", self._rename),
            icon_button("trash", "Remove this box (Delete)", canvas.remove_current),
        )
        self.undo_button = icon_button("undo", "Undo (Ctrl+Z)", partial(canvas.travel, back=True))
        self._lay_out()
        self._soon = QTimer(self, singleShot=True, interval=PAUSE)
        self._soon.timeout.connect(self.propose)
        key = Qt.Key
        canvas.keys = {key.Key_1 + at: partial(self._use_class_at, at) for at in range(9)} | {
            key.Key_A: self.accept_all,
            key.Key_C: self.complete.click,
            key.Key_P: self.propose,
            key.Key_R: self._rename,
            key.Key_W: partial(self._add, Box(0, 0, 1, 1)),
        }
        canvas.changed.connect(self.refresh)
        canvas.drawn.connect(self._add)
        canvas.naming_wanted.connect(self._rename)
        for chosen in (self.legend.clicked, self.legend.activated):
            chosen.connect(lambda at: self._use_class_at(at.row()))
        self.legend.doubleClicked.connect(lambda at: self._rename_all(self.legend.items[at.row()]))
        self.complete.clicked.connect(self._set_complete)

    def _lay_out(self) -> None:
        canvas = self.canvas
        tools = (
            *self._for_chosen,
            self.undo_button,
            *canvas.zoom_buttons(),
            icon_button("info", "Mouse and keys", self._show_keys),
        )
        bar = row((self.hint, 1), *tools, spacing=0, margins=(4, 0, 0, 0))
        self._offer = holding(row((self.accept_button, 1), self.dismiss_button, spacing=2))
        side = Card(
            row(self.new_button, STRETCH),
            (self.legend, 1),
            self.status,
            self._offer,
            self.propose_button,
            self.complete,
            spacing=6,
            margins=10,
        )
        side.setFixedWidth(230)
        self.setLayout(row((Card(bar, (canvas, 1), spacing=2, margins=6), 1), side, spacing=10))

    @property
    def boxing(self) -> Boxing:
        return self.canvas.boxing

    def show_boxing(self, boxing: Boxing, picture: QImage) -> None:
        self.stop()
        self.canvas.boxing = boxing
        self.canvas.show_picture(picture)
        self.canvas.show_boxes(None)
        self.canvas.setFocus()

    def stop(self) -> None:
        self._soon.stop()
        if self._asking is not None:
            self._asking.abandon()
        self._asking, self._trouble, self._no_more = None, "", False

    def propose(self) -> None:
        """From the boxes so far, or without any from what the project knows."""
        self.stop()
        subject, given = self.boxing.subject, self.boxing.annotation()

        def work(project: "Project", job: Job) -> Sequence[Region]:
            if given.objects or isinstance(subject, int):
                return project.propose_objects(subject, given, job)
            return project.classify([subject], job)[0].regions

        def failed(error: HandfulError) -> None:
            self._trouble = str(error)

        def ended() -> None:
            self._asking = None
            self.refresh()

        if self._can_propose():
            submit = self._controller.submit
            self._asking = submit("", work, on_done=self._take, on_error=failed, on_end=ended)
        self.refresh()

    def accept_all(self) -> None:
        if self.accept_button.isEnabled():
            self.boxing.accept_all()
            self._learn_from_it()

    def refresh(self) -> None:
        canvas, boxing = self.canvas, self.boxing
        kept, proposed = (
            Counter(it.name for it in some) for some in (boxing.kept, boxing.proposed)
        )
        names = filter(None, [*self.new_names, *kept, *proposed])
        canvas.colours = class_colours(self._controller.snapshot, names)
        entries = [
            Entry(name, colour, kept[name], proposed[name], str(place) * (place < 10))
            for place, (name, colour) in enumerate(canvas.colours.items(), 1)
        ]
        chosen, unnamed = canvas.chosen, proposed.pop(None, 0)
        self.legend.chosen = chosen.name if chosen else canvas.brush
        self.legend.set_items(entries + [Entry("Unknown", NO_CLASS, 0, unnamed)] * bool(unnamed))
        self.complete.setChecked(boxing.state.complete)
        self.accept_button.setText(
            f"Accept all ({proposed.total():,})" if proposed else "Accept all"
        )
        self.accept_button.setEnabled(bool(proposed))
        self._offer.setVisible(bool(proposed or unnamed))
        self.propose_button.setVisible(self._can_propose() and not (proposed or unnamed))
        self.propose_button.setEnabled(self._asking is None)
        self.undo_button.setEnabled(bool(boxing.past))
        for tool in self._for_chosen:
            tool.setVisible(chosen is not None)
        self._for_chosen[0].setEnabled(bool(chosen and chosen.proposed))
        self.hint.setText(self._advice())
        self.status.setText(self._trouble or self._progress())
        set_tone(self.status, "danger" if self._trouble else "")
        canvas.update()
        self.changed.emit()

    def _advice(self) -> str:
        if self.canvas.picture.isNull():
            return "Opening the picture…"
        if self.canvas.chosen:
            return "Drag to move or resize it. A class on the right renames it."
        if brush := self.canvas.brush:
            return f"Drag a box around each “{brush}”. Click a box to change it."
        if self.canvas.boxes:
            return "Click a box to change it, or drag a new one."
        return "Drag a box around one of the things. The wheel zooms."

    def _progress(self) -> str:
        if self.boxing.state.complete:
            return "Whatever has no box will be taught as nothing to count."
        if self._asking is not None or self._soon.isActive():
            return "Looking for the rest…"
        if self.boxing.proposed:
            return "Dashed boxes are proposals. Right-click the wrong ones, and accept the rest."
        if self._no_more:
            return "Handful finds no more. Box any that it missed, then tick below."
        return "You need not box everything. If you do, tick below: it learns more."

    def _can_propose(self) -> bool:
        snapshot = self._controller.snapshot
        knows = self.boxing.kept or (snapshot and any(one.examples for one in snapshot.classes))
        return bool(knows) and not (self.boxing.state.complete or self.canvas.picture.isNull())

    def _take(self, regions: Sequence[Region]) -> None:
        canvas, boxing, chosen = self.canvas, self.boxing, self.canvas.chosen
        if canvas.dragging and chosen:  # the box in the user's hand must not go
            self._soon.start()
            return
        boxing.propose(regions)
        self._no_more = not boxing.proposed
        canvas.show_boxes(chosen.box if chosen else None)

    def _dismiss(self) -> None:
        self._take(())
        self.stop()
        self.refresh()

    def _add(self, box: Box) -> None:
        """It is left unchosen, so that a class picked now is for the next box."""

        def add(name: str) -> None:
            self.canvas.brush = name
            self.boxing.add(name, box)
            self._learn_from_it()

        if self.canvas.brush is None:
            self.canvas.held = box  # in sight while it is being named
            self._pick("What did you box?", add)
        else:
            add(self.canvas.brush)

    def _learn_from_it(self) -> None:
        self.stop()
        self._soon.start()
        self.canvas.show_boxes(None)

    def _set_complete(self, complete: bool) -> None:
        self.stop()
        self.boxing.set_complete(complete)
        self.canvas.show_boxes(None)

    def _use_class_at(self, place: int) -> None:
        if place < len(names := list(self.canvas.colours)):
            self._use_class(names[place])

    def _use_class(self, name: str) -> None:
        canvas = self.canvas
        if (chosen := canvas.chosen) is None:
            canvas.brush = name
        else:
            self.boxing.put({canvas.current: chosen._replace(name=name)})
        canvas.show_boxes(chosen.box if chosen else None)
        canvas.setFocus()

    def _ask_for_brush(self) -> None:
        self.canvas.show_boxes(None)
        self._pick("Name the new class", self._use_class, listed=False)

    def _rename(self) -> None:
        if self.canvas.chosen is not None:
            self.stop()  # new proposals could take the box away meanwhile
            self.refresh()
            self._pick("What is in this box?", self._use_class)

    def _rename_all(self, entry: Entry) -> None:
        def rename(name: str) -> None:
            things = enumerate(self.boxing.state.things)
            own = ((at, it) for at, it in things if it.name == entry.name and not it.proposed)
            self.boxing.put({at: it._replace(name=name) for at, it in own})
            self.boxing.propose(())
            self.new_names = [it for it in self.new_names if it != entry.name or it == name]
            self.canvas.brush = name
            self._learn_from_it()

        if entry.number:
            self._pick(f"Another class for {counted(entry.number, 'box')}", rename)

    def _pick(self, title: str, on_name: Callable[[str], object], *, listed: bool = True) -> None:
        def picked(typed: str) -> None:
            if (name := known.get(name_key(typed))) is None:
                self.new_names.append(name := " ".join(typed.split()))
            on_name(name)

        known = {name_key(name): name for name in self.canvas.colours}
        names = [*known.values()] if listed else []
        picker = ClassPicker(self, title, names, picked, lambda it: Draft(it).name_problem(known))
        picker.action_button.setText("OK")
        picker.finished.connect(self._resume)
        picker.open()

    def _resume(self) -> None:
        self.canvas.held = None
        self.canvas.setFocus()
        self.canvas.update()

    def _show_keys(self) -> None:
        lines = (line.split("\t") for line in KEYS)
        rows = [row((Label(keys, "strong"), 2), (Label(deed), 5)) for keys, deed in lines]
        dialog = dialogs.Dialog(self, "Mouse and keys", "Close", *rows, width=700)
        dialog.cancel_button.hide()
        dialog.open()
