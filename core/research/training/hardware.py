"""The device that this process trains on, and its place among torchrun's processes."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import distributed
from torch.nn import functional

from handful.core.backbones.runtimes.gpu import find_gpu
from handful.core.common.gpu.presence import cause_of, give_up_gpu, may_have_gpu, obstacle
from handful.core.common.gpu.turns import gpu_reserved

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    rank: int = 0
    processes: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the one process that writes files."""
        return self.rank == 0

    @property
    def title(self) -> str:
        names = {"cpu": "CPU", "mps": "Apple GPU"}
        name = names.get(self.device.type) or torch.cuda.get_device_name(self.device)
        return name if self.processes == 1 else f"{self.processes} x {name}"

    @property
    def has_bfloat16(self) -> bool:
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()

    @cached_property
    def can_compile(self) -> bool:
        """Found by trying, which takes seconds: Triton has more needs than are worth listing."""
        if self.device.type != "cuda" or not self.has_bfloat16:
            return False
        try:
            torch.compile(lambda x: 2 * x + 1)(torch.ones(8, device=self.device))
        except Exception:  # whatever the missing tool raises
            _log.warning(
                "Training is not compiled, and so is a little slower. That needs Triton, a C "
                "compiler and Python.h, which Debian has in gcc and python3-dev."
            )
            return False
        return True

    def autocast(self) -> torch.autocast:
        # A CUDA graph must not keep weights that were cast before it was captured.
        return torch.autocast(
            self.device.type, torch.bfloat16, enabled=self.has_bfloat16, cache_enabled=False
        )

    def wait_for_all(self) -> None:
        if self.processes > 1:
            distributed.barrier()


def best_device() -> torch.device:
    """The GPU if it is seen to work, and otherwise the CPU. Call it within `gpu_reserved`."""
    if may_have_gpu():
        try:
            return _tried(find_gpu())
        except Exception as error:  # PyTorch lists a card that it has no kernels for as available
            give_up_gpu(cause_of(error))
    elif cause := obstacle():
        _log.warning("%s", cause)
    return torch.device("cpu")


def _tried(gpu: torch.device) -> torch.device:
    if gpu.type == "cuda":
        gpu = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    elif distributed.is_available() and distributed.is_torchelastic_launched():
        return torch.device("cpu")  # Apple's can't be shared among processes
    if not torch.allclose(_small_gradient(gpu), _small_gradient(torch.device("cpu")), rtol=0.01):
        raise RuntimeError("its sums differ from the CPU's")
    return gpu


@torch.enable_grad()
def _small_gradient(device: torch.device) -> torch.Tensor:
    """Through a convolution and a product: each is another library's, with cards of its own."""
    x = torch.linspace(0.1, 1, 4**4, device=device).view(4, 4, 4, 4).clone().requires_grad_()
    rows = functional.conv2d(x, x).flatten(1)
    return torch.autograd.grad((rows @ rows).sum(), x)[0].cpu()


@contextmanager
def joined() -> Iterator[Hardware]:
    """The best device; under torchrun, as a member of its process group."""
    with gpu_reserved():
        device = best_device()
        if device.type == "cuda":
            torch.cuda.set_device(device)
        if int(os.environ.get("WORLD_SIZE", 1)) == 1:
            yield Hardware(device)
            return
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        try:
            yield Hardware(device, distributed.get_rank(), distributed.get_world_size())
        finally:
            distributed.destroy_process_group()
