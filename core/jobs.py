"""Progress and cancelling for long work."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from handful.core.errors import Cancelled


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int  # 0 when unknown


@dataclass(frozen=True)
class Job:
    """What a caller hands to long work to watch it and to stop it.

    `on_progress` is called on the thread that started the work. Any thread may set `cancel`.
    """

    on_progress: Callable[[Progress], None] | None = None
    cancel: threading.Event = field(default_factory=threading.Event)

    def step(self, stage: str, done: int = 0, total: int = 0) -> None:
        """Report progress, and raise `Cancelled` if the caller has asked to stop."""
        if self.on_progress is not None:
            self.on_progress(Progress(stage, done, total))
        self.stop_if_cancelled()

    def stop_if_cancelled(self) -> None:
        """Any thread may call this."""
        if self.cancel.is_set():
            raise Cancelled


UNWATCHED = Job()
