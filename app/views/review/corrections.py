"""The bar over the review grid, which turns the selection into decisions."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.views.review.grid import ReviewGrid
from handful.app.widgets import dialogs
from handful.app.widgets.answer_parts import left_out
from handful.app.widgets.class_picker import ClassPicker
from handful.app.widgets.controls import button
from handful.app.widgets.layout import row
from handful.app.widgets.text import ElidedLabel, counted, tooltip
from handful.core.common.answers import Match
from handful.core.common.arrays import Ints
from handful.core.common.results import TeachReport
from handful.core.review.results import MATCHES, Results, Status

WORTH_ASKING = 300  # images in one decision


class Corrections(QWidget):
    def __init__(self, controller: Controller, grid: ReviewGrid) -> None:
        super().__init__()
        self._controller, self._grid = controller, grid
        self._saving = 0
        self.hint = ElidedLabel(look="muted")
        self.confirm_button = button(
            "Confirm", self.confirm, icon="check", look="primary", tone="classify"
        )
        self._move = button("Move to…", self.ask_for_class)
        self._new = button("New class…", self._ask_for_name, icon="plus")
        for each, tip in (
            (self.confirm_button, "Teach each selected image as its nearest class (Enter)"),
            (self._move, "Teach them as another class (M, or 1 to 3 for a top match)"),
            (self._new, "Make a new class of them (N)"),
        ):
            each.setToolTip(tooltip(tip))
        buttons = self._new, self._move, self.confirm_button
        self.setLayout(row((self.hint, 1), *buttons, margins=(6, 2, 2, 2)))
        self.keys: dict[str, Callable[[], object]] = {
            "Return": self.confirm,
            "Enter": self.confirm,
            "M": self.ask_for_class,
            "N": self._ask_for_name,
            **{str(place + 1): partial(self._take_match, place) for place in range(MATCHES)},
        }

    def show_selection(self) -> None:
        rows = self._selection()
        self.hint.setText(
            f"{len(rows):,} selected"
            if len(rows) > 1
            else "Enter confirms  ·  1–3 pick a match  ·  M moves  ·  Space enlarges"
        )
        results = self._grid.results
        self.confirm_button.setEnabled(results is not None and len(results.confirmable(rows)) > 0)
        self._move.setEnabled(len(rows) > 0)
        self._new.setEnabled(len(rows) > 0)

    def confirm(self) -> None:
        """As shown: by the time the worker gets here, its own answer may be another."""
        if (results := self._grid.results) is not None:
            rows = results.confirmable(self._selection()).tolist()
            undecided = (each for each in rows if each not in self._grid.deciding)
            self._decide({each: results.names[results.best[each]] for each in undecided})

    def ask_for_class(self) -> None:
        snapshot, rows = self._controller.snapshot, self._selection()
        if snapshot is not None and len(rows):
            likely = [match.name for match in self._matches()]
            names = [*likely, *sorted((one.name for one in snapshot.classes), key=str.casefold)]
            title = f"Move {counted(len(rows), 'image')} to"
            ClassPicker(self, title, names, partial(self._move_rows, rows)).open()

    def teach(self, lesson: Mapping[str, list[str]]) -> None:
        self._saving += 1
        self._controller.submit(
            f"Learning from {counted(sum(map(len, lesson.values())), 'image')}",
            lambda project, job: project.correct(lesson, job=job),
            saves=True,
            on_done=self._report,
            on_end=self._saved,
        )

    def _ask_for_name(self) -> None:
        if len(rows := self._selection()):
            title = f"A new class of {counted(len(rows), 'image')}"
            dialogs.ask_text(self, title, "", "Teach", partial(self._move_rows, rows))

    def _take_match(self, place: int) -> None:
        if place < len(matches := self._matches()):
            self._move_rows(self._selection(), matches[place].name)

    def _matches(self) -> tuple[Match, ...]:
        current, results = self._grid.current_row(), self._grid.results
        return () if current is None or results is None else results.at(current).matches

    def _selection(self) -> Ints:
        rows, results = self._grid.selected_rows(), self._grid.results
        return rows if results is None else rows[results.status[rows] != Status.UNREADABLE]

    def _move_rows(self, rows: Ints, name: str) -> None:
        self._decide(dict.fromkeys(rows.tolist(), name))

    def _decide(self, names: dict[int, str]) -> None:
        if len(names) < WORTH_ASKING:
            self._save(names)
            return
        text = (
            "The project keeps a small copy of each, so this takes time and room. "
            "Images that the model labelled are exported under their labels without it."
        )
        title = f"Teach {counted(len(names), 'image')}?"
        dialogs.confirm(self, title, text, "Teach", partial(self._save, names))

    def _save(self, names: dict[int, str]) -> None:
        grid = self._grid
        if names and grid.results is not None:
            lesson: dict[str, list[str]] = {}
            for each, name in names.items():
                lesson.setdefault(name, []).append(grid.results.paths[each])
            grid.deciding |= names
            self.teach(lesson)
        # On to the next at once, so that a quick hand never waits for the worker.
        if end := grid.selection_end():
            grid.select_only(min(end, len(grid.items) - 1))
        grid.viewport().update()
        grid.setFocus()

    def settle(self, results: Results) -> None:
        """Stop marking tiles ahead of the worker, once the results tell the whole story."""
        snapshot = self._controller.snapshot
        if not self._saving and snapshot is not None and results.revision == snapshot.revision:
            self._grid.deciding.clear()

    def _saved(self) -> None:
        self._saving -= 1
        if self._grid.results is not None:
            self.settle(self._grid.results)
        self._grid.viewport().update()

    def _report(self, report: TeachReport) -> None:
        if report.skipped:
            self._controller.notify(left_out(report.skipped), "warning")
        elif report.created:
            names = ", ".join(report.created)
            self._controller.notify(f"Taught {names} from {counted(report.examples, 'image')}.")
