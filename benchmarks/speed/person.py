"""Using the window's features through its own controls. Only the file dialogs are left out."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

from PySide6.QtWidgets import QDialog

from benchmarks.speed.driving import do, pause
from handful.app.views.frame import commands, project_settings
from handful.app.views.start.backbone_choice import BackboneChoice
from handful.app.widgets import dialogs
from tests.support.window import dialog_of, drop


class Person:
    def __init__(self, window: Any) -> None:
        self.window = window
        self._steps: list[tuple[float, float]] = []
        self._troubles: list[str] = []
        window.controller.notice.connect(
            lambda text, tone, _: tone in ("danger", "warning") and self._troubles.append(text)
        )
        self._go_to("classify")
        self.page = window.pages.page("classify")
        self.errands = self.page.errands

    def timed(self, work: "Callable[[Person], object]") -> tuple[float, float]:
        """The seconds that its steps took, and their longest stall."""
        self._steps.clear()
        work(self)
        assert not self._troubles, self._troubles
        taken, stalls = zip(*self._steps, strict=True)
        stall = max(*stalls, pause(0.1))
        for dialog in self.window.findChildren(QDialog):
            dialog.close()
        return sum(taken), stall

    def do(self, *actions: Callable[[], object]) -> None:
        self._steps += (do(self.window, action) for action in actions)

    def agree(self) -> None:
        dialog_of(self.window).action_button.click()

    def drop(self, page: str, path: Path) -> None:
        self._go_to(page.partition("/")[0])
        self._go_to(page)
        self.do(lambda: drop(self.window, path))

    def search(self, words: str) -> None:
        self.page.filters.search.setText(words)
        self.do(self.errands.find_words)

    def export(self, entry: str, path: Path | None = None) -> None:
        (action,) = (one for one in self.page.exports.actions() if one.text().startswith(entry))
        with patch.object(dialogs, "choose_destination", return_value=path):
            action.trigger()

    def locate(self, folder: Path) -> None:
        self._go_to("classify")
        with patch.object(dialogs, "choose_folder", return_value=folder):
            self.do(self.errands.locate)

    def teach(self, path: Path) -> None:
        classes = len(self.window.controller.snapshot.classes)
        self.drop("teach", path)
        self.do(self.window.pages.page("teach").teach_button.click)
        assert len(self.window.controller.snapshot.classes) > classes

    def teach_names(self, text: str) -> None:
        self.do(lambda: self.window.pages.page("teach").receive_text(text), self.agree)

    def export_onnx(self, path: Path) -> None:
        with patch.object(dialogs, "choose_destination", return_value=path):
            self.do(lambda: commands.export_onnx(self.window, self.window.controller))
        assert path.exists()

    def compare_with(self, backbone: str) -> None:
        self.do(lambda: project_settings.change_network(self.window, self.window.controller))
        self.window.findChild(BackboneChoice).options[backbone].click()
        self.do(self.agree)

    def _go_to(self, page: str) -> None:
        """Its stall counts, and its time does not."""
        self._steps.append((0, do(self.window, lambda: self.window.show_page(page))[1]))
