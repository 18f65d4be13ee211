"""The projects that Handful makes from its own drawings."""

from pathlib import Path
from typing import TYPE_CHECKING

from handful.app.views.start.new_project import unused_path
from handful.app.views.start.tours import Tour, first_tour, inspection_tour
from handful.core.backbones.catalogue import CATALOGUE, needs_download
from handful.core.backbones.downloads.weights import NeedsDownload
from handful.core.common.places import data_dir
from handful.core.jobs import Job

if TYPE_CHECKING:
    from handful.core.project import Project

FIRST_BACKBONE = "quick"  # so that a newcomer's first minute is not spent on a large download


def _folder() -> Path:
    return data_dir().absolute() / "sample"


def is_sample(project: Path) -> bool:
    return project.is_relative_to(_folder())


def make_sample(job: Job, *, inspection: bool) -> "tuple[Project, Tour]":
    from handful.core.images.inspection_sample import draw_inspection
    from handful.core.images.sample import draw_sample
    from handful.core.project import Project

    if needs_download(spec := CATALOGUE[FIRST_BACKBONE]):
        raise NeedsDownload(spec)  # ask now, rather than after the drawing
    if inspection:
        sample = draw_inspection(_folder() / "inspection", job)
        name, look, tour = "Inspection", "close", inspection_tour(sample)
    else:
        sample = draw_sample(_folder(), job)
        name, look, tour = "Sample", "whole", first_tour(sample)
    path = unused_path(_folder(), name)
    project = Project.create(
        path, folder=sample.base, backbone=spec, look=look, may_download=False, job=job
    )
    return project, tour
