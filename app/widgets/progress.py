"""A task's progress, as a bar and in words."""

from PySide6.QtWidgets import QProgressBar

from handful.app.worker import Task
from handful.core.backbones.downloads.hub import DOWNLOADING

SETTLE_MILLISECONDS = 120  # work that is over sooner would only make a bar flicker
BAR_STEPS = 1000


def show_progress(bar: QProgressBar, task: Task) -> None:
    done, total = (task.progress.done, task.progress.total) if task.progress else (0, 0)
    bar.setMaximum(BAR_STEPS if total else 0)
    bar.setValue(BAR_STEPS * done // max(total, 1))


def stage_in_words(task: Task) -> str:
    progress = task.progress
    if task.cancelled.is_set():
        return "Cancelling…"
    if progress is None:
        return ""
    if not progress.total:
        return f"{progress.stage}…"
    if progress.stage.startswith(DOWNLOADING):  # the stage names the whole size
        return f"{progress.stage} · {progress.done:,} MB so far"
    return f"{progress.stage} · {progress.done:,} of {progress.total:,}"
