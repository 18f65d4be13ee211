"""`from handful import benchmark`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from handful.core.jobs import UNWATCHED, Job
from handful.core.research.benchmark.own_heads import OwnHead
from handful.core.research.benchmark.report import Report
from handful.core.research.benchmark.runner import Benchmark, run_benchmark
from handful.core.research.data.protocol import Protocol


def benchmark(
    data: str | os.PathLike[str],
    heads: Mapping[str, OwnHead] | None = None,
    *,
    methods: str | Sequence[str] = (),
    backbone: str | os.PathLike[str] = "default",
    names: bool = True,
    job: Job = UNWATCHED,
    **protocol: Any,
) -> Report:
    """Take one's own `heads`, by name, and Handful's `methods` through the same sessions.

    `protocol` is the command's options, such as `shots=1`, `base_classes=0` or `validation=True`.
    """
    if protocol.get("lists") is not None:
        protocol["lists"] = Path(protocol["lists"])
    labels = (methods,) if isinstance(methods, str) else tuple(methods)
    asked = Benchmark(Path(data), os.fspath(backbone), labels, (), Protocol(**protocol), names)
    return run_benchmark(asked, job, heads)
