"""Turning the grid's selection into decisions: by key, button or right-click."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from handful.app.controller import Controller
from handful.app.views.objects.dialog import BoxingDialog
from handful.app.views.review.grid import ReviewGrid
from handful.app.widgets import dialogs
from handful.app.widgets.answer_parts import keyed_matches, left_out
from handful.app.widgets.class_picker import ClassPicker
from handful.app.widgets.text import counted
from handful.core.common.answers import Match
from handful.core.common.arrays import Ints
from handful.core.common.boxes import Box
from handful.core.common.detections import Annotation, Named
from handful.core.common.results import TeachReport
from handful.core.jobs import Job
from handful.core.review.matching import file_name
from handful.core.review.results import Result, Results, Status

if TYPE_CHECKING:
    from handful.core.project import Project

WORTH_ASKING = 300  # images in one decision
_UNKNOWN = "An unknown picture has no answer to confirm. Press 1 to 3, M or N to give it a class."
_UNKNOWN_OBJECTS = "Handful knows none of the things in it. Press B to name or remove them."


class Corrections(QObject):
    list_changed = Signal()  # without a change to the project

    def __init__(self, controller: Controller, grid: ReviewGrid) -> None:
        super().__init__(grid)
        self._controller, self._grid = controller, grid
        self._saving = 0

    # What the selection allows

    @property
    def finds_objects(self) -> bool:
        """Then a picture has no one class, and only its boxes can be taught."""
        return self._controller.finds_objects

    def selected(self) -> int:
        """How many tiles."""
        return len(self._grid.selected_rows())

    def chosen(self, *statuses: Status) -> Ints:
        """The selected rows, with the rest of their stacks."""
        grid = self._grid
        if grid.results is None:
            return grid.rows
        if not len(selected := grid.selected_rows()):
            return selected  # spares several passes over a long list, at each batch of answers
        return grid.results.among(grid.frames(selected)).rows(*statuses)

    def teachable(self) -> Ints:
        return self.chosen(*set(Status) - {Status.UNREADABLE, Status.MISSING})

    def confirmable(self) -> Ints:
        """Of a stack, only the frames that have the answer shown on it."""
        if (results := self._grid.results) is None:
            return self._grid.rows
        rows = results.confirmable(self.chosen())
        return rows[results.label[rows] == results.label[self._grid.covers(rows)]]

    def ignorable(self) -> Ints:
        return self.chosen(
            *set(Status) - {Status.WAITING, Status.DECIDED, Status.IGNORED, Status.MISSING}
        )

    def trapped(self) -> Ints:
        """A camera trap's undecided frames, which may be set aside."""
        rows, results = self.chosen(Status.UNKNOWN, Status.PREDICTED), self._grid.results
        return rows if results is None else rows[results.files.trapped[rows]]

    def current(self) -> Result | None:
        row = self._grid.current_row()
        return None if row is None else self._grid.result(row)

    def matches(self) -> tuple[Match, ...]:
        return keyed_matches(current.matches) if (current := self.current()) else ()

    # Decisions

    def confirm(self) -> None:
        """As shown: by the time the worker gets here, its own answer may be another."""
        if (results := self._grid.results) is None:
            return
        rows, unknown = self.confirmable().tolist(), len(self.chosen(Status.UNKNOWN))
        if unknown and not rows:
            self._controller.notify(_UNKNOWN_OBJECTS if self.finds_objects else _UNKNOWN, "accent")
            return
        if self.finds_objects:
            rows = [row for row in rows if results.paths[row] not in self._grid.deciding]
            self._if_worth_it(len(rows), partial(self._confirm_boxes, results, rows))
            return
        names = {results.paths[row]: results.names[results.label[row]] for row in rows}
        self._decide(
            {path: name for path, name in names.items() if path not in self._grid.deciding}
        )

    def correct_boxes(self) -> None:
        row, results = self._grid.current_row(), self._grid.results
        if row is None or results is None or row not in self.teachable():
            return
        source = results.source(row)
        BoxingDialog(
            self._grid,
            self._controller,
            file_name(source.path),
            source,
            lambda project, boxes, job: project.review.annotate(source, boxes, job),
            results.at(row).regions,
        ).open()

    def take_match(self, place: int) -> None:
        if place < len(matches := self.matches()):
            self._move(self._paths(self.teachable()), matches[place].name)

    def ask_for_class(self) -> None:
        if not self.finds_objects and (paths := self._paths(self.teachable())):
            title = f"Move {counted(len(paths), 'picture')} to"
            self._pick(title, "Move", partial(self._move, paths))

    def ask_for_marked_class(self, path: str, boxes: Sequence[Box]) -> None:
        def teach(name: str) -> None:
            self._grid.deciding[path] = name
            self.teach({name: [path]}, boxes)
            self._go_on()

        self._pick("What did you mark?", "Teach", teach)

    def ask_for_name(self) -> None:
        if not self.finds_objects and (paths := self._paths(self.teachable())):
            title = f"A new class of {counted(len(paths), 'picture')}"
            dialogs.ask_text(self._grid, title, "", "Teach", partial(self._move, paths))

    def ignore(self) -> None:
        if (among := self._among(self.ignorable())) is None:
            return

        def ignored(count: int) -> None:
            if count:
                self._controller.notify_undoable(f"Ignored {counted(count, 'picture')}.")
            else:
                text = "A file that can't be opened can't be ignored. Take it off the list instead."
                self._controller.notify(text, "accent")

        self._submit("", lambda project, _: project.review.ignore(among), ignored)
        self._go_on()

    def reopen(self) -> None:
        among = self._among(self.chosen(Status.ACCEPTED, Status.IGNORED, Status.EMPTY))
        if among is not None:
            self._change_list(lambda project, _: project.review.reopen(among))

    def set_aside(self) -> None:
        if (among := self._among(self.trapped())) is not None:
            self._change_list(lambda project, _: project.review.set_aside(among))
            self._go_on()

    def remove(self) -> None:
        paths = self._paths(self.chosen())
        self._change_list(lambda project, _: project.review.remove(paths))

    def teach(self, lesson: Mapping[str, list[str]], boxes: Sequence[Box] = ()) -> None:
        title = f"Learning from {counted(sum(map(len, lesson.values())), 'picture')}"
        self._submit(
            title,
            lambda project, job: project.review.decide(lesson, job, boxes=boxes),
            self._report,
        )

    def settle(self) -> None:
        """Stop marking tiles ahead of the worker, once the results tell the whole story."""
        snapshot, results = self._controller.snapshot, self._grid.results
        if self._grid.deciding and not self._saving and snapshot and results is not None:
            if results.revision == snapshot.revision:
                self._grid.deciding.clear()
            self._grid.viewport().update()

    def _pick(self, title: str, action: str, on_name: Callable[[str], object]) -> None:
        classes = self._grid.results.names if self._grid.results is not None else ()
        names = [*(match.name for match in self.matches()), *sorted(classes, key=str.casefold)]
        picker = ClassPicker(self._grid, title, names, on_name)
        picker.action_button.setText(action)
        picker.open()

    def _among(self, rows: Ints) -> Results | None:
        results = self._grid.results
        return results.among(rows) if results is not None and len(rows) else None

    def _paths(self, rows: Ints) -> list[str]:
        results = self._grid.results
        return [] if results is None else [results.paths[row] for row in rows.tolist()]

    def _move(self, paths: list[str], name: str) -> None:
        self._decide(dict.fromkeys(paths, name))

    def _decide(self, names: dict[str, str]) -> None:
        self._if_worth_it(len(names), partial(self._save, names))

    def _if_worth_it(self, pictures: int, teach: Callable[[], object]) -> None:
        if pictures < WORTH_ASKING:
            teach()
            return
        text = "The project keeps a small copy of each, so this takes time and room."
        if not self.finds_objects:
            text += " Review ▸ Accept confident answers keeps many without teaching them."
        dialogs.confirm(self._grid, f"Teach {counted(pictures, 'picture')}?", text, "Teach", teach)

    def _confirm_boxes(self, results: Results, rows: list[int]) -> None:
        lesson = []
        for row in rows:
            shown = results.at(row)
            objects = tuple(Named(one.label, one.box) for one in shown.regions if one.label)
            lesson.append((results.source(row), Annotation(objects, complete=True)))
            self._grid.deciding[shown.path] = shown.label or ""
        if lesson:
            self._submit(
                f"Learning from {counted(len(lesson), 'picture')}",
                lambda project, job: project.annotate(lesson, job, correcting=True),
                self._report,
            )
        self._go_on()

    def _save(self, names: dict[str, str]) -> None:
        if names:
            lesson: dict[str, list[str]] = {}
            for path, name in names.items():
                lesson.setdefault(name, []).append(path)
            self._grid.deciding |= names
            self.teach(lesson)
        self._go_on()

    def _go_on(self) -> None:
        """To the next at once, so that a quick hand never waits for the worker."""
        if end := self._grid.selection_end():
            self._grid.select_only(end)
        self._grid.viewport().update()
        self._grid.setFocus()

    def _submit(
        self, title: str, work: "Callable[[Project, Job], Any]", on_done: Callable[[Any], object]
    ) -> None:
        self._saving += 1
        self._controller.submit(title, work, saves=True, on_done=on_done, on_end=self._saved)

    def _change_list(self, work: "Callable[[Project, Job], Any]") -> None:
        self._submit("", work, lambda _: self.list_changed.emit())

    def _saved(self) -> None:
        self._saving -= 1
        self.settle()

    def _report(self, report: TeachReport) -> None:
        if report.skipped:
            self._controller.notify(left_out(report.skipped), "warning")
        elif report.created:
            created, pictures = report.created, counted(report.examples, "picture")
            names = ", ".join(created) if len(created) <= 3 else counted(len(created), "class")
            self._controller.notify_undoable(f"Taught {names} from {pictures}.")
