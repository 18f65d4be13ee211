"""Making classes from their names alone."""

from collections.abc import Callable, Collection
from functools import partial

from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from handful.app.controller import Controller
from handful.app.views.frame.project_settings import change_network
from handful.app.views.teach.draft import Draft
from handful.app.views.teach.outcome import quoted
from handful.app.views.teach.words import with_words
from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.text import Label, counted, set_tone
from handful.core.common.name_lists import listed_names
from handful.core.common.names import ByName
from handful.core.common.results import TeachReport
from handful.core.errors import HandfulError
from handful.core.images.labelling import names_lesson

_HOW = (
    "Type or paste one name a line. After a colon you can say what it looks like. "
    "A table with a header, such as name, code and description, works too. "
    "Handful answers with these classes at once, and pictures that you add later improve them."
)
_NO_WORDS = "This project's network knows pictures only. Names need one that reads words too."


class NamesLesson:
    """Asks for names and teaches them. What was typed is kept until it has been taught."""

    def __init__(
        self, parent: QWidget, controller: Controller, on_taught: Callable[[TeachReport], object]
    ) -> None:
        self._parent, self._controller, self._on_taught = parent, controller, on_taught
        self._typed = ""

    def ask(self, text: str = "") -> None:
        self._typed = text or self._typed
        self._controller.submit(
            "", lambda project, job: project.backbone_spec.words is not None, on_done=self._open
        )

    def _open(self, reads_words: bool) -> None:
        if not reads_words:
            change = partial(change_network, self._parent, self._controller)
            self._controller.notify(_NO_WORDS, "accent", ("Change the network…", change))
            return
        known = ByName((info.name, info) for info in self._controller.open_snapshot.classes)
        dialog = NamesDialog(self._parent, known, self._typed)

        def finished(accepted: int) -> None:
            self._typed = dialog.field.toPlainText()
            teach = partial(self._teach, self._typed)
            if accepted and self._controller.open_snapshot.words_missing:
                with_words(self._parent, self._controller, teach)
            elif accepted:
                teach()

        dialog.finished.connect(finished)
        dialog.open()

    def _teach(self, text: str) -> None:
        def taught(report: TeachReport) -> None:
            self._typed = ""
            self._on_taught(report)

        self._controller.submit(
            "Teaching",
            lambda project, job: project.teach(names_lesson(text), job=job),
            saves=True,
            on_done=taught,
        )


class NamesDialog(Dialog):
    def __init__(self, parent: QWidget, known: Collection[str], text: str) -> None:
        self.field = QPlainTextEdit(placeholderText="Mango\nKiwi: a small, brown, furry fruit")
        self.field.setAccessibleName("Names of classes")
        self.field.setTabChangesFocus(True)
        self.field.setAcceptDrops(False)
        self.field.setFixedHeight(170)
        self.reading = Label(look="small", wrap=True)
        self.reading.setMinimumHeight(2 * self.reading.fontMetrics().height())
        body = Label(_HOW, "muted", wrap=True), self.field, self.reading
        super().__init__(parent, "Classes from their names", "Teach", *body, width=520)
        self._known = known
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(keys, self).activated.connect(self.action_button.click)
        self.field.setPlainText(text)
        self.field.textChanged.connect(self._check)
        self._check()
        self.field.setFocus()

    def _check(self) -> None:
        try:
            entries = listed_names(self.field.toPlainText())
            problems = (Draft(one.name).name_problem(self._known) for one in entries)
            problem = next(filter(None, problems), "")
        except HandfulError as error:
            entries, problem = [], str(error)
        new = [one.name for one in entries if one.name not in self._known]
        old = [one.name for one in entries if one.name in self._known]
        codes = sum(bool(one.code) for one in entries)
        reading = [f"{counted(len(new), 'new class')}: {quoted(new)}."] if new else []
        reading += [f"The project has {quoted(old)} already."] if old else []
        reading += [f"{counted(codes, 'code')} will be kept."] if codes else []
        self.reading.setText(problem or " ".join(reading))
        set_tone(self.reading, "danger" if problem else "")
        described = any(one.description for one in entries)
        self.action_button.setEnabled(not problem and bool(new or codes or described))
