"""What the user must hear although no call has failed. The window and the commands show each."""

import logging
from collections.abc import Callable

_log = logging.getLogger("handful.alerts")


def alert(text: str) -> None:
    if text:
        _log.warning("%s", text)


def listen(show: Callable[[str], object]) -> Callable[[], None]:
    """`show` is called on the thread that raises the alert. Returns what ends this."""

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            show(record.getMessage())

    _log.addHandler(listener := Listener())
    return lambda: _log.removeHandler(listener)
