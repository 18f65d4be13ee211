"""The two stages that leave weights in a run's folder: pre-training, then meta-training."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor

from handful.core.backbones.families.resnets import ResNet, build
from handful.core.common.arrays import Ints, Pixels
from handful.core.common.files import written_whole
from handful.core.jobs import Job
from handful.core.learning.base_training import gaussian_start
from handful.core.research.training.hardware import Hardware
from handful.core.research.training.loop import Trainer
from handful.core.research.training.objectives import Episode
from handful.core.research.training.phases import meta_phase, pretraining_phases
from handful.core.research.training.recipes import System
from handful.core.research.training.runs import METATRAINED, PRETRAINED, Run, read_file


def train_stages(
    run: Run, system: System, pixels: Pixels, labels: Ints, hardware: Hardware, job: Job
) -> None:
    """Train whichever stages the run has not finished."""
    recipe = system.recipe
    images, truth = (torch.from_numpy(array).to(hardware.device) for array in (pixels, labels))
    trainer = Trainer(
        images, truth, hardware, recipe.seed, recipe.weight_decay, run, PRETRAINED, job
    )
    torch.manual_seed(recipe.seed)
    network = build(recipe.architecture, recipe.scale)
    if not run.weights_file(PRETRAINED).exists():
        trainer.train(pretraining_phases(recipe, network, labels, hardware))
        _finish(trainer, network)
    if system.meta_trains and not run.weights_file(METATRAINED).exists():
        network.load_state_dict(load(read_file(run.weights_file(PRETRAINED))))
        width = system.method.projection_width or network.width
        start = gaussian_start(network.width, width, np.random.default_rng(recipe.seed))
        objective = Episode(network, torch.from_numpy(start), system.method)
        trainer = replace(trainer, stage=METATRAINED)
        trainer.train([meta_phase(objective, labels, hardware)])
        if hardware.leads:
            _write(run.projection_file, {"projection": objective.projection})
        _finish(trainer, network)


def _finish(trainer: Trainer, network: ResNet) -> None:
    trainer.hardware.wait_for_all()  # so that every process found the stage unfinished
    if trainer.hardware.leads:
        _write(trainer.run.weights_file(trainer.stage), network.state_dict())
        trainer.checkpoint.unlink()
    trainer.hardware.wait_for_all()


def _write(path: Path, tensors: dict[str, Tensor]) -> None:
    with written_whole(path) as scratch:
        scratch.write_bytes(save({k: v.detach().cpu().contiguous() for k, v in tensors.items()}))
