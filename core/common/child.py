"""Running a function in another process.

There it can be stopped at any moment, cannot hold this process's interpreter lock, and takes its
memory with it. `multiprocessing` would run the caller's own script again in the child.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar

import handful
from handful.core.common import standalone
from handful.core.errors import HandfulError
from handful.core.jobs import Job, Progress

Result = TypeVar("Result")

ARGUMENT = "--child"  # to the standalone app, which has no `python -c`
# The child must run this very copy of Handful, which may not be installed.
_START = """
import runpy, sys
runpy.run_path(sys.argv[1])
from handful.core.common.child import serve
serve()
"""
_SETTINGS = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_XET": "1",  # a second downloader, with its own logs and servers
    "HF_HUB_DISABLE_UPDATE_CHECK": "1",
}


def _command() -> list[str]:
    if standalone.is_standalone():
        return [str(standalone.program()), ARGUMENT]
    return [sys.executable, "-P", "-c", _START, handful.__file__]


class Child:
    """A process that runs one call at a time. Functions and arguments must be picklable."""

    def __init__(self, **environment: str) -> None:
        self.progress: Progress | None = None
        self._idle = True
        self._process = subprocess.Popen(
            _command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _SETTINGS | environment,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Return `function(*arguments, job)`, keeping that job's latest step in `progress`."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        self._idle = False
        try:
            pickle.dump((function, arguments), requests, protocol=5)
            requests.flush()
            while isinstance(reply := pickle.load(replies), Progress):
                self.progress = reply
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise HandfulError(
                "A background process stopped, perhaps for lack of memory. "
                "Close other programs and try again."
            ) from error
        self._idle = True
        if isinstance(reply, Exception):
            logging.getLogger(__name__).info("%s", "".join(getattr(reply, "__notes__", ())))
            raise reply
        return reply

    def dismiss(self) -> None:
        """Tell it to end, without waiting."""
        assert self._process.stdin
        if self._idle:  # Python can miss a signal that comes just as it starts to read
            self._process.stdin.close()
        else:
            self._process.terminate()

    def stop(self) -> None:
        self.dismiss()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)  # time to remove its half-written files
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            assert pipe
            with suppress(OSError):
                pipe.close()


def run_in_child(function: Callable[..., Result], *arguments: Any, stage: str, job: Job) -> Result:
    """Return `function(*arguments, job)` from a process of its own, with progress and cancel."""
    job.step(stage)
    child = Child()
    with ThreadPoolExecutor(1) as waiter:
        try:
            answer = waiter.submit(child.call, function, *arguments)
            while not wait([answer], timeout=0.1).done:
                latest = child.progress or Progress(stage, 0, 0)
                job.step(latest.stage, latest.done, latest.total)
            return answer.result()
        finally:
            child.stop()


def serve() -> None:
    """The child's side: answer calls until the parent goes."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what libraries print must not get among the replies
    sys.stdout = sys.stderr  # which can spell any character; torch prints emoji
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))

    def send(reply: object) -> None:
        pickle.dump(reply, replies, protocol=5)
        replies.flush()

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        try:
            function, arguments = pickle.load(sys.stdin.buffer)
            send(function(*arguments, Job(send)))
        except Exception as error:
            failure = error if isinstance(error, HandfulError) else RuntimeError(repr(error))
            failure.add_note(traceback.format_exc())
            send(failure)
