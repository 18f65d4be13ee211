"""A sentence and a bar for the old classes, and for the new."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from handful.app.icons import paint_icon
from handful.app.theme import theme
from handful.app.views.charts.figures import DEFINITIONS, ESTIMATE_MARK
from handful.app.widgets.layout import column, row
from handful.app.widgets.painting import paint_rounded
from handful.app.widgets.text import Label, percent, tooltip
from handful.core.common.findings import Finding

GRADES = {  # an icon and a tone
    "good": ("done", "good"),
    "fair": ("info", "warning"),
    "poor": ("warning", "danger"),
    "none": ("info", "muted"),
}
ICON, BAR = 18, 8


class FindingBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.finding = Finding("", "none", False)
        self.sentence, self.figure = Label(look="strong", wrap=True), Label(look="strong")
        self.before = Label(look="muted")
        margins = (ICON + 6, 0, 0, BAR + 7)
        self.setLayout(
            row((self.sentence, 1), self.before, self.figure, spacing=5, margins=margins)
        )

    def show_finding(self, finding: Finding) -> None:
        self.finding = finding
        self.sentence.setText(finding.sentence)
        self.before.setText("" if finding.before is None else f"was {percent(finding.before)}, now")
        self.figure.setText(ESTIMATE_MARK * finding.estimated + percent(finding.value))
        about = [DEFINITIONS["finding"], *[DEFINITIONS["estimate"]] * finding.estimated]
        self.setToolTip(tooltip("\n".join(about)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        finding, (icon, tone) = self.finding, GRADES[self.finding.grade]
        middle = QRectF(self.sentence.geometry()).center().y()
        track = QRectF(ICON + 6, self.height() - BAR - 3, self.width() - ICON - 7, BAR)
        with QPainter(self) as painter:
            paint_icon(painter, QRectF(0, middle - ICON / 2, ICON, ICON), icon, tone)
            paint_rounded(painter, track, theme.colour("hover"), BAR / 2)
            if finding.value:
                filled = track.adjusted(0, 0, (finding.value - 1) * track.width(), 0)
                paint_rounded(painter, filled, theme.colour(tone, 0.85), BAR / 2)
            if finding.before is not None:
                x = track.left() + finding.before * track.width()
                painter.setPen(QPen(theme.colour("text"), 2))
                painter.drawLine(QLineF(x, track.top() - 2, x, track.bottom() + 2))


class FindingBars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bars = FindingBar(), FindingBar()
        self.setLayout(column(*self.bars, spacing=8))

    def show_findings(self, findings: Sequence[Finding]) -> None:
        for place, bar in enumerate(self.bars):
            bar.setVisible(place < len(findings))
        for bar, finding in zip(self.bars, findings, strict=False):
            bar.show_finding(finding)
