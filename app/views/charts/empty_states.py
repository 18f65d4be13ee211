"""What stands in the place of a chart that has nothing to show."""

from handful.app.widgets.notices import EmptyState


def no_accuracy_yet() -> EmptyState:
    return EmptyState(
        "accuracy",
        "Nothing to measure yet",
        "Accuracy appears once there are two classes, with two or more examples in one of them.",
    )


def nothing_to_compare() -> EmptyState:
    return EmptyState(
        "heatmap", "Nothing to compare yet", "The heatmap appears with a second class."
    )
