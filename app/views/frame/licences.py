"""The list of licences, each with its text."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QPlainTextEdit, QWidget

from handful.app import licences
from handful.app.widgets.layout import column, holding, row
from handful.app.widgets.text import Label


class Licences(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Licences – Handful")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        notices = licences.notices()
        self.contents, self.reader = QListWidget(), QPlainTextEdit(readOnly=True)
        self.contents.setAccessibleName("Weights, bases and libraries")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.reader.setAccessibleName("Licence")
        parts: list[QWidget] = [self.contents]
        if not licences.CARRIED.exists():
            parts.append(Label(licences.INSTALLED_APART, "muted", wrap=True))
        side = holding(column(*parts))
        side.setFixedWidth(270)
        self.setLayout(row(side, (self.reader, 1), spacing=12, margins=12))
        self.resize(980, min(parent.height(), 760))
        self.contents.currentRowChanged.connect(
            lambda place: self.reader.setPlainText(str(notices[place]))
        )
        self.contents.addItems([f"{notice.kind}: {notice.name}" for notice in notices])
        self.contents.setCurrentRow(0)
