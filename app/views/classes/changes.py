"""Changing classes from the window, and telling what came of it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.widgets.dialogs import main_window
from handful.core.jobs import Job

if TYPE_CHECKING:
    from handful.core.common.results import Loss
    from handful.core.project import Project


def change(
    parent: QWidget,
    controller: Controller,
    title: str,
    work: "Callable[[Project, Job], Sequence[Loss] | None]",
    news: str,
) -> None:
    """Save a change, and offer to undo it or to look at the accuracy that it cost."""
    window = main_window(parent)  # a dialog may be gone by then

    def tell(losses: "Sequence[Loss] | None") -> None:
        if not losses:
            controller.notify_undoable(news)
            return
        from handful.app.views.teach.losses import show_losses, what_was_lost

        offer = "Show", lambda: show_losses(window, controller, losses)
        controller.notify(f"{news} {what_was_lost(losses)}", "warning", offer)

    controller.submit(title, work, saves=True, on_done=tell)
