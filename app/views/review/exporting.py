"""The ways out of the window: folders, tables, sidecars and the report."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QWidget

from handful.app.controller import Controller
from handful.app.views.review.copy_dialog import CopyDialog
from handful.app.widgets import dialogs
from handful.app.widgets.text import counted
from handful.core.common.results import Skipped
from handful.core.jobs import Job
from handful.core.outputs.objects import OBJECT_FORMATS
from handful.core.outputs.tables import FORMATS
from handful.core.review.filters import Filter

if TYPE_CHECKING:
    from handful.core.outputs.folders import CopyReport
    from handful.core.outputs.objects import ObjectsReport
    from handful.core.outputs.sidecars import SidecarReport
    from handful.core.project import Project


def _opener(path: Path) -> Callable[[], object]:
    return lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path))


class ExportMenu(QMenu):
    """`shown` gives the filter in force, which all but the report follow."""

    def __init__(
        self, parent: QWidget, controller: Controller, shown: Callable[[], Filter] = Filter
    ) -> None:
        super().__init__(parent)
        self._page, self._controller, self._shown = parent, controller, shown
        self.addAction("Copy into a folder per class…", lambda: self._count(self._ask_to_copy))
        for kind, each in FORMATS.items():
            self.addAction(f"{each.title}…", partial(self._save_table, kind))
        self.addAction("Keywords for photo programs (XMP)…", lambda: self._count(self._ask_to_tag))
        self.addSeparator()
        self._for_objects = [
            self.addAction(f"{each.title}…", partial(self._save_objects, kind))
            for kind, each in OBJECT_FORMATS.items()
        ]
        self.aboutToShow.connect(self._follow_look)
        self._follow_look()
        self.addSeparator()
        self.addAction("Report (HTML)…", self._save_report)

    def _follow_look(self) -> None:
        for action in self._for_objects:
            action.setVisible(self._controller.finds_objects)

    def _count(self, then: Callable[[Filter, str], None]) -> None:
        """So that the question can say how many pictures it is about."""
        wanted = self._shown()

        def work(project: "Project", job: Job) -> tuple[int, int]:
            results = project.review.results(job)
            return len(results.where(wanted)), len(results.where(Filter()))

        def go_on(counts: tuple[int, int]) -> None:
            chosen, listed = counts
            if not chosen:
                self._controller.notify("There is nothing to export with this filter.", "accent")
            elif wanted == Filter():
                then(wanted, counted(chosen, "picture"))
            else:
                then(wanted, f"{chosen:,} of {counted(listed, 'picture')}, as filtered")

        self._controller.submit("Updating the answers", work, on_done=go_on)

    def _ask_to_copy(self, wanted: Filter, pictures: str) -> None:
        def copy(folder: Path, subfolders: bool) -> None:
            self._controller.submit(
                "Copying into folders",
                lambda project, job: project.outputs.copy_into(
                    folder, wanted, job, subfolders=subfolders
                ),
                on_done=self._copied,
            )

        CopyDialog(self._page, self._project_path(), pictures, copy).open()

    def _copied(self, report: "CopyReport") -> None:
        text = f"Copied {counted(report.copied, 'picture')} into “{report.folder.name}”."
        if report.already_there:
            text += f" Already there: {report.already_there:,}."
        if report.moved:
            text += f" Moved to their present class: {report.moved:,}."
        if report.left:
            text += f" Left under an earlier class: {len(report.left):,}."
        if report.skipped:
            text += f" Not copied: {len(report.skipped):,}."
        if troubles := (*report.left, *report.skipped):
            self._warn(text, troubles)
        else:
            self._controller.notify(text, offer=("Show", _opener(report.folder)))

    def _ask_to_tag(self, wanted: Filter, pictures: str) -> None:
        text = (
            f"For {pictures}, this puts the class as a keyword into a small .xmp file beside the "
            "original, for digiKam, darktable or, with RAW files, Lightroom. The photos themselves "
            "are not changed, and an existing .xmp file keeps all that it holds."
        )
        write = partial(
            self._controller.submit,
            "Writing keywords",
            lambda project, job: project.outputs.write_sidecars(wanted, job),
            on_done=self._tagged,
        )
        dialogs.confirm(self._page, "Write keywords?", text, "Write", write)

    def _tagged(self, report: "SidecarReport") -> None:
        text = f"Wrote keywords for {counted(report.written, 'picture')}."
        if report.unchanged:
            text += f" Up to date already: {report.unchanged:,}."
        if report.skipped:
            self._warn(f"{text} Left out: {len(report.skipped):,}.", report.skipped)
        else:
            self._controller.notify(text)

    def _warn(self, text: str, files: Sequence[Skipped]) -> None:
        lines = [f"{one.path}\n    {one.reason}" for one in files]
        details = partial(dialogs.show_lines, self._page, "Files to look at", lines)
        self._controller.notify(text, "warning", ("Details", details))

    def _save_table(self, kind: str) -> None:
        wanted = self._shown()

        def save(path: Path, project: "Project", job: Job) -> str:
            rows = counted(project.outputs.save_table(path, wanted, job, kind=kind), "row")
            return f"Saved {rows}{'' if wanted == Filter() else ', as filtered,'} in {path.name}."

        self._save(f" results.{kind}", save)

    def _save_objects(self, kind: str) -> None:
        def saved(report: "ObjectsReport") -> None:
            objects, pictures = (
                counted(report.objects, "object"),
                counted(report.pictures, "picture"),
            )
            text = f"Saved {objects} of {pictures} in {target.name}."
            if report.skipped:
                self._warn(f"{text} Left out: {len(report.skipped):,}.", report.skipped)
            else:
                self._controller.notify(text, offer=("Open", _opener(target)))

        wanted, suffix = self._shown(), OBJECT_FORMATS[kind].suffix
        name = f"{self._project_path().stem} objects{suffix}"
        if suffix:
            path = dialogs.choose_destination(self._page, "Export", name, may_replace=False)
        else:
            path = dialogs.choose_folder(self._page, "Choose an empty folder for the data set")
        if path is not None:
            target = path
            self._controller.submit(
                f"Saving {target.name}",
                lambda project, job: project.outputs.save_objects(target, wanted, job, kind=kind),
                on_done=saved,
            )

    def _save_report(self) -> None:
        def save(path: Path, project: "Project", job: Job) -> str:
            project.outputs.save_report(path, job)
            return f"Saved {path.name}."

        self._save(" report.html", save)

    def _save(self, ending: str, save: "Callable[[Path, Project, Job], str]") -> None:
        name = self._project_path().stem + ending
        if path := dialogs.choose_destination(self._page, "Export", name):
            self._controller.submit(
                f"Saving {path.name}",
                partial(save, path),
                on_done=lambda news: self._controller.notify(news, offer=("Open", _opener(path))),
            )

    def _project_path(self) -> Path:
        assert self._controller.snapshot is not None
        return self._controller.snapshot.path
