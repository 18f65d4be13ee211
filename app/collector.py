"""Python's cycle collector, kept on the window's thread.

Left alone it runs on whichever thread is allocating, and destroys Qt's objects there. That thread
then holds a lock of Qt's and waits for the interpreter's, the window's thread does the reverse,
and the program hangs for good.
"""

import gc
import threading

from PySide6.QtCore import QObject, QTimer

INTERVAL_MILLISECONDS = 50
NEW_OBJECTS = 700  # fewer are not worth a collection
YOUNG_OBJECTS = 20_000  # a collection stops every thread, for about 3 ms at this size


class Collector(QObject):
    """Takes over collection for the rest of the process.

    Old objects, which may be 100,000 answers, are looked at only when `sweep_soon` asks.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._young = 0
        self._sweep_wanted = False
        gc.disable()
        gc.callbacks.append(_spare_all_on_other_threads)
        timer = QTimer(self, interval=INTERVAL_MILLISECONDS)
        timer.timeout.connect(self.collect)
        timer.start()

    def collect(self) -> None:
        new_objects = gc.get_count()[0]
        if self._sweep_wanted or self._young + new_objects >= YOUNG_OBJECTS:
            gc.collect(2 if self._sweep_wanted else 1)
            self._young, self._sweep_wanted = 0, False
        elif new_objects >= NEW_OBJECTS:
            gc.collect(0)
            self._young += new_objects

    def sweep_soon(self) -> None:
        self._sweep_wanted = True


def _spare_all_on_other_threads(phase: str, _: dict[str, int]) -> None:
    """For libraries that call `gc.collect` themselves, as torch may to record a CUDA graph."""
    if threading.current_thread() is not threading.main_thread():
        (gc.freeze if phase == "start" else gc.unfreeze)()
