"""Which jobs go to the GPU. Every network is ready on the CPU, which takes all the others."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from handful.core.backbones.backbone import Backbone, Network
from handful.core.backbones.runtimes.preparing import RECIPE
from handful.core.backbones.spec import NetworkSpec
from handful.core.common.arrays import Floats, Pixels
from handful.core.common.gpu.checks import Check
from handful.core.common.gpu.presence import REPAIR, cause_of, give_up_gpu, is_given_up
from handful.core.common.gpu.turns import gpu_turn, is_reserved

if TYPE_CHECKING:
    from handful.core.backbones.runtimes.gpu import Batches

_gpu_thread = ThreadPoolExecutor(1, thread_name_prefix="gpu")  # for every network of the process


def routed(backbone: Backbone, count: int, at_once: int) -> Backbone:
    """The backbone for `count` pictures, of which a network could be given `at_once`."""
    twins = [network.twin for network in backbone.networks if network.twin]
    if is_given_up() or is_reserved() or sum(one.saving(count, at_once) for one in twins) <= 0:
        return backbone
    networks = (_OnGpu(one, one.twin) if one.twin else one for one in backbone.networks)
    return replace(backbone, networks=tuple(networks))


class GpuTwin:
    """A network that has passed its check on the GPU. torch is imported at its first picture."""

    def __init__(
        self, spec: NetworkSpec, weights: Callable[[], Path], check: Check, device: str
    ) -> None:
        self.device = device
        self.runtime = f"{spec.fingerprint}-{RECIPE}-{device}-{16 if check.half else 32}"
        self._spec, self._weights, self._check = spec, weights, check
        self._batches: Batches | None = None
        self._waiting: deque[tuple[Pixels, Future[Floats | None]]] = deque()

    def saving(self, count: int, at_once: int) -> float:
        return self._check.seconds_saved(count, at_once, started=self._batches is not None)

    def embed(self, pixels: Pixels) -> Floats | None:
        """None if the GPU has failed, or is reserved. Threads that wait for it share batches."""
        answer: Future[Floats | None] = Future()
        self._waiting.append((pixels, answer))
        _gpu_thread.submit(self._answer_waiting)
        return answer.result()

    def _answer_waiting(self) -> None:
        taken = [self._waiting.popleft() for _ in range(len(self._waiting))]
        embeddings = None
        try:
            with gpu_turn() as mine:
                if mine and taken and not is_given_up():
                    embeddings = self._tried([pixels for pixels, _ in taken])
        finally:
            for index, (_, answer) in enumerate(taken):
                answer.set_result(embeddings[index] if embeddings else None)

    def _tried(self, groups: list[Pixels]) -> list[Floats] | None:
        try:
            from handful.core.backbones.runtimes.gpu import Batches, find_gpu

            if self._batches is None:
                half = self._check.half
                self._batches = Batches(self._spec, self._weights(), find_gpu(), half=half)
            embeddings = self._batches.embed(np.concatenate(groups))
            if np.isfinite(embeddings).all():
                return np.split(embeddings, np.cumsum([*map(len, groups)])[:-1])
            give_up_gpu(f"it gave no usable answer. {REPAIR}")
        except Exception as error:  # a driver or a broken install fails with any kind of error
            give_up_gpu(cause_of(error))
        self._batches = None
        return None


class _OnGpu(Network):
    """For one job. What the GPU can't do, the CPU does."""

    def __init__(self, cpu: Network, twin: GpuTwin) -> None:
        self.spec, self.device, self.runtime = cpu.spec, twin.device, twin.runtime
        self.on_gpu = True
        self._cpu, self._twin = cpu, twin

    def embed(self, pixels: Pixels, *, alone: bool = True) -> Floats:
        return self.embed_with_runtime(pixels, alone=alone)[0]

    def embed_with_runtime(self, pixels: Pixels, *, alone: bool) -> tuple[Floats, str]:
        embeddings = self._twin.embed(pixels)
        self.on_gpu = embeddings is not None
        if embeddings is None:
            return self._cpu.embed_with_runtime(pixels, alone=alone)
        return embeddings, self.runtime
