"""What the menu entries do to the open project."""

from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.views.start.backbone_choice import BackboneChoice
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


def export_base(window: QWidget, controller: Controller) -> None:
    name = f"{controller.open_snapshot.path.stem} base{SUFFIX}"
    if path := dialogs.choose_destination(window, "Export as a base model", name):
        controller.submit(
            "Exporting",
            lambda project, job: project.export_base(path, job),
            on_done=lambda _: controller.notify(f"Exported {path}. It holds no pictures or paths."),
        )


def change_backbone(window: QWidget, controller: Controller) -> None:
    snapshot = controller.open_snapshot
    choice = BackboneChoice(controller, current=snapshot.backbone)
    explanation = Label(
        f"This project uses {snapshot.backbone_title}. Handful looks at its stored pictures again "
        "with the one that you choose, and learns every session afresh.",
        "muted",
        wrap=True,
    )
    dialog = dialogs.Dialog(window, "Change backbone", "Change", explanation, choice, width=560)

    def change() -> None:
        name = choice.name()
        controller.stop_long_work()  # its embeddings would be the old backbone's
        controller.submit(
            "Changing the backbone",
            lambda project, job: project.change_backbone(name, job=job),
            on_done=lambda _: controller.notify(
                f"The project now uses {controller.open_snapshot.backbone_title}."
            ),
        )

    def check() -> None:
        dialog.action_button.setEnabled(choice.name() not in ("", snapshot.backbone))

    check()
    choice.changed.connect(check)
    dialog.accepted.connect(change)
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
