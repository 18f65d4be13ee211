"""The manual, read from the pages that ship with the program."""

from itertools import product
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QFontDatabase,
    QImage,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from handful.app.theme import theme
from handful.app.widgets.controls import Field
from handful.app.widgets.layout import column, holding, row
from handful.resources import ROOT

FOLDER = ROOT.parent / "docs"
JOBS = ("recognise", "inspect", "survey", "count", "benchmark")
EVERYDAY = ("app", "teaching", "review", "classes", "inspection", "survey", "objects", "outputs")
FIRST = (*(f"how-to-{job}" for job in JOBS), *EVERYDAY)
PICTURE_WIDTH = 620


def chapters() -> list[Path]:
    """Those for everyday work come first."""
    places = {name: place for place, name in enumerate(FIRST)}
    return sorted(FOLDER.glob("*.md"), key=lambda path: (places.get(path.stem, len(FIRST)), path))


class Reader(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setSearchPaths([str(FOLDER)])
        self.setAccessibleName("Manual")

    def show_text(self, markdown: str) -> None:
        self.setMarkdown(markdown)
        self.document().setDocumentMargin(24)
        for frame in self.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _rule(frame)
        for block in self._blocks():
            _set(block)
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def show_heading(self, fragment: str) -> None:
        for block in self._blocks():
            if block.blockFormat().headingLevel() and _letters(block.text()) == _letters(fragment):
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(int(top))
                return

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        found = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource.value or not found:
            return found
        image, ratio = QImage.fromData(found), self.devicePixelRatioF()
        width = min(image.width(), round(PICTURE_WIDTH * ratio))
        image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(ratio)
        return image

    def _blocks(self) -> list[QTextBlock]:
        document = self.document()
        return [document.findBlockByNumber(number) for number in range(document.blockCount())]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _rule(table: QTextTable) -> None:
    look = table.format()
    look.setBorderCollapse(True)
    look.setBorder(0)
    look.setTopMargin(8)
    look.setBottomMargin(8)
    table.setFormat(look)
    for place in product(range(table.rows()), range(table.columns())):
        cell = table.cellAt(*place)
        ruled = cell.format().toTableCellFormat()
        ruled.setPadding(6)
        ruled.setBottomBorder(1)
        ruled.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        ruled.setBottomBorderBrush(theme.colour("border"))
        cell.setFormat(ruled)


def _set(block: QTextBlock) -> None:
    """Qt sets Markdown cramped, with links in a blue that a dark page swallows."""
    if (look := block.blockFormat()).headingLevel():
        look.setTopMargin(18)
        look.setBottomMargin(8)
        QTextCursor(block).setBlockFormat(look)
    for span in block.textFormats():
        if span.format.isAnchor():
            span.format.setForeground(theme.colour("accent"))
        elif span.format.fontFixedPitch():
            fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
            span.format.setFontFamilies([fixed.family()])
        else:
            continue
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + span.start)
        cursor.setPosition(cursor.position() + span.length, QTextCursor.MoveMode.KeepAnchor)
        cursor.setCharFormat(span.format)


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual – Handful")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._texts = {path.name: path.read_text(encoding="utf-8") for path in chapters()}
        self.search, self.contents, self.reader = Field("Search"), QListWidget(), Reader()
        self.contents.setAccessibleName("Contents")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side = holding(column(self.search, self.contents, margins=12))
        side.setFixedWidth(250)
        self.setLayout(row(side, (self.reader, 1), spacing=0))
        self.resize(980, min(parent.height(), 760))
        self.contents.currentRowChanged.connect(self._show_chapter)
        theme.changed.connect(self._show_chapter)
        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(self._find_next)
        self.reader.anchorClicked.connect(self.follow)
        self.contents.addItems([t.partition("\n")[0].lstrip("# ") for t in self._texts.values()])
        self.contents.setCurrentRow(0)

    def follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
        elif link.path() in self._texts:
            self.search.clear()
            self.contents.setCurrentRow(list(self._texts).index(link.path()))
        self.reader.show_heading(link.fragment())

    def _show_chapter(self) -> None:
        self.reader.show_text(list(self._texts.values())[self.contents.currentRow()])
        self._find_next()

    def _narrow(self, words: str) -> None:
        holds = [words.casefold() in text.casefold() for text in self._texts.values()]
        for place, found in enumerate(holds):
            self.contents.setRowHidden(place, not found)
        if any(holds) and not holds[self.contents.currentRow()]:
            self.contents.setCurrentRow(holds.index(True))
        else:
            self.reader.moveCursor(QTextCursor.MoveOperation.Start)
            self._find_next()

    def _find_next(self) -> None:
        if (words := self.search.text()) and not self.reader.find(words):
            self.reader.moveCursor(QTextCursor.MoveOperation.Start)
            self.reader.find(words)
