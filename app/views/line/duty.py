"""What the operator's screen is doing, kept so that it comes back after a restart."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from handful.app.settings import settings

_KEY = "line"


@dataclass(frozen=True)
class Duty:
    project: str
    folder: str = ""  # that is watched; none for the camera
    camera: int = 0
    hands_free: bool = False
    empty: str = ""  # the camera's view without a part, in hexadecimal


def remember(duty: Duty | None) -> None:
    saved = settings()
    saved.setValue(_KEY, json.dumps(asdict(duty)) if duty else "")
    saved.sync()  # a power cut gives no later chance


def interrupted(project: Path | None = None) -> Duty | None:
    """The one that nobody stopped, if it is of this project or none is given."""
    with suppress(ValueError, TypeError):
        duty = Duty(**json.loads(str(settings().value(_KEY, ""))))
        return duty if project in (None, Path(duty.project)) else None
    return None
