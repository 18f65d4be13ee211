import gc
import threading

import pytest
from PySide6.QtCore import QObject, Qt

from tests.support.window import wait_until


def in_a_cycle(destroyed_on):
    thing = QObject()
    thing.itself = thing
    thing.destroyed.connect(
        lambda: destroyed_on.append(threading.current_thread().name),
        Qt.ConnectionType.DirectConnection,
    )
    return thing


def allocate():
    return [[] for _ in range(50_000)]


@pytest.mark.parametrize("work", [allocate, gc.collect])
def test_another_thread_never_destroys_a_qt_object(collector, work):
    destroyed_on = []
    in_a_cycle(destroyed_on)
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert destroyed_on == []
    collector.sweep_soon()
    wait_until(lambda: destroyed_on)
    assert destroyed_on == ["MainThread"]


def test_cycles_are_collected_without_being_asked():
    destroyed_on = []
    for _ in range(1000):
        in_a_cycle(destroyed_on)
    wait_until(lambda: len(destroyed_on) == 1000)
    assert set(destroyed_on) == {"MainThread"}


def test_old_objects_are_walked_only_in_a_sweep(collector):
    destroyed_on = []
    lasting = in_a_cycle(destroyed_on), allocate()
    collector.collect()
    del lasting
    young = allocate()
    collector.collect()
    del young
    assert destroyed_on == []
    collector.sweep_soon()
    collector.collect()
    assert destroyed_on == ["MainThread"]
