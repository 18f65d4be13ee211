"""What the menu entries do to the open project."""

from PySide6.QtWidgets import QCheckBox, QWidget

from handful.app.controller import Controller
from handful.app.widgets import dialogs
from handful.app.widgets.text import Label
from handful.core.storage.bases import SUFFIX


def choose_for(window: QWidget, controller: Controller, page: str) -> None:
    if paths := dialogs.choose_images(window):
        controller.go_to(page, list(paths))


def export_onnx(window: QWidget, controller: Controller) -> None:
    name = f"{controller.open_snapshot.path.stem}.onnx"
    if path := dialogs.choose_destination(window, "Export an ONNX model", name):
        controller.submit(
            "Exporting",
            lambda project, job: project.export_onnx(path, job=job),
            on_done=lambda _: controller.notify(
                f"Exported {path}, and checked that it answers as this project does."
            ),
        )


def save_copy(window: QWidget, controller: Controller) -> None:
    name = f"{controller.open_snapshot.path.stem} copy{SUFFIX}"
    if path := dialogs.choose_destination(window, "Save a copy", name, may_replace=False):
        controller.submit(
            "Saving a copy",
            lambda project, job: project.save_copy(path),
            saves=True,
            on_done=lambda _: controller.notify(f"Saved {path}. You are still in the original."),
        )


def share_base(window: QWidget, controller: Controller) -> None:
    thumbnails = QCheckBox("Include one small picture of each class")
    explanation = Label(
        "A base model gives this project's answers, and others can teach it further. It holds "
        "the names of your classes, but no file names, and no pictures unless you choose.",
        "muted",
        wrap=True,
    )

    def export() -> None:
        name, pictured = (
            f"{controller.open_snapshot.path.stem} base{SUFFIX}",
            thumbnails.isChecked(),
        )
        holds = "a small picture of each class" if pictured else "no pictures"
        if path := dialogs.choose_destination(window, "Save the base model", name):
            controller.submit(
                "Exporting",
                lambda project, job: project.export_base(path, job, thumbnails=pictured),
                on_done=lambda _: controller.notify(f"Exported {path}. It holds {holds}."),
            )

    dialog = dialogs.Dialog(window, "Share as a base model", "Save…", explanation, thumbnails)
    dialog.accepted.connect(export)
    dialog.open()


def clear_history(window: QWidget, controller: Controller) -> None:
    dialogs.confirm(
        window,
        "Clear the undo history?",
        "Pictures and classes that you removed are erased from the project file for good, "
        "and nothing done so far can be undone. The project's classes stay as they are.",
        "Clear history",
        lambda: controller.submit(
            "Clearing the history",
            lambda project, job: project.clear_history(),
            on_done=lambda _: controller.notify("The history is cleared."),
        ),
        tone="danger",
    )


def about(window: QWidget, controller: Controller) -> None:
    snapshot = controller.snapshot
    paragraphs = [
        "Learns a new image class from a handful of pictures, without forgetting the rest.",
        "Your pictures never leave this computer. The only connection that Handful makes is to "
        "download a network, after asking.",
    ]
    if snapshot is not None and snapshot.credit:
        paragraphs.append(f"This project's base model: {snapshot.credit}")
    dialog = dialogs.Dialog(window, "Handful", "Close", *(Label(p, wrap=True) for p in paragraphs))
    dialog.cancel_button.hide()
    dialog.open()
