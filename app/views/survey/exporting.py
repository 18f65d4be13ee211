"""The survey's ways out: its tables, MegaDetector's JSON and Camtrap DP."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QWidget

from handful.app.controller import Controller
from handful.app.widgets import dialogs
from handful.app.widgets.controls import button
from handful.app.widgets.layout import STRETCH, row
from handful.app.widgets.text import Label, counted
from handful.core.jobs import Job
from handful.core.review.filters import Filter
from handful.core.review.tallies import Table

if TYPE_CHECKING:
    from handful.core.outputs.survey import Survey

CAMTRAP = (
    "The package holds each site's coordinates, so share it with care. They come from a table with "
    "the columns site, latitude and longitude, and are not kept in the project."
)

Saving = Callable[["Survey", Path, Job], object]


class SurveyExports(QMenu):
    def __init__(
        self,
        page: QWidget,
        controller: Controller,
        chosen: Callable[[], Filter],
        table: Callable[[], Table],
    ) -> None:
        super().__init__(page)
        self._page, self._controller, self._chosen, self._table = page, controller, chosen, table
        self.addAction("The table (CSV)…", self._save_table)
        self.addAction("A row for each event (CSV)…", self._save_events)
        self.addSeparator()
        self.addAction("For Timelapse (MegaDetector's JSON)…", self._save_megadetector)
        self.addAction("Camtrap DP package…", self._ask_for_camtrap)

    def _save_table(self) -> None:
        table = self._table()
        self._ask(" totals.csv", lambda survey, path, _: survey.save_table(path, table))

    def _save_events(self) -> None:
        chosen = self._chosen()
        self._ask(
            " events.csv",
            lambda survey, path, job: survey.save_table(path, survey.events(chosen, None, job)),
        )

    def _save_megadetector(self) -> None:
        chosen = self._chosen()
        self._ask(
            " detections.json",
            lambda survey, path, job: survey.save_megadetector(path, chosen, job),
        )

    def _ask_for_camtrap(self) -> None:
        def blank(survey: "Survey", path: Path, job: Job) -> None:
            survey.save_table(path, survey.site_table(job=job))

        starter = button("Save a table to fill in…", partial(self._ask, " sites.csv", blank))
        body = Label(CAMTRAP, wrap=True), row(starter, STRETCH)
        dialog = dialogs.Dialog(self._page, "Camtrap DP", "Choose the table…", *body)
        dialog.accepted.connect(self._save_camtrap)
        dialog.open()

    def _save_camtrap(self) -> None:
        def saved(left: int) -> None:
            note = f" Left out, with no capture time: {counted(left, 'picture')}." * bool(left)
            self._controller.notify(f"Saved the package in {folder}.{note}")

        chosen = self._chosen()
        sites = dialogs.choose_file(self._page, "The table of sites", "Tables (*.csv *.tsv *.txt)")
        if sites and (folder := dialogs.choose_folder(self._page, "A folder for the package")):
            self._controller.submit(
                "Saving the package",
                lambda project, job: project.survey.save_camtrap(folder, sites, chosen, job),
                on_done=saved,
            )

    def _ask(self, ending: str, save: Saving) -> None:
        name, table = self._controller.open_snapshot.path.stem + ending, ending.endswith(".csv")
        if path := dialogs.choose_destination(self._page, "Export", name, may_replace=table):
            self._controller.submit(
                f"Saving {path.name}",
                lambda project, job: save(project.survey, path, job),
                on_done=lambda _: self._controller.notify(f"Saved {path.name}."),
            )
