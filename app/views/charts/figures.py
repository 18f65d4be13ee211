"""How accuracy figures are worded, wherever they appear."""

from handful.app.widgets.text import counted, percent
from handful.core.common.snapshots import Accuracy

ESTIMATE_MARK = "≈"

DEFINITIONS = {
    "all": "The share of images, of every class seen so far, whose nearest class is the right one. "
    "No image is scored by a prototype that it helped to make.",
    "base": "Accuracy on the classes of session 0, when the answer may be any class seen so far. "
    "It falls as new classes compete with them.",
    "new": "Accuracy on the classes taught after session 0, when the answer may be any class seen "
    "so far.",
    "harmonic": "2 × base × new / (base + new). It is high only when both are, so it shows "
    "forgetting and failing to learn alike.",
    "estimate": "A class with no images to spare is scored leave-one-out: each example in turn is "
    "classified by a prototype made from the others. Such figures are marked ≈, and drawn hollow.",
    "centred": "The mean cosine between prototypes, after subtracting their common centre. "
    "K classes that are as far apart as they can be all have −1/(K−1), so that the spread is 0.",
    "drop": "Accuracy on all classes at the first session, less that at the last, in percentage "
    "points. Some drop is natural: there are more classes to choose from.",
}


def session_name(number: int) -> str:
    return f"session {number}" if number else "base"


def accuracy_in_short(accuracy: Accuracy | None, digits: int = 0) -> str:
    if accuracy is None:
        return percent(None)
    return (ESTIMATE_MARK if accuracy.estimated else "") + percent(accuracy.value, digits)


def interval(accuracy: Accuracy) -> str:
    return f"{accuracy.low * 100:.0f}–{percent(accuracy.high)}"


def evidence(accuracy: Accuracy) -> str:
    if not accuracy.estimated:
        return counted(accuracy.images, "held-out image")
    if accuracy.left_out == accuracy.images:
        return f"{counted(accuracy.images, 'example')}, leave-one-out"
    return f"{counted(accuracy.images, 'image')}, {accuracy.left_out:,} of them leave-one-out"


def accuracy_in_full(accuracy: Accuracy | None) -> str:
    if accuracy is None:
        return "not measured, which takes two classes and two examples"
    return f"{accuracy_in_short(accuracy, 1)} ({interval(accuracy)}), from {evidence(accuracy)}"
