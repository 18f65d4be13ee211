"""Telling which files were left out, and why."""

from collections.abc import Iterable
from pathlib import PurePath

from handful.app.views.teach.outcome import listed
from handful.app.widgets import dialogs
from handful.app.widgets.notices import Banner
from handful.core.common.results import Skipped


class SkippedFiles(Banner):
    def __init__(self) -> None:
        super().__init__()
        self._files: dict[Skipped, None] = {}

    def add(self, skipped: Iterable[Skipped]) -> None:
        if fresh := dict.fromkeys(skipped):
            self._files |= fresh
            self._tell()

    def withdraw(self, skipped: Iterable[Skipped] | None = None) -> None:
        """Those, or else all."""
        for one in list(self._files) if skipped is None else skipped:
            self._files.pop(one, None)
        self._tell()

    def _tell(self) -> None:
        files = list(self._files)
        tone = "warning" if any(one.failed for one in files) else "accent"
        names = [PurePath(one.path).name for one in files]
        if len(files) > 1:
            text = f"{len(files):,} files were left out: {listed(names)}."
            self.say(text, tone, ("Show why", self._list))
        elif files:
            self.say(f"{names[0]} was left out. {files[0].reason}", tone)
        else:
            self.hide()

    def _list(self) -> None:
        lines = (f"{one.path}\n    {one.reason}" for one in self._files)
        dialogs.show_lines(self, "Files that were left out", lines)
