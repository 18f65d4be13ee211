"""One step of SGD on images that already lie on the device."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from handful.core.research.training.hardware import Hardware
from handful.core.research.training.muon import Muon

MOMENTUM = 0.9
STEPS_BEFORE_CAPTURE = 3  # in which cuDNN picks its kernels and the momentum is allocated


class Stepper:
    """Trains `objective(pixels, labels)` on the given rows, in mixed precision.

    These networks are so small that launching kernels can take longer than running them, so on
    one GPU the whole step is captured once as a CUDA graph and then replayed. Every call must
    therefore give the same number of rows.
    """

    def __init__(
        self,
        objective: nn.Module,
        pixels: Tensor,
        labels: Tensor,
        weight_decay: float,
        hardware: Hardware,
        compiled: bool = False,
        muon: bool = False,
    ) -> None:
        self._pixels, self._labels, self._hardware = pixels, labels, hardware
        self._objective = objective.train().to(hardware.device)
        objective.to(memory_format=torch.channels_last)
        on_cuda = hardware.device.type == "cuda"
        self._loss: Callable[[Tensor, Tensor], Tensor] = objective
        if hardware.processes > 1:
            self._loss = DistributedDataParallel(objective)
        if compiled:
            self._loss = torch.compile(self._loss, dynamic=False)
        self._rate = torch.zeros((), device=hardware.device if on_cuda else "cpu")
        self._muon = Muon([it for it in objective.parameters() if muon and it.ndim == 4])
        rest = [it for it in objective.parameters() if not (muon and it.ndim == 4)]
        self._optimiser = torch.optim.SGD(
            rest, self._rate, MOMENTUM, weight_decay=weight_decay, fused=on_cuda
        )
        self._stream = torch.cuda.Stream() if on_cuda and hardware.processes == 1 else None
        self._replay: Callable[[Tensor], Tensor] | None = None
        self._steps = 0

    def __call__(self, rows: Tensor, rate: float) -> Tensor:
        """Take a step and return its loss, which the next call may overwrite."""
        self._rate.fill_(rate)
        self._steps += 1
        if self._stream is None:
            return self._step(rows)
        if self._steps <= STEPS_BEFORE_CAPTURE:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                loss = self._step(rows)
            torch.cuda.current_stream().wait_stream(self._stream)
            return loss
        self._replay = self._replay or self._captured(torch.empty_like(rows))
        return self._replay(rows)

    def state(self) -> dict[str, Any]:
        return {
            "objective": self._objective.state_dict(),
            "momentum": self._optimiser.state_dict()["state"],
            "muon": self._muon.momenta,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._objective.load_state_dict(state["objective"])
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": state["momentum"]})
        self._optimiser.param_groups[0]["lr"] = self._rate  # loading replaced it with a copy
        self._muon.restore(state.get("muon", []))

    def _step(self, rows: Tensor) -> Tensor:
        self._objective.zero_grad()
        with torch.backends.cudnn.flags(enabled=True, benchmark=True):
            with self._hardware.autocast():
                loss = self._loss(self._pixels[rows], self._labels[rows])
            loss.backward()
        self._optimiser.step()
        self._muon.step(self._rate, self._hardware.has_bfloat16)
        return loss.detach()

    def _captured(self, slot: Tensor) -> Callable[[Tensor], Tensor]:
        graph = torch.cuda.CUDAGraph()
        # Another thread of the window may free a closed project's memory meanwhile.
        with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
            loss = self._step(slot)

        def replay(rows: Tensor) -> Tensor:
            slot.copy_(rows)
            graph.replay()
            return loss

        return replay
