"""What a session did, in words."""

from collections.abc import Sequence

from handful.app.widgets.text import counted
from handful.core.common.results import TeachReport

NAMED = 3


def listed(items: Sequence[str]) -> str:
    if len(items) > NAMED:
        return f"{', '.join(items[:NAMED])} and {len(items) - NAMED:,} more"
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def quoted(names: Sequence[str]) -> str:
    return listed([f"“{name}”" for name in names])


def what_was_learned(report: TeachReport) -> str:
    deeds = [f"learned {quoted(report.created)}"] if report.created else []
    deeds += [f"added to {quoted(report.extended)}"] if report.extended else []
    if not deeds:
        return "Nothing changed: the project has all of that already."
    done = " and ".join(deeds)
    source = f", from {counted(report.examples, 'example')}" if report.examples else ""
    return f"{done[0].upper()}{done[1:]}{source}."
