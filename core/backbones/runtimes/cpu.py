"""A network on the CPU."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from handful.core.backbones.backbone import Network
from handful.core.backbones.runtimes.onnx_runtime import Session, open_session
from handful.core.backbones.spec import NetworkSpec
from handful.core.common.arrays import Floats, Pixels
from handful.core.common.processor import cores

MOST_THREADS = 4  # for one picture; more cost as much in waiting as they gain


def lone_session(graph: Path) -> Session:
    return open_session(graph, min(cores(), MOST_THREADS))


class CpuNetwork(Network):
    """Runs one picture at a time.

    That keeps a picture's numbers within a core's own cache, which is quicker than any batch,
    and an answer cannot depend on other pictures. Callers fill the cores with a thread each.
    """

    on_gpu = False

    def __init__(self, spec: NetworkSpec, graph: Path) -> None:
        self.spec = spec
        self.device = "CPU (int8)" if spec.kind.transformer else "CPU"
        self.runtime = graph.name.partition(".")[0]
        self._graph = graph
        self._one_core = open_session(graph, 1)
        self._many_cores: Future[Session] | None = None

    def embed(self, pixels: Pixels, *, alone: bool = True) -> Floats:
        session = self._quickest() if alone else self._one_core
        answers = [session.run(["embedding"], {"pixels": one[None]})[0] for one in pixels]
        return np.concatenate(answers)

    def _quickest(self) -> Session:
        """The session for a lone caller, which is opened in the background on first need."""
        if self._many_cores is None:
            opener = ThreadPoolExecutor(1)
            self._many_cores = opener.submit(lone_session, self._graph)
            opener.shutdown(wait=False)
        ready = self._many_cores.done() and self._many_cores.exception() is None
        return self._many_cores.result() if ready else self._one_core
