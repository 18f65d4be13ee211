"""What a row is, and the steps that several rows take."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.speed.measuring import Run, fresh, handful
from benchmarks.speed.workspace import Workspace

SMALL, LARGE, FEW = 1500, 200, 200
STOCK = "stock loop"


@dataclass(frozen=True)
class Line:
    work: str
    ours: float
    against: str = ""
    theirs: float | None = None
    unit: str = "s"


Lines = Iterator[Line]
ROWS: dict[str, Callable[[Workspace], Lines]] = {}


def row(measure: Callable[[Workspace], Lines]) -> Callable[[Workspace], Lines]:
    ROWS[measure.__name__] = measure
    return measure


def classify(space: Workspace, folder: Path, *, cached: bool = False, **environment: str) -> Run:
    project = space.project()
    if not cached:
        space.forget_embeddings()
    return handful("classify", project, folder, "--format", "csv", **environment)


def cold(space: Workspace, function: str, *folders: Path) -> Any:
    """Run a measurement on a copy of the project, with no cached embeddings."""
    project = space.copy_of(space.project())
    space.forget_embeddings()
    return fresh(function, project, *folders)
