"""A network on the CPU."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from handful.core.backbones.backbone import Network
from handful.core.backbones.spec import NetworkSpec
from handful.core.common.arrays import Floats, Pixels
from handful.core.common.processor import cores

if TYPE_CHECKING:
    from handful.core.backbones.runtimes.onnx_runtime import Session

MOST_THREADS = 4  # for one picture; more cost as much in waiting as they gain
MOST_STREAMS = 16  # each holds a decoded picture, and past this the interpreter lock is the limit


def lone_session(graph: Path) -> "Session":
    return _session(graph, min(cores(), MOST_THREADS))


def _session(graph: Path, threads: int) -> "Session":
    from handful.core.backbones.runtimes.onnx_runtime import open_session  # slow to import

    return open_session(graph, threads)


class CpuNetwork(Network):
    """Runs one picture at a time.

    That keeps a picture's numbers within a core's own cache, which is quicker than any batch,
    and an answer cannot depend on other pictures. Callers fill the cores with a thread each.
    """

    def __init__(self, spec: NetworkSpec, graph: Path) -> None:
        self.spec = spec
        self.device = "CPU (int8)" if spec.kind.transformer else "CPU"
        self.runtime = graph.name.partition(".")[0]
        self.graph = graph
        self._one_core = _session(graph, 1)
        self._many_cores: Future[Session] | None = None
        self._lone_calls = 0

    def embed(self, pixels: Pixels, *, alone: bool = True) -> Floats:
        return np.concatenate([self.outputs(one, alone=alone)[0] for one in pixels])

    def outputs(self, picture: Pixels, *, alone: bool) -> list[NDArray[Any]]:
        """All that the graph gives for one picture, the embedding first."""
        session = self._quickest() if alone else self._one_core
        return session.run(None, {"pixels": picture[None]})

    def _quickest(self) -> "Session":
        """The session for a lone caller, which is opened in the background at its second picture.

        Opening it costs more than a picture does, and a command may have only one.
        """
        self._lone_calls += 1
        if self._lone_calls == 1 or cores() == 1:
            return self._one_core
        if self._many_cores is None:
            opener = ThreadPoolExecutor(1)
            self._many_cores = opener.submit(lone_session, self.graph)
            opener.shutdown(wait=False)
        ready = self._many_cores.done() and self._many_cores.exception() is None
        return self._many_cores.result() if ready else self._one_core
