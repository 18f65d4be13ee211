import itertools
import threading

import pytest

from handful.app.worker import Task, Worker
from handful.core.errors import HandfulError
from tests.support.window import wait_until


@pytest.fixture
def worker(qapp, no_leaked_threads):
    worker = Worker("test")
    yield worker
    worker.stop()


def finish(worker):
    wait_until(lambda: not worker.tasks)


def forever(job):
    while True:
        job.step("Spinning")


def test_tasks_run_in_order_off_the_window_thread_and_report_back_on_it(worker):
    seen = []
    for number in range(5):
        worker.submit(
            Task(
                "",
                lambda job, number=number: (number, threading.current_thread().name),
                on_done=lambda result: seen.append((*result, threading.current_thread().name)),
            )
        )
    finish(worker)
    assert seen == [(number, "test", "MainThread") for number in range(5)]


def test_a_new_task_waits_for_one_batch_of_a_long_one_and_no_more(worker):
    seen, in_batch, go_on = [], threading.Event(), threading.Event()

    def long(job):
        in_batch.set()
        go_on.wait()
        yield from ("batch 1", "batch 2", "batch 3")

    worker.submit(Task("", long, on_item=seen.append))
    in_batch.wait()
    worker.submit(Task("", lambda job: "dropped image", on_done=seen.append))
    go_on.set()
    finish(worker)
    assert seen == ["batch 1", "dropped image", "batch 2", "batch 3"]


@pytest.mark.parametrize("work", [forever, lambda job: (n for n in itertools.count())])
def test_a_cancelled_task_ends_without_a_result_or_an_error(worker, work):
    seen = []
    task = Task("", work, on_done=seen.append, on_error=seen.append)
    task.on_progress = task.on_item = lambda _: task.cancel()
    task.on_end = lambda: seen.append("end")
    worker.submit(task)
    finish(worker)
    assert seen == ["end"]


def test_an_abandoned_task_calls_nothing_back_even_if_it_had_finished(worker):
    seen, finished = [], threading.Event()
    task = worker.submit(
        Task("", lambda job: 1, on_done=seen.append, on_end=lambda: seen.append(2))
    )
    worker.submit(Task("", lambda job: finished.set()))
    finished.wait()
    task.abandon()
    finish(worker)
    assert seen == []


def test_errors_arrive_as_sentences_and_the_worker_goes_on(worker):
    def refuse(job):
        raise HandfulError("Type a name.")

    errors = []
    for work in (lambda job: 1 / 0, refuse):
        worker.submit(Task("", work, on_error=errors.append))
    finish(worker)
    assert "ZeroDivisionError" in str(errors[0])
    assert "log" in str(errors[0])
    assert str(errors[1]) == "Type a name."


def test_stopping_lets_a_paused_task_tidy_up_before_the_last_call(worker):
    order = []

    def long(job):
        try:
            yield from itertools.count()
        finally:
            order.append("tidied")

    batches = []
    worker.submit(Task("", long, on_item=batches.append))
    wait_until(lambda: batches)
    worker.stop(lambda: order.append("closed"))
    assert order == ["tidied", "closed"]


def test_stopping_still_saves_the_decisions_that_wait(worker):
    order = []
    worker.submit(Task("", forever))
    worker.submit(Task("", lambda job: order.append("looked")))
    worker.submit(Task("", lambda job: (job.step("Saving"), order.append("saved")), saves=True))
    worker.stop(lambda: order.append("closed"))
    assert order == ["saved", "closed"]


def test_a_brief_task_finishes_before_a_long_one_goes_on(worker, monkeypatch):
    seen, in_batch, go_on = [], threading.Event(), threading.Event()
    now = [0.0]
    monkeypatch.setattr("handful.app.worker.perf_counter", lambda: now[0])

    def long(job):
        in_batch.set()
        go_on.wait()
        now[0] += 1
        yield from ("batch 1", "batch 2")

    worker.submit(Task("", long, on_item=seen.append))
    in_batch.wait()
    worker.submit(Task("", lambda job: (n for n in (1, None, 2)), on_item=seen.append))
    go_on.set()
    finish(worker)
    assert seen == ["batch 1", 1, 2, "batch 2"]
