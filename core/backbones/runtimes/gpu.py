"""A network on a CUDA or Apple GPU."""

import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from handful.core.backbones.backbone import Network
from handful.core.backbones.downloads.weights import misfit
from handful.core.backbones.runtimes.preparing import RECIPE
from handful.core.backbones.runtimes.torch_modules import blank, build_module
from handful.core.backbones.spec import NetworkSpec
from handful.core.common.arrays import Floats, Pixels

CUDA_BATCH = 32
APPLE_BATCH = 8


def find_gpu() -> torch.device | None:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps") if torch.backends.mps.is_available() else None


class GpuNetwork(Network):
    """Fills every batch to one size, so the same kernels run and an answer never depends on it.

    Out of memory, it halves the batch. If one picture will not fit, or the GPU fails in another
    way, it carries on with `on_cpu()`.
    """

    on_gpu = True

    def __init__(
        self, spec: NetworkSpec, weights: Path, gpu: torch.device, on_cpu: Callable[[], Network]
    ) -> None:
        cuda = gpu.type == "cuda"
        self.spec = spec
        self.device = torch.cuda.get_device_name(gpu) if cuda else "Apple GPU"
        self.runtime = f"{spec.fingerprint}-{RECIPE}-{self.device}"
        self._gpu = gpu
        self._on_cpu = on_cpu
        self._stand_in: Network | None = None
        self._batch = CUDA_BATCH if cuda else APPLE_BATCH
        # Other networks may overflow float16, or do things that a CUDA graph cannot record.
        self._tuned = cuda and spec.kind.transformer
        self._module = build_module(spec, weights, rounded=True)
        self._step: Callable[[Tensor], Tensor] | None = None
        self._lock = threading.Lock()
        if self.embed(blank(spec, 1).numpy()).shape[1] != spec.width:
            raise misfit(spec)

    def embed(self, pixels: Pixels, *, alone: bool = True) -> Floats:
        pictures = torch.from_numpy(np.require(pixels, requirements=["C", "W"]))
        with self._lock:
            while self._stand_in is None:
                try:
                    return self._run_on_gpu(pictures)
                except RuntimeError as error:
                    short_of_memory = "out of memory" in str(error).lower()
                self._step = None
                if short_of_memory and self._batch > 1:
                    self._batch //= 2
                else:
                    self._give_way()
        return self._stand_in.embed(pixels, alone=alone)

    @torch.inference_mode()
    def _run_on_gpu(self, pictures: Tensor) -> Floats:
        self._step = self._step or self._make_step()
        results = [self._step(part)[: len(part)].cpu() for part in pictures.split(self._batch)]
        return np.concatenate([result.numpy() for result in results], dtype=np.float32)

    def _make_step(self) -> Callable[[Tensor], Tensor]:
        module = self._module.to(self._gpu, torch.float16 if self._tuned else torch.float32)
        slots = blank(self.spec, self._batch).to(self._gpu)
        forward = _recorded(lambda: module(slots)) if self._tuned else lambda: module(slots)

        def step(pictures: Tensor) -> Tensor:
            slots[: len(pictures)].copy_(pictures)
            return forward()

        return step

    def _give_way(self) -> None:
        self._stand_in = cpu = self._on_cpu()
        self.device = f"{cpu.device}, as the GPU could not be used"
        self.runtime, self.on_gpu = cpu.runtime, False
        del self._module


def _recorded(forward: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """`forward` as one CUDA graph: launching its kernels from Python takes longer than they run."""
    forward()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        embeddings = forward()

    def replay() -> Tensor:
        graph.replay()
        return embeddings

    return replay
