"""How accuracy figures are worded, wherever they appear."""

from handful.app.widgets.text import counted, percent
from handful.core.common.snapshots import Accuracy

ESTIMATE_MARK = "≈"

DEFINITIONS = {
    "all": "The share of images, of every class seen so far, whose nearest class is the right one. "
    "No image is scored by a model that learned from it.",
    "base": "Accuracy on the classes of session 0, when the answer may be any class seen so far. "
    "It falls as new classes compete with them.",
    "new": "Accuracy on the classes taught after session 0, when the answer may be any class seen "
    "so far.",
    "harmonic": "2 × base × new / (base + new). It is high only when both are, so it shows "
    "forgetting and failing to learn alike.",
    "estimate": "A class with no images to spare is scored on its own examples: each in turn is "
    "hidden, and then classified from the rest. Such figures are marked ≈, and drawn hollow.",
    "centred": "The mean cosine between prototypes, after subtracting their common centre. "
    "K classes that are as far apart as they can be all have −1/(K−1), so that the spread is 0.",
    "drop": "Accuracy on all classes at the first session, less that at the last, in percentage "
    "points. Some drop is natural: there are more classes to choose from.",
}


def signed(number: float | None, digits: int = 2) -> str:
    return "–" if number is None else f"{number:.{digits}f}".replace("-", "−")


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
        return counted(accuracy.images, "test image")
    if accuracy.left_out == accuracy.images:
        return counted(accuracy.images, "example")
    return counted(accuracy.images, "image")


def accuracy_in_full(accuracy: Accuracy | None) -> str:
    if accuracy is None:
        return "not measured, which takes two classes and two examples"
    return f"{accuracy_in_short(accuracy, 1)} ({interval(accuracy)}), from {evidence(accuracy)}"
