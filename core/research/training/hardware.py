"""The device that this process trains on, and its place among torchrun's processes."""

import importlib.util
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import distributed

from handful.core.common.processor import may_have_gpu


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

    @property
    def can_compile(self) -> bool:
        """Fused GPU kernels need Triton and a C compiler; training works without them."""
        return (
            self.device.type == "cuda"
            and self.has_bfloat16
            and importlib.util.find_spec("triton") is not None
            and shutil.which("gcc") is not None
        )

    def autocast(self) -> torch.autocast:
        # A CUDA graph must not keep weights that were cast before it was captured.
        return torch.autocast(
            self.device.type, torch.bfloat16, enabled=self.has_bfloat16, cache_enabled=False
        )

    def wait_for_all(self) -> None:
        if self.processes > 1:
            distributed.barrier()


def best_device() -> torch.device:
    if not may_have_gpu():
        return torch.device("cpu")
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    alone = not distributed.is_available() or not distributed.is_torchelastic_launched()
    return torch.device("mps" if alone and torch.backends.mps.is_available() else "cpu")


@contextmanager
def joined() -> Iterator[Hardware]:
    """The best device; under torchrun, as a member of its process group."""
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
