"""Rebuild the Grocery and CIFAR-100 base models: `python -m benchmarks.build_bases DATA`.

A base learns from the training images, and carries some test images to be scored on. Images set
aside from Grocery's training half would flatter it: they are near-copies of the rest.
"""

import random
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import main  # noqa: F401  (registers the `handful` package)
from handful.app.cli.console import terminal_job
from handful.core.images.sources import Source
from handful.core.project import Project
from handful.core.research.data.datasets import read_dataset
from handful.core.storage.bases import bundled_bases

CARRIED_TESTS = 25  # of each class, at most


def _spread(images: tuple[Source, ...]) -> tuple[Source, ...]:
    return tuple(random.Random(0).sample(images, min(len(images), CARRIED_TESTS)))


def build(data: Path, names: list[str]) -> None:
    for base in bundled_bases():
        if base.name not in names:
            continue
        classes = read_dataset(data / base.name).classes[: base.classes]
        with (
            TemporaryDirectory() as scratch,
            Project.create(
                Path(scratch, "base.handful"),
                folder=[replace(one, test=_spread(one.test)) for one in classes],
                backbone=base.backbone,
                credit=base.credit,
                job=terminal_job(),
            ) as project,
        ):
            project.export_base(base.path)
        print(f"{base.path.name}: {base.path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    build(Path(sys.argv[1]), sys.argv[2:] or ["grocery", "cifar100"])
