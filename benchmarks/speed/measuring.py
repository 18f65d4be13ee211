"""Timing calls and whole processes. Peak memory needs Linux or macOS."""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[2]
PEERS = Path(__file__).with_name("peers.py")


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_megabytes: float
    output: str

    @property
    def answer(self) -> Any:
        return json.loads(self.output.splitlines()[-1])


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median(measure: Callable[[], float], repeats: int = 5) -> float:
    return statistics.median(measure() for _ in range(repeats))


def peak_megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def run(*command: object, **environment: str) -> Run:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=CHECKOUT,
            env=os.environ | environment,
            stdout=output,
            stderr=messages,
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        taken = time.perf_counter() - start
        output.seek(0)
        messages.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{messages.read().decode()[-3000:]}")
        return Run(taken, peak_megabytes(usage), output.read().decode())


def handful(*arguments: object, **environment: str) -> Run:
    return run(sys.executable, "main.py", *arguments, **environment)


def peer(*arguments: object, python: object = sys.executable, **environment: str) -> Run:
    return run(python, "-P", PEERS, *arguments, **environment)


@dataclass(frozen=True)
class Scaled:
    """A peer's seconds for a whole folder, from its time on a sample."""

    looping: float
    whole: float  # with its start, which is counted once


def sampled_peer(
    network: str, model: Path, folder: Path, count: int, **python_and_environment: Any
) -> Scaled:
    timed = peer("sampled", network, model, folder, count, **python_and_environment)
    looping, untimed = timed.answer
    return Scaled(looping, timed.seconds + untimed)


def fresh(function: str, *arguments: object, **environment: str) -> Any:
    """What "module.function" of this package returns in a new process, given strings.

    That keeps this process small, and one measurement's imports and memory out of the next.
    """
    module, name = function.split(".")
    script = (
        f"import json, sys; from {__package__}.{module} import {name}; "
        f"print(json.dumps({name}(*sys.argv[1:])))"
    )
    return run(sys.executable, "-c", script, *arguments, **environment).answer
