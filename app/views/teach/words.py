"""Getting the download that lets names count. Teaching from pictures goes on meanwhile."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from handful.app import downloads
from handful.app.controller import Controller
from handful.core.backbones.downloads import weights
from handful.core.backbones.downloads.weights import Downloadable
from handful.core.jobs import Job

if TYPE_CHECKING:
    from handful.core.project import Project


def with_words(parent: QWidget, controller: Controller, then: Callable[[], object]) -> None:
    """Ask for the download if it is missing, and call `then` once the project's names count."""
    path = controller.open_snapshot.path

    def use(_: object = None) -> None:
        if controller.snapshot is not None and controller.snapshot.path == path and isValid(parent):
            controller.submit(
                "Reading the names",
                lambda project, job: project.load_words(job),
                saves=True,
                on_done=lambda _: then(),
            )

    def fetch(words: Downloadable, yes: bool) -> None:
        if yes:  # not on the project's thread, where it would hold up all else
            controller.run(f"Getting {words.title}", partial(weights.fetch, words), on_done=use)

    def ask(words: Downloadable | None) -> None:
        if words is None:
            use()
        else:
            downloads.ask(parent, words, partial(fetch, words))

    controller.submit("", _missing_words, on_done=ask)


def _missing_words(project: "Project", job: Job) -> Downloadable | None:
    words = project.backbone_spec.words
    return words if words is not None and weights.needs_download(words) else None
