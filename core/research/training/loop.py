"""Running phases of training, with progress, checkpoints and resuming."""

import copy
import math
import pickle
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed

from handful.core.common.files import written_whole
from handful.core.errors import Cancelled, HandfulError
from handful.core.jobs import Job
from handful.core.research.training.divergence import remedy
from handful.core.research.training.hardware import Hardware
from handful.core.research.training.phases import Phase
from handful.core.research.training.runs import Epoch, Run
from handful.core.research.training.stepping import Stepper

CHECKPOINT_SECONDS = 30
COMPILE_FROM_IMAGES = 1_000_000  # in a shorter phase, compiling takes longer than it saves


@dataclass(frozen=True)
class Trainer:
    pixels: Tensor  # uint8 [N, side, side, 3], on the device
    labels: Tensor
    hardware: Hardware
    seed: int
    weight_decay: float
    run: Run
    stage: str
    job: Job

    @property
    def checkpoint(self) -> Path:
        return self.run.checkpoint_file(self.stage)

    def train(self, phases: Sequence[Phase]) -> None:
        """Train from the checkpoint on. The phases share one network, and the checkpoint holds it.

        Each epoch is seeded on its own, so a resumed run is the run that would have been.
        """
        saved = self._load()
        history = [Epoch(*epoch) for epoch in saved.get("history", [])]
        for index, phase in enumerate(phases):
            if index < saved.get("phase", 0):
                continue
            resumed = saved if saved.get("phase") == index else {}
            try:
                self._run_phase(index, phase, resumed, history)
            except torch.OutOfMemoryError as error:
                raise HandfulError(
                    f"{phase.title} does not fit in the GPU's memory. "
                    "Choose a smaller batch, or fewer ways or queries in an episode."
                ) from error

    def _run_phase(
        self, index: int, phase: Phase, saved: dict[str, Any], history: list[Epoch]
    ) -> None:
        hardware = self.hardware
        images = phase.steps * phase.batches(0).shape[1]
        compiled = images >= COMPILE_FROM_IMAGES and hardware.can_compile
        stepper = Stepper(
            phase.objective,
            self.pixels,
            self.labels,
            self.weight_decay,
            hardware,
            compiled,
            phase.muon,
        )
        if saved:
            stepper.restore(saved["stepper"])
        done = saved.get("done", 0)
        saved_at = time.monotonic()
        unsaved = None
        try:
            while done < phase.steps:
                started = time.monotonic()
                shared, own = self._seeds(phase, done)
                torch.manual_seed(own)
                batches = phase.batches(shared)[: phase.steps - done].to(hardware.device)
                total = torch.zeros((), device=hardware.device)
                for rows in batches:
                    self.job.step(phase.title, done, phase.steps)
                    total += stepper(rows, phase.rate(done / phase.steps))
                    done += 1
                loss = self._mean_over_processes(total) / len(batches)
                if not math.isfinite(loss):
                    raise HandfulError(f"{phase.title} diverged. {remedy(phase.title)}")
                seconds = time.monotonic() - started
                history.append(
                    Epoch(phase.title, done, loss, seconds, hardware.title, phase.chance)
                )
                if hardware.leads:
                    self.run.write_losses(self.stage, history)
                unsaved = {
                    "phase": index,
                    "done": done,
                    "history": [tuple(epoch) for epoch in history],
                    "stepper": copy.deepcopy(stepper.state()),
                }
                if time.monotonic() - saved_at >= CHECKPOINT_SECONDS or done == phase.steps:
                    self._save(unsaved)
                    saved_at, unsaved = time.monotonic(), None
        except (Cancelled, KeyboardInterrupt, SystemExit):
            if unsaved:
                self._save(unsaved)
            raise

    def _seeds(self, phase: Phase, done: int) -> tuple[int, int]:
        """One seed for the batches, which all processes share, and one for this process alone."""
        sequence = np.random.SeedSequence([self.seed, done, *phase.title.encode()])
        seeds = sequence.generate_state(self.hardware.processes + 1).tolist()
        return seeds[0], seeds[self.hardware.rank + 1]

    def _mean_over_processes(self, value: Tensor) -> float:
        if self.hardware.processes > 1:
            distributed.all_reduce(value)
        return value.item() / self.hardware.processes

    def _save(self, state: dict[str, Any]) -> None:
        if self.hardware.leads:
            with written_whole(self.checkpoint) as scratch, scratch.open("wb") as file:
                torch.save(state, file)

    def _load(self) -> dict[str, Any]:
        if not self.checkpoint.exists():
            return {}
        try:
            return torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise HandfulError(
                f"The checkpoint {self.checkpoint} is damaged. Delete it to train from the start."
            ) from error
