"""Rebuild the bundled base models: `python -m benchmarks.build_bases DATA [NAME...]`.

A base learns from the training images, and carries some test images to be scored on. Images set
aside from Grocery's training half would flatter it: they are near-copies of the rest.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import main  # noqa: F401  (registers the `handful` package)
from benchmarks.accuracy.bench import capped
from handful.app.cli.console import terminal_job
from handful.core.actions.naming import VOCABULARY
from handful.core.project import Project
from handful.core.research.data.datasets import read_dataset
from handful.core.research.data.protocol import some
from handful.core.storage.bases import BundledBase, bundled_bases
from handful.resources import ROOT

CARRIED_TESTS = 15  # of each class, at most


def build(base: BundledBase, data: Path) -> None:
    job, classes = terminal_job(), None
    if base.name != VOCABULARY:
        dataset = capped(read_dataset(data / base.name), base.name)
        classes = [
            replace(one, test=some(one.test, CARRIED_TESTS, 1, at))
            for at, one in enumerate(dataset.classes[: base.classes])
        ]
    with (
        TemporaryDirectory() as scratch,
        Project.create(
            Path(scratch, "base.handful"),
            folder=classes,
            backbone=base.backbone,
            credit=base.credit,
            job=job,
        ) as project,
    ):
        if classes is None:
            project.teach_names((ROOT / "vocabulary.txt").read_text("utf-8").splitlines(), job)
        project.export_base(base.path)
    print(f"{base.path.name}: {base.path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    bases = {base.name: base for base in bundled_bases()}
    for name in sys.argv[2:] or [VOCABULARY, "grocery", "cifar100"]:
        build(bases[name], Path(sys.argv[1]))
