"""QtMultimedia is slow to load and needs system libraries, so it waits until wanted."""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING

from handful.app import libraries
from handful.app.controller import Controller
from handful.app.worker import Task
from handful.core.errors import HandfulError

if TYPE_CHECKING:
    from handful.app.views.camera.feed import Feed


def load_feed(
    controller: Controller, loaded: "Callable[[type[Feed]], object]", fail: Callable[[str], object]
) -> Task:
    return controller.submit(
        "", lambda *_: _feed(), on_done=loaded, on_error=lambda error: fail(str(error))
    )


def _feed() -> "type[Feed]":
    try:
        libraries.load_plugin("multimedia/libffmpegmediaplugin.so")
        return importlib.import_module("handful.app.views.camera.feed").Feed
    except (ImportError, OSError) as error:
        raise HandfulError(f"The camera {libraries.lack(error, libraries.VIDEO)}") from error
