"""The one theme, in light and dark. It follows the system unless the user chooses."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from handful.app.settings import settings
from handful.resources import ROOT

MODES = ("system", "light", "dark")


@dataclass(frozen=True)
class Colours:
    """Each field is a tone: widgets and icons name a tone, never a colour."""

    window: str
    surface: str
    hover: str
    border: str
    text: str
    muted: str
    faint: str  # what is disabled
    accent: str  # also stands for teaching
    accent_soft: str
    on_accent: str
    classify: str
    classify_soft: str
    good: str
    good_soft: str
    warning: str
    warning_soft: str
    danger: str
    danger_soft: str
    series: tuple[str, ...]  # for the lines of a chart


LIGHT = Colours(
    window="#f4f5f9",
    surface="#ffffff",
    hover="#eceef4",
    border="#dcdfe8",
    text="#181b26",
    muted="#626a7f",
    faint="#aeb4c4",
    accent="#5646dc",
    accent_soft="#ecebfd",
    on_accent="#ffffff",
    classify="#087f73",
    classify_soft="#e0f4f1",
    good="#17783c",
    good_soft="#e3f5e9",
    warning="#a35606",
    warning_soft="#fdf1dc",
    danger="#c52c3c",
    danger_soft="#fde9eb",
    series=("#5646dc", "#0b9688", "#e07a10", "#d23f87", "#2a7fde", "#6f9a12", "#96603a", "#7c8496"),
)
DARK = Colours(
    window="#111319",
    surface="#1a1d26",
    hover="#262a37",
    border="#303545",
    text="#e9ebf2",
    muted="#98a0b4",
    faint="#565d72",
    accent="#9a92ff",
    accent_soft="#29274a",
    on_accent="#12102b",
    classify="#3fd0bd",
    classify_soft="#153433",
    good="#5fd38a",
    good_soft="#173324",
    warning="#f2b457",
    warning_soft="#392c16",
    danger="#ff8791",
    danger_soft="#3f1f26",
    series=("#9a92ff", "#3fd0bd", "#f5a545", "#f57bb4", "#63aefc", "#abd34f", "#cf9d77", "#98a0b4"),
)


class Theme(QObject):
    changed = Signal()  # painted widgets need only repaint; a chart must recolour itself

    def __init__(self) -> None:
        super().__init__()
        self.colours = LIGHT
        self.mode = "system"

    def colour(self, tone: str, alpha: float = 1.0) -> QColor:
        colour = QColor(getattr(self.colours, tone))
        colour.setAlphaF(alpha)
        return colour

    def install(self) -> None:
        QApplication.setStyle("Fusion")
        font = QApplication.font()
        font.setPointSizeF(max(font.pointSizeF(), 10))
        QApplication.setFont(font)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.set_mode(str(settings().value("theme", "system")))

    def set_mode(self, mode: str) -> None:
        self.mode = mode
        settings().setValue("theme", mode)
        schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
        # Where the platform listens, this also colours the title bar and native dialogs.
        QApplication.styleHints().setColorScheme(schemes.get(mode, Qt.ColorScheme.Unknown))
        self._follow_system()

    def _follow_system(self) -> None:
        system_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = self.mode == "dark" or (self.mode == "system" and system_dark)
        self.colours = DARK if dark else LIGHT
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        sheet = self._style_sheet()
        if sheet != application.styleSheet():
            application.setPalette(self._palette())
            application.setStyleSheet(sheet)
            self.changed.emit()

    def _style_sheet(self) -> str:
        size = QApplication.font().pointSizeF()
        return Template((ROOT / "theme.qss").read_text(encoding="utf-8")).substitute(
            asdict(self.colours),
            icons=(ROOT / "icons").as_posix(),
            **{name: f"{size * scale:.1f}pt" for name, scale in _TEXT_SIZES.items()},
        )

    def _palette(self) -> QPalette:
        role = QPalette.ColorRole
        palette = QPalette(self.colour("surface"), self.colour("window"))
        for tone, roles in {
            "text": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
            "surface": (role.Base, role.Button, role.ToolTipBase),
            "window": (role.AlternateBase,),
            "muted": (role.PlaceholderText,),
            "accent": (role.Highlight, role.Accent, role.Link),
            "on_accent": (role.HighlightedText,),
        }.items():
            for each in roles:
                palette.setColor(each, self.colour(tone))
        for each in (role.WindowText, role.Text, role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, each, self.colour("faint"))
        return palette


_TEXT_SIZES = {"display": 2.5, "title": 1.6, "heading": 1.12, "small": 0.9}


def font(size: str | None = None, *, bold: bool = False) -> QFont:
    """For painted text. `size` is "display", "title", "heading" or "small"."""
    result = QApplication.font()
    if size is not None:
        result.setPointSizeF(result.pointSizeF() * _TEXT_SIZES[size])
    if bold:
        result.setWeight(QFont.Weight.DemiBold)
    return result


theme = Theme()
