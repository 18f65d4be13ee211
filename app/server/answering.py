"""One thread that uses the project for all requests."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from handful.core.common.answers import Prediction
from handful.core.images.sources import Source
from handful.core.jobs import Job

if TYPE_CHECKING:
    from handful.core.project import Project

LARGEST_BATCH = 16
PICTURE_NAME = "request"


class Answerer:
    """Pictures that arrive while others are being classified go together, to use every core."""

    def __init__(self, project: "Project") -> None:
        self._project = project
        self._job = Job()
        self._waiting: deque[tuple[Source, Future[Prediction]]] = deque()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="answering")

    def ask(self, content: bytes) -> Future[Prediction]:
        answer: Future[Prediction] = Future()
        self._waiting.append((Source(PICTURE_NAME, content), answer))
        self._thread.submit(self._answer_some)
        return answer

    def close(self) -> None:
        self._job.cancel.set()
        self._thread.shutdown()

    def _answer_some(self) -> None:
        taken = [self._waiting.popleft() for _ in range(min(len(self._waiting), LARGEST_BATCH))]
        if batch := [each for each in taken if each[1].set_running_or_notify_cancel()]:
            self._answer(batch)

    def _answer(self, batch: list[tuple[Source, Future[Prediction]]]) -> None:
        sources = [source for source, _ in batch]
        try:
            predictions = self._project.classify(sources, self._job, cache=False)
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            else:  # one client's trouble must not be the others'
                for each in batch:
                    self._answer([each])
        else:
            for (_, answer), prediction in zip(batch, predictions, strict=True):
                answer.set_result(prediction)
