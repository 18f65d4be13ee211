"""The logo as an icon file."""

from pathlib import Path

from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from installer.environment import CHECKOUT

_SIDE = 1024


def write_icon(path: Path) -> Path:
    """In the format that the suffix names, `.ico` or `.icns`, with each of its sizes."""
    image = QImage(_SIDE, _SIDE, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(CHECKOUT / "resources" / "icons" / "logo.svg")).render(painter)
    Image.frombytes("RGBA", (_SIDE, _SIDE), bytes(image.constBits())).save(path)
    return path
