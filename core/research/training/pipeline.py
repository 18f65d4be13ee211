"""`train`: from a folder of images to a base model. Imports torch only when it starts."""

import hashlib
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from handful.core.common.arrays import Ints, Pixels
from handful.core.common.results import Skipped
from handful.core.common.torch_presence import require_torch
from handful.core.errors import HandfulError
from handful.core.images.decoding import decode
from handful.core.images.finding import ClassFolder
from handful.core.images.sources import UnreadableImage
from handful.core.jobs import UNWATCHED, Job
from handful.core.research.data.datasets import DataSet, read_dataset
from handful.core.research.data.inputs import read_pixels
from handful.core.research.data.protocol import base_count, validation_split
from handful.core.research.training.recipes import AFTER_TRAINING, SMALL_SIDE, system_for
from handful.core.research.training.runs import Run
from handful.core.research.training.saved_backbones import from_run

PHOTO_SIDE = 84  # as for miniImageNet


@dataclass(frozen=True)
class Training:
    data: Path
    folder: Path  # of the run; one that is already begun is resumed
    method: str = "feature-transform"
    schedule: str = "paper"
    settings: tuple[str, ...] = ()  # name=value, of the recipe or of the method
    base_classes: int | None = None  # None: a benchmark's usual base, or every class of a folder
    validation: bool = False  # keep the benchmark's validation split out of training
    pretrained: Path | None = None  # a run whose pre-training this one shares
    credit: str = ""


def train(training: Training, job: Job = UNWATCHED) -> tuple[Skipped, ...]:
    """Fill the run's folder, ending with its base model. Returns the images left out."""
    classes, skipped, leads = train_backbone(training, job)
    run = Run(training.folder)
    if leads and not run.base_file.exists():
        write_base(run, classes, training.credit, job)
    return skipped if leads else ()


def train_backbone(
    training: Training, job: Job = UNWATCHED
) -> tuple[tuple[ClassFolder, ...], tuple[Skipped, ...], bool]:
    """The classes trained on, the images left out, and whether this process wrote the files."""
    require_torch("Training from scratch")
    system_for(training.method, training.schedule).with_settings(training.settings)  # fail early
    if training.folder.resolve().is_relative_to(training.data.resolve()):
        raise HandfulError("The run would be saved among the images. Choose a folder elsewhere.")
    dataset = read_dataset(training.data, job)
    classes = _with_held_out(dataset, training.validation)
    classes = classes[: base_count(dataset, training.base_classes) or None]
    system = system_for(training.method, training.schedule, dataset.side or _side_for(dataset))
    system = system.with_settings(training.settings)
    pixels, labels, skipped = _read(classes, system.recipe.side, job)
    record: dict[str, dict[str, Any]] = {
        "recipe": asdict(system.recipe),
        "method": asdict(system.method),
        "data": {
            "validation": training.validation,
            "classes": [images.name for images in classes],
            "images": hashlib.sha256(pixels.data).hexdigest(),
        },
    }
    shared = Run(training.pretrained) if training.pretrained else None
    if shared:
        for part in ("recipe", "data"):
            asked = {name: it for name, it in record[part].items() if name not in AFTER_TRAINING}
            shared.require_same(shared.record()[part], asked, "Pre-train as it did")

    from handful.core.research.training.hardware import joined
    from handful.core.research.training.stages import train_stages

    run = Run(training.folder)
    with joined() as hardware:
        if hardware.leads:
            run.begin(record)
            if shared:
                run.take_pretraining(shared)
        hardware.wait_for_all()
        if not run.record_file.exists():
            raise HandfulError(f"Every machine must see the same {run.folder}. Use a shared disk.")
        train_stages(run, system, pixels, labels, hardware, job)
    return classes, skipped, hardware.leads


def write_base(run: Run, classes: tuple[ClassFolder, ...], credit: str, job: Job) -> None:
    from handful.core.project import Project

    trained = from_run(run)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Project.create(
            Path(scratch, run.base_file.name),
            folder=classes,
            backbone=trained.spec,
            weights=trained.weights,
            projection=trained.projection,
            method=trained.method,
            credit=credit,
            job=job,
        ) as project,
    ):
        project.export_base(run.base_file)


def _with_held_out(dataset: DataSet, validation: bool) -> tuple[ClassFolder, ...]:
    """A class without test images gives up some now: once trained on, none could score it."""
    return tuple(
        split if validation or (split.train and not whole.test) else whole
        for whole, split in zip(dataset.classes, validation_split(dataset).classes, strict=True)
    )


def _side_for(dataset: DataSet) -> int:
    for source in (source for images in dataset.classes for source in images.train):
        try:
            small = max(decode(source.read(), PHOTO_SIDE).size) <= SMALL_SIDE
        except UnreadableImage:
            continue
        return SMALL_SIDE if small else PHOTO_SIDE
    return PHOTO_SIDE


def _read(
    classes: tuple[ClassFolder, ...], side: int, job: Job
) -> tuple[Pixels, Ints, tuple[Skipped, ...]]:
    pixels, unreadable = read_pixels([it for images in classes for it in images.train], side, job)
    labels = np.repeat(np.arange(len(classes)), [len(images.train) for images in classes])
    if unreadable:
        pixels, labels = np.delete(pixels, [*unreadable], 0), np.delete(labels, [*unreadable])
    for empty in np.setdiff1d(np.arange(len(classes)), labels):
        raise HandfulError(f"{classes[empty].name} has no readable training image. Add some.")
    return pixels, labels, tuple(unreadable.values())
