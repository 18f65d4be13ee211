"""Rows for the short steps that someone waits for: starting, teaching, one picture."""

import sys
from pathlib import Path
from typing import Any

from benchmarks.speed.measuring import fresh, handful, median, peer, run
from benchmarks.speed.rows.table import FEW, LARGE, SMALL, STOCK, Line, Lines, classify, cold, row
from benchmarks.speed.workspace import Workspace


@row
def default(space: Workspace) -> Lines:
    """Everyday work with the default backbone and names, on the Grocery base."""
    base, photos = (
        space.made("grocery.handful", "inputs.from_base", "grocery"),
        space.large_photos(25),
    )

    def anew(function: str, *folders: Path) -> Any:
        space.forget_embeddings()
        return fresh(function, space.copy_of(base), *folders)

    work, window = "Teach five photos of 12 MP, default", anew("in_window.teach_photos", photos)
    yield Line(f"{work}, window", window["seconds"])
    yield Line("Longest stall in that", max(window["stall"], window["loading"]))
    yield Line(f"{work}, Python", anew("in_python.teach_photos", photos))
    space.forget_embeddings()
    five = space.large_photos(5) / "class 0"
    yield Line(f"{work}, command", handful("teach", space.copy_of(base), five).seconds)
    named = handful("teach", space.copy_of(base), "--name", "dragon fruit").seconds
    yield Line("Teach a name, default, command", named)
    yield Line("One image, default, Python", anew("in_python.one_image", space.small_photos(FEW)))


@row
def head(space: Workspace) -> Lines:
    ours = cold(space, "in_python.head_update", space.small_photos(SMALL))
    refit = peer("logistic_regression", space.project().with_suffix(".npz")).answer
    yield Line("Head update at 100 classes", ours, "logistic regression", refit)


@row
def teach(space: Workspace) -> Lines:
    folder, work = space.large_photos(LARGE), "Teach five photos of 12 MP"
    stock = peer("stock_warm", space.weights(), folder, 5).answer
    against = f"{STOCK}, embedding only"
    window = cold(space, "in_window.teach_photos", folder)
    yield Line(f"{work}, window", window["seconds"], against, stock)
    yield Line(f"{work}, Python", cold(space, "in_python.teach_photos", folder), against, stock)
    five, project = space.large_photos(5), space.copy_of(space.project())
    space.forget_embeddings()
    ours = handful("teach", project, five / "class 0").seconds
    yield Line(f"{work}, command", ours, against, peer("stock", space.weights(), five).seconds)
    yield Line("Longest stall: opening, loading the backbone", window["loading"])
    yield Line("Longest stall: teaching and undoing", window["stall"])


@row
def one(space: Workspace) -> Lines:
    folder, batch = space.small_photos(SMALL), space.large_photos(LARGE)
    stock = peer("stock_warm", space.weights(), folder, 1).answer
    yield Line("One image, Python", cold(space, "in_python.one_image", folder), STOCK, stock)
    window = cold(space, "in_window.one_image", folder, batch)
    yield Line("One image, window", window["idle"], STOCK, stock)
    yield Line("One image during a large batch, window", window["busy"])
    single = space.small_photos(1)
    ours, theirs = classify(space, single), peer("stock", space.weights(), single)
    yield Line("One image, command", ours.seconds, STOCK, theirs.seconds)


@row
def start(space: Workspace) -> Lines:
    project = space.project()
    torch = median(lambda: run(sys.executable, "-c", "import torch").seconds)
    painted = "from benchmarks.speed.in_window import first_paint; first_paint()"
    for work, command in {
        "Window on screen": lambda: run(sys.executable, "-c", painted).seconds,
        "--help": lambda: handful("--help").seconds,
        "info": lambda: handful("info", project).seconds,
    }.items():
        yield Line(work, median(command), "import torch", torch)
