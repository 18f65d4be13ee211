"""A network's batches on a CUDA or Apple GPU. The caller must have its turn there."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from handful.core.backbones.runtimes.torch_modules import blank, build_module
from handful.core.backbones.spec import NetworkSpec
from handful.core.common.arrays import Floats, Pixels

CUDA_BATCH = 32
APPLE_BATCH = 8


def find_gpu() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    if torch.backends.mps.is_available():
        return torch.device("mps")
    raise RuntimeError("it finds no GPU")


def on_cpu(spec: NetworkSpec, weights: Path, pixels: Pixels) -> Floats:
    """What a GPU should give. The noise of the CPU's 8-bit products would hide a small fault."""
    return build_module(spec, weights, rounded=True)(torch.tensor(pixels)).numpy()


class Batches:
    """Fills every batch to one size, so the same kernels run and an answer never depends on it.

    Out of memory, it halves the batch, down to one picture.
    """

    def __init__(self, spec: NetworkSpec, weights: Path, gpu: torch.device, *, half: bool) -> None:
        self.size = CUDA_BATCH if gpu.type == "cuda" else APPLE_BATCH
        self._spec, self._gpu = spec, gpu
        precision = torch.float16 if half else torch.float32
        self._module = build_module(spec, weights, rounded=True).to(gpu, precision)
        self._step: Callable[[Tensor], Tensor] | None = None

    def embed(self, pixels: Pixels) -> Floats:
        pictures = torch.from_numpy(np.require(pixels, requirements=["C", "W"]))
        while True:
            try:
                return self._run(pictures)
            except RuntimeError as error:
                if self.size == 1 or "out of memory" not in str(error).lower():
                    raise
            self._step, self.size = None, self.size // 2

    @torch.inference_mode()
    def _run(self, pictures: Tensor) -> Floats:
        self._step = self._step or self._make_step()
        results = [self._step(part)[: len(part)].cpu() for part in pictures.split(self.size)]
        return np.concatenate([result.numpy() for result in results], dtype=np.float32)

    def _make_step(self) -> Callable[[Tensor], Tensor]:
        module, slots = self._module, blank(self._spec, self.size).to(self._gpu)
        # Other networks may do things that a CUDA graph cannot record.
        graphed = self._gpu.type == "cuda" and self._spec.kind.transformer
        forward = _recorded(lambda: module(slots)) if graphed else lambda: module(slots)

        def step(pictures: Tensor) -> Tensor:
            slots[: len(pictures)].copy_(pictures)
            return forward()

        return step


def _recorded(forward: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """`forward` as one CUDA graph: launching its kernels from Python takes longer than they run."""
    forward()
    # Freeing a graph can break others of its stream. torch deals its streams out in turn, from a
    # pool for each priority, so training's many graphs never come round to this one's.
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(priority=-1)
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        embeddings = forward()

    def replay() -> Tensor:
        graph.replay()
        return embeddings

    return replay
