"""How accuracy figures are worded, wherever they appear."""

from collections.abc import Sequence

from handful.app.widgets.text import counted, percent
from handful.core.common.findings import HELD, LEARNED
from handful.core.common.snapshots import Accuracy, ClassInfo

ESTIMATE_MARK = "≈"

DEFINITIONS = {
    "all": "How often the nearest class is the right one, on pictures that it has not learned "
    "from, averaged over the classes. A scene, such as a burst, counts once.",
    "base": "Accuracy on the classes that the project started with, when the answer may be any "
    "class. It falls as added classes compete with them.",
    "new": "Accuracy on all the classes added since the start, when the answer may be any class.",
    "harmonic": "2 × starting × added / (starting + added). It is high only when both are, so it "
    "shows forgetting and failing to learn alike.",
    "finding": "The old classes are those from before the last teaching, and the mark on their bar "
    f"is where they stood then. They held if they lost {100 * HELD:.0f} point or less. A class "
    f"counts as learned from {LEARNED:.0%}.",
    "estimate": "≈ marks an estimate. With no test pictures, each taught picture in turn is "
    "hidden with its near-copies, and then answered from the rest.",
    "cosine": "The cosine similarity of two classes, as Handful sees them. The nearer to 1, the "
    "more easily they are mixed up. A class with no pictures, in italics, is compared by name.",
    "centred": "The mean cosine between prototypes, after subtracting their common centre. "
    "K classes that are as far apart as they can be all have −1/(K−1), so that the spread is 0.",
    "check": "Of answers picked at random from your own pictures, the share that you found right. "
    "It is of the model as it was then.",
    "drop": "Accuracy on all classes now, less that at the first session, in percentage points. "
    "Some fall is natural: there are more classes to choose from.",
}
MAP = (
    "The mean average precision (mAP), on complete pictures that were each left out of the "
    "teaching. It is 100% when every object gets a fitting box with the right name, before any "
    "wrong box does. It is no share of pictures."
)


def definition(key: str, *, objects: bool) -> str:
    return MAP if objects and key == "all" else DEFINITIONS[key]


def measure(*, objects: bool) -> str:
    return "Objects found (mAP)" if objects else "Accuracy"


def signed(number: float | None, digits: int = 2) -> str:
    return "–" if number is None else f"{number:z.{digits}f}".replace("-", "−")


def likeness(cosine: float, *, by_name: bool = False) -> str:
    return f"Cosine {signed(cosine)}" + ", by name" * by_name


def session_name(number: int) -> str:
    return f"session {number}" if number else "base"


def accuracy_in_short(accuracy: Accuracy | None, digits: int = 0) -> str:
    if accuracy is None:
        return percent(None)
    return (ESTIMATE_MARK if accuracy.estimated else "") + percent(accuracy.value, digits)


def interval(accuracy: Accuracy) -> str:
    return f"{accuracy.low * 100:.0f}–{percent(accuracy.high)}"


def evidence(accuracy: Accuracy) -> str:
    nouns = {0: "test picture", accuracy.images: "example"}
    images = counted(accuracy.images, nouns.get(accuracy.left_out, "picture"))
    if 0 < accuracy.scenes < accuracy.images:
        return f"{images}, {accuracy.scenes:,} distinct"
    return images


def accuracy_in_full(accuracy: Accuracy) -> str:
    return f"{accuracy_in_short(accuracy, 1)} ({interval(accuracy)}), from {evidence(accuracy)}"


def class_accuracy(info: ClassInfo, *, objects: bool) -> str:
    """A sentence: the figure, or why there is none."""
    if info.accuracy is None:
        return info.no_figure or ""
    what = "Found in left-out pictures (average precision)" if objects else "Accuracy"
    return f"{what}: {accuracy_in_full(info.accuracy)}."


def unmeasured(classes: Sequence[ClassInfo]) -> str:
    """A sentence on the classes that the figure for all leaves out, if there are any."""
    left_out = [info for info in classes if info.accuracy is None]
    if not left_out:
        return ""
    which = f"“{left_out[0].name}”" if len(left_out) == 1 else counted(len(left_out), "class")
    why = {0: "no pictures", 1: "one scene only"}
    reasons = {why.get(info.scenes, "") for info in left_out}
    if "" in reasons:
        return f"The figure leaves out {which}."
    return f"The figure leaves out {which}, with {' or '.join(sorted(reasons))}."
