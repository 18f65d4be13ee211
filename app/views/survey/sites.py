"""Naming a site, and setting its camera's clock right."""

from collections.abc import Callable, Sequence
from datetime import datetime

from PySide6.QtCore import QDateTime, QTimeZone
from PySide6.QtWidgets import QComboBox, QDateTimeEdit, QFormLayout, QLineEdit, QWidget

from handful.app.widgets.dialogs import Dialog
from handful.app.widgets.text import Label, counted
from handful.core.review.tallies import Site

HOW = (
    "A site is named after its folder. Give two the same name to join them. If the camera's clock "
    "was wrong, say when its first picture was really taken: the rest move with it. The files are "
    "not changed."
)
_SHOWN, _PYTHONS = "yyyy-MM-dd HH:mm:ss", "%Y-%m-%d %H:%M:%S"

Change = Callable[[Site, str | None, datetime | None], object]  # None for what stays


class SiteDialog(Dialog):
    def __init__(
        self, parent: QWidget, sites: Sequence[Site], chosen: str | None, on_change: Change
    ) -> None:
        self._sites, self._on_change = sites, on_change
        self.site, self.name, self.starts = QComboBox(), QLineEdit(), QDateTimeEdit()
        self.site.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.site.addItems([f"{it.name}  ({counted(it.pictures, 'picture')})" for it in sites])
        self.name.setPlaceholderText("As its folder")
        self.starts.setTimeZone(QTimeZone.utc())  # a camera's clock knows no summer time
        self.starts.setDisplayFormat(_SHOWN)
        form = QFormLayout()
        form.addRow(Label("Site"), self.site)
        form.addRow(Label("Name"), self.name)
        form.addRow(Label("First picture"), self.starts)
        super().__init__(parent, "Change a site", "Save", Label(HOW, "muted", wrap=True), form)
        self.site.setCurrentIndex(next((at for at, it in enumerate(sites) if it.name == chosen), 0))
        self.site.currentIndexChanged.connect(self._show)
        self.accepted.connect(self._give)
        self._show()

    def _show(self) -> None:
        site = self._sites[self.site.currentIndex()]
        self.name.setText(site.name)
        self.starts.setEnabled(site.first is not None)
        if site.first:
            moment = QDateTime.fromString(f"{site.first.isoformat()}Z", "yyyy-MM-ddTHH:mm:sst")
            self.starts.setDateTime(moment)

    def _give(self) -> None:
        site, name = self._sites[self.site.currentIndex()], self.name.text()
        starts = site.first and datetime.strptime(self.starts.dateTime().toString(_SHOWN), _PYTHONS)
        self._on_change(
            site, None if name == site.name else name, None if starts == site.first else starts
        )
