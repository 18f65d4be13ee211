"""The review page's ways out: folders, tables and the report."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QWidget

from handful.app.controller import Controller
from handful.app.widgets import dialogs
from handful.app.widgets.answer_parts import left_out
from handful.app.widgets.text import counted
from handful.core.jobs import Job
from handful.core.outputs.folders import CopyReport, copy_into_folders, numbered
from handful.core.outputs.report import save_report
from handful.core.outputs.tables import save_csv, save_jsonl
from handful.core.review.results import Result, Results

if TYPE_CHECKING:
    from handful.core.project import Project


def _opener(path: Path) -> Callable[[], object]:
    return lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path))


class ExportMenu(QMenu):
    def __init__(self, parent: QWidget, controller: Controller) -> None:
        super().__init__(parent)
        self._page, self._controller = parent, controller
        self.addAction("Copy into a folder per class…", self._choose_folder)
        self.addAction("Spreadsheet (CSV)…", lambda: self._choose_file(" results.csv"))
        self.addAction("JSON lines…", lambda: self._choose_file(" results.jsonl"))
        self.addAction("Report (HTML)…", lambda: self._choose_file(" report.html"))

    def copy_into(self, parent: Path) -> None:
        """Into a new folder, where no earlier sorting can leave an image in two classes."""

        def copy(results: Results) -> None:
            def work(job: Job) -> CopyReport:
                folder = next(parent / n for n in numbered("Sorted") if not (parent / n).exists())
                return copy_into_folders(results, folder, job)

            self._controller.run_briefly("Copying into folders", work, on_done=self._copied)

        self._controller.submit(
            "Updating the answers", lambda project, job: project.review.results(job), on_done=copy
        )

    def save(self, path: Path, kind: str) -> None:
        def work(project: "Project", job: Job) -> None:
            if kind == ".html":
                save_report(project, path, job)
            else:
                save = save_csv if kind == ".csv" else save_jsonl
                save(path, Result._fields, project.review.results(job))

        def saved(_: None) -> None:
            self._controller.notify(f"Saved {path}.", offer=("Open", _opener(path)))

        self._controller.submit(f"Saving {path.name}", work, on_done=saved)

    def _choose_folder(self) -> None:
        if parent := dialogs.choose_folder(self._page, "Where to make the Sorted folder"):
            self.copy_into(parent)

    def _choose_file(self, ending: str) -> None:
        assert self._controller.snapshot is not None
        name = self._controller.snapshot.path.stem + ending
        if path := dialogs.choose_destination(self._page, "Export", name):
            self.save(path, Path(name).suffix)

    def _copied(self, report: CopyReport) -> None:
        text = f"Copied {counted(report.copied, 'image')} into {report.folder}."
        if report.already_there:
            text += f" Left out {counted(report.already_there, 'duplicate')}."
        if report.skipped:
            text += f" {left_out(report.skipped)}"
        tone = "warning" if report.skipped else "good"
        self._controller.notify(text, tone, ("Show", _opener(report.folder)))
