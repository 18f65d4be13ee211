"""What stands in the place of a chart that has nothing to show."""

from PySide6.QtWidgets import QWidget

from handful.app.widgets.notices import EmptyState
from handful.core.common.snapshots import Snapshot

NO_FIGURE = "No figure yet"


def no_accuracy_yet(*buttons: QWidget) -> EmptyState:
    """Its text is for `why_no_accuracy`."""
    return EmptyState("accuracy", NO_FIGURE, "", *buttons)


def why_no_accuracy(snapshot: Snapshot) -> str:
    if snapshot.inspection and len(snapshot.classes) == 1:
        return snapshot.inspection.outlook
    if snapshot.look == "objects":
        return snapshot.no_figure or "A figure appears once two pictures have every object boxed."
    return snapshot.no_figure or "Accuracy appears with two classes of a few pictures each."


def nothing_to_compare() -> EmptyState:
    return EmptyState(
        "heatmap", "Nothing to compare yet", "The heatmap appears with a second class."
    )
