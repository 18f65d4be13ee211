"""Changing a project's network, or what it looks at."""

from functools import partial

from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.views.start.backbone_choice import BackboneChoice
from handful.app.views.start.choice import Answer, Choice
from handful.app.widgets import dialogs
from handful.app.widgets.layout import STRETCH, Card, Part, row
from handful.app.widgets.text import ElidedLabel, Label, counted, percent
from handful.core.backbones.catalogue import CATALOGUE
from handful.core.common.snapshots import Accuracy

_LOOKS = {
    "whole": Answer("The whole picture", "A product, a pet, a leaf, a landscape.", "look-whole"),
    "close": Answer("Small details", "A defect, a far-off animal. It takes longer.", "look-close"),
    "objects": Answer("Every object", "Seeds, parts, a shelf. Each is counted.", "look-objects"),
}


def change_network(window: QWidget, controller: Controller) -> None:
    snapshot = controller.open_snapshot
    choice = BackboneChoice(controller, current=snapshot.offered_backbone or snapshot.backbone)
    explanation = Label(
        f"This project sees its pictures through {snapshot.backbone_title}. Choose another "
        "network, and Handful shows how accurate each is on them. Nothing changes until you agree.",
        "muted",
        wrap=True,
    )
    dialog = dialogs.Dialog(window, "Change network", "Compare", explanation, choice, width=680)

    def compare() -> None:
        name = choice.name()
        controller.submit(
            "Comparing the networks",
            lambda project, job: project.compare_backbone(name, job),
            on_done=partial(_offer_move, window, controller, name),
            downloads_aside=True,
        )

    def check() -> None:
        dialog.action_button.setEnabled(choice.name() not in ("", snapshot.backbone))

    check()
    choice.changed.connect(check)
    dialog.accepted.connect(compare)
    dialog.open()


def change_look(window: QWidget, controller: Controller) -> None:
    snapshot = controller.open_snapshot
    # Whole pictures that were taught would each become one object.
    looks = {key: it for key, it in _LOOKS.items() if key != "objects" or not snapshot.classes}
    current = "close" if snapshot.offered_look else snapshot.look
    choice = Choice("What should Handful look at?", looks, current)
    explanation = Label(
        "Handful looks at the project's pictures again. You can change back at any time."
        if snapshot.classes
        else "Once you have taught a class, a project can neither start nor stop counting things.",
        "muted",
        wrap=True,
    )
    dialog = dialogs.Dialog(window, "Change the look", "Change", choice, explanation, width=740)

    def change() -> None:
        look = choice.chosen()
        how = {"close": "closely", "objects": "for every object"}.get(look, "at the whole picture")
        _configure(controller, f"The project now looks {how}.", look=look)

    def check() -> None:
        dialog.action_button.setEnabled(choice.chosen() != snapshot.look)

    check()
    choice.changed.connect(check)
    dialog.accepted.connect(change)
    dialog.open()


def _offer_move(
    window: QWidget,
    controller: Controller,
    name: str,
    figures: tuple[Accuracy | None, Accuracy | None],
) -> None:
    present = controller.open_snapshot.backbone_title
    other = CATALOGUE[name].title if name in CATALOGUE else name
    stays = "Classes, examples and decisions stay as they are, and you can change back."
    if any(info.examples and not info.thumbnail for info in controller.open_snapshot.classes):
        stays = (
            "Classes, examples and decisions stay as they are. The base model is replaced by its "
            "build for that network, with other test pictures, so you can't change back. "
            "To keep both, use File ▸ Save a copy first."
        )
    body: list[Part] = [Label(stays, "muted", wrap=True)]
    if any(figures):
        now, then = _figure(f"Now: {present}", figures[0]), _figure(other, figures[1])
        meaning = "The share of this project's pictures that each gets right:"
        if controller.finds_objects:
            meaning = "How well each finds and names the objects of left-out pictures (mAP):"
        body[:0] = Label(meaning, wrap=True), row((now, 1), (then, 1), spacing=12)
    else:
        lack = (
            f"There is nothing to compare {present} and {other} on yet. "
            f"{controller.open_snapshot.no_figure or ''} "
        )
        if not controller.finds_objects:
            lack += "A spot check on the Classify page gives a true figure, before and after."
        body.insert(0, Label(lack, wrap=True))
    dialog = dialogs.Dialog(window, "Change the network?", "Change", *body, width=560)
    dialog.cancel_button.setText("Keep the present one")
    dialog.accepted.connect(
        lambda: _configure(controller, f"The project now uses {other}.", backbone=name)
    )
    dialog.open()


def _figure(title: str, accuracy: Accuracy | None) -> Card:
    detail = "Too few different pictures to tell."
    if accuracy is not None:
        pictures = counted(accuracy.images, "picture")
        detail = f"Likely {percent(accuracy.low)} to {percent(accuracy.high)}\nFrom {pictures}"
    value = Label(percent(accuracy.value if accuracy else None), "display")
    parts = ElidedLabel(title, "strong"), value, Label(detail, "small", wrap=True), STRETCH
    return Card(*parts, spacing=2)


def _configure(
    controller: Controller, news: str, backbone: str | None = None, look: str | None = None
) -> None:
    def done(_: object) -> None:
        note = controller.open_snapshot.look_note if look else None
        controller.notify(f"{news} {note}" if note else news, "warning" if note else "good")

    controller.stop_long_work()  # it would go on seeing pictures the old way
    controller.submit(
        "Looking at the pictures again",
        lambda project, job: project.configure(backbone=backbone, look=look, job=job),
        on_done=done,
    )
