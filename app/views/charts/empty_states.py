"""What stands in the place of a chart that has nothing to show."""

from handful.app.widgets.notices import EmptyState


def no_accuracy_yet() -> EmptyState:
    """Its text is for the snapshot's `no_figure`."""
    return EmptyState("accuracy", "No figure yet", "")


def nothing_to_compare() -> EmptyState:
    return EmptyState(
        "heatmap", "Nothing to compare yet", "The heatmap appears with a second class."
    )
