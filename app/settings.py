"""What the window remembers between runs."""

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
