"""What a person would notice on a screen: cut-off text, jargon, and where the focus is."""

import re

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QScrollArea,
    QWidget,
)

from handful.app.widgets.controls import Segments
from handful.app.widgets.text import ElidedLabel

JARGON = re.compile(
    r"meta-train|leave-one-out|\btimm\b|backbone|embedding|prototype|\bint8\b|harmonic", re.I
)


def in_sight(top):
    return [one for one in top.findChildren(QWidget) if one.isVisible() and one.window() is top]


def words_of(widget):
    yield widget.toolTip()
    if isinstance(widget, QLabel | QAbstractButton):
        yield widget.text()
    elif isinstance(widget, QLineEdit):
        yield widget.placeholderText()
    elif isinstance(widget, QComboBox):
        yield from map(widget.itemText, range(widget.count()))
    elif isinstance(widget, QAbstractItemView) and (model := widget.model()) and model.rowCount():
        yield model.index(0, 0).data(Qt.ItemDataRole.ToolTipRole) or ""


def jargon(top):
    return [text for one in in_sight(top) for text in words_of(one) if JARGON.search(text)]


def name_of(widget):
    text = widget.text() if isinstance(widget, QLabel | QAbstractButton) else ""
    return f"{type(widget).__name__} {text or widget.accessibleName()}".strip()


def clipped(top):
    QApplication.processEvents()
    return [name_of(one) for one in in_sight(top) if _cut_off(one)]


def _cut_off(widget):
    if isinstance(widget, QScrollArea):
        return widget.horizontalScrollBar().maximum() > 0
    if not isinstance(widget, QLabel | QAbstractButton | QComboBox | QLineEdit):
        return False
    if not widget.parentWidget().rect().contains(widget.geometry()):
        return True
    if isinstance(widget, QLabel) and widget.wordWrap():
        return widget.heightForWidth(widget.width()) > widget.height()
    worded = isinstance(widget, QLabel | QAbstractButton) and widget.text()
    if not worded or isinstance(widget, ElidedLabel):
        return False
    least = widget.minimumSizeHint()
    return least.width() > widget.width() or least.height() > widget.height()


def unseen_focus(top):
    """Tab all the way round, and name each stop that looks the same with the focus as without."""
    stops, unseen = [], []
    QTest.keyClick(top.focusWidget() or top, Qt.Key.Key_Tab)
    while (stop := top.focusWidget()) not in stops:
        stops.append(stop)
        focused = stop.grab().toImage()
        hidden = stop.visibleRegion().isEmpty()
        QTest.keyClick(stop, Qt.Key.Key_Tab)
        if hidden or stop.grab().toImage() == focused:  # as is a stop that keeps the focus
            unseen.append(name_of(stop))
    return unseen


def each_part(page):
    """Show each of a page's side-by-side parts in turn, and yield its title."""
    choices = [one for one in page.findChildren(Segments) if one.isVisible() and one.isEnabled()]
    for button in choices[0].buttons if choices else [None]:
        if button is not None:
            button.click()
        yield button.text() if button else ""
