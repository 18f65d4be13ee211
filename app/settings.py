"""What the window remembers between runs."""

import zlib
from pathlib import Path

from PySide6.QtCore import QSettings

from handful.core.common.places import settings_dir

RECENT_LIMIT = 8


def settings() -> QSettings:
    return QSettings(str(settings_dir() / "window.ini"), QSettings.Format.IniFormat)


def recent_projects() -> list[Path]:
    """Newest first."""
    return [Path(text) for text in str(settings().value("recent", "")).split("\n") if text]


def remember_project(path: Path) -> None:
    others = [other for other in recent_projects() if other != path]
    settings().setValue("recent", "\n".join(map(str, [path, *others][:RECENT_LIMIT])))


def decline(project: Path, offer: str) -> None:
    settings().setValue(_offer_key(project, offer), True)


def is_declined(project: Path, offer: str) -> bool:
    return settings().contains(_offer_key(project, offer))


def _offer_key(project: Path, offer: str) -> str:
    return f"declined/{offer}-{zlib.crc32(bytes(project)):x}"
