"""What checking a network on the GPU has found: kept between runs, and put into words."""

import hashlib
import json
import math
import platform
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from handful.core.common.files import written_whole
from handful.core.common.gpu.presence import obstacle, torch_build, wanted_gpu
from handful.core.common.places import cache_dir
from handful.core.common.processor import cores
from handful.core.errors import HandfulError

KEPT_SECONDS = 30 * 24 * 3600  # another program may have spoilt the timing
SLOWER = "the CPU is quicker"

_this_run: dict[Path, "Check"] = {}


class Checked(Protocol):
    """A network's record."""

    @property
    def title(self) -> str: ...

    @property
    def fingerprint(self) -> str: ...


class Check(NamedTuple):
    fault: str = ""  # why the GPU is not to be used
    half: bool = False  # whether in float16
    batch: int = 1
    start_seconds: float = 0  # to import torch and load the weights
    batch_seconds: float = 0
    cpu_seconds: float = 0  # for a picture, with all cores at work

    def seconds_saved(self, count: int, at_once: int, *, started: bool) -> float:
        """On `count` pictures that come `at_once`. A batch costs the same however empty it is."""
        batches = math.ceil(count / min(self.batch, at_once))
        on_gpu = batches * self.batch_seconds + (0 if started else self.start_seconds)
        return count * self.cpu_seconds - on_gpu


def remembered(network: Checked) -> Check | None:
    file = _file_of(network)
    with suppress(OSError, TypeError, ValueError):
        if time.time() - file.stat().st_mtime < KEPT_SECONDS:
            return Check(**json.loads(file.read_bytes()))
    return _this_run.get(file)


def remember(network: Checked, check: Check, *, lasting: bool) -> None:
    _this_run[file := _file_of(network)] = check
    if lasting:
        with suppress(OSError, HandfulError):  # then it is checked again next time
            file.parent.mkdir(parents=True, exist_ok=True)
            with written_whole(file, durable=False) as scratch:
                scratch.write_text(json.dumps(check._asdict()))


def why_gpu_is_idle(networks: Iterable[Checked]) -> str:
    """Empty if there is no GPU, it was turned off, or nothing is known to be in its way."""
    if (gpu := wanted_gpu()) is None or obstacle():
        return obstacle()
    titles = defaultdict(list)
    for network in networks:
        if (check := remembered(network)) and check.fault:
            titles[check.fault].append(network.title)
    return " ".join(
        f"The {gpu.name} is not used for {' or '.join(some)}: {fault}."
        for fault, some in titles.items()
    )


def when_gpu_is_used(networks: Sequence[Checked]) -> str:
    if (gpu := wanted_gpu()) is None or obstacle():
        return ""
    if not (sound := [one for one in map(remembered, networks) if one and not one.fault]):
        return ""
    gain = sum(one.cpu_seconds - one.batch_seconds / one.batch for one in sound)
    least = math.ceil(sum(one.start_seconds + one.batch_seconds for one in sound) / gain)
    return (
        f"The {gpu.name} is started for jobs of about {least:,} pictures or more. "
        "With fewer, the CPU is done sooner."
    )


def _file_of(network: Checked) -> Path:
    """Another card, driver, PyTorch or system gets a check of its own."""
    machine = wanted_gpu(), torch_build(), platform.release(), cores()
    name = f"{network.fingerprint}-{hashlib.sha256(repr(machine).encode()).hexdigest()[:16]}"
    return cache_dir() / "gpu" / f"{name}.json"
