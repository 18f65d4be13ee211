"""What a session did, in words."""

from collections.abc import Sequence
from pathlib import PurePath

from handful.app.widgets.text import counted, percent
from handful.core.common.results import Loss, Skipped, TeachReport

NAMED = 3


def _listed(items: Sequence[str], separator: str = ", ") -> str:
    if len(items) > NAMED:
        return f"{separator.join(items[:NAMED])} and {len(items) - NAMED:,} more"
    return " and ".join(filter(None, [separator.join(items[:-1]), items[-1]]))


def _quoted(names: Sequence[str]) -> str:
    return _listed([f"“{name}”" for name in names])


def what_was_learned(report: TeachReport) -> str:
    deeds = [f"learned {_quoted(report.created)}"] if report.created else []
    deeds += [f"added to {_quoted(report.extended)}"] if report.extended else []
    if not deeds:
        return "Nothing changed: the project already has those pictures."
    done = " and ".join(deeds)
    return f"Session {report.session} {done}, from {counted(report.examples, 'example')}."


def loss_in_words(loss: Loss) -> str:
    return f"“{loss.name}” {percent(loss.before)} → {percent(loss.after)}"


def what_was_lost(losses: Sequence[Loss]) -> str:
    return f"Older classes that lost accuracy: {_listed([loss_in_words(one) for one in losses])}."


def what_was_skipped(skipped: Sequence[Skipped]) -> str:
    if len(skipped) == 1:
        return f"{PurePath(skipped[0].path).name} was left out. {skipped[0].reason}"
    names = _listed([PurePath(one.path).name for one in skipped])
    return f"{len(skipped):,} files were left out: {names}."
