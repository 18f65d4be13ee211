"""The rows of the benchmark. Each yields lines of the table."""

import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.speed.measuring import Run, fresh, handful, median, peer, run
from benchmarks.speed.workspace import Workspace

SMALL, LARGE, FEW, ON_GPU = 1500, 200, 200, 40_000
STOCK = "stock loop"
INTERFACES = {"command": "by_command", "Python": "in_python", "window": "in_window"}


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


def _classify(space: Workspace, folder: Path, *, cached: bool = False, **environment: str) -> Run:
    project = space.project()
    if not cached:
        space.forget_embeddings()
    return handful("classify", project, folder, "--format", "csv", **environment)


def _cold(space: Workspace, function: str, *folders: Path) -> Any:
    """Run a measurement on a copy of the project, with no cached embeddings."""
    project = space.copy_of(space.project())
    space.forget_embeddings()
    return fresh(function, project, *folders)


@row
def small(space: Workspace) -> Lines:
    folder, work = space.small_photos(SMALL), f"Classify {SMALL:,} small JPEGs"
    ours = _classify(space, folder).seconds
    again = median(lambda: _classify(space, folder, cached=True).seconds, 3)
    stock = peer("stock", space.weights(), folder).seconds
    onnx = peer("onnx_float32", space.float32_onnx(), folder).seconds
    yield Line(f"{work}, command", ours, STOCK, stock)
    yield Line(f"{work}, command", ours, "ONNX Runtime float32", onnx)
    yield Line("Second pass, command", again, "first pass", ours)
    python = _cold(space, "in_python.classify", folder)
    yield Line(f"{work}, Python", python["first"])
    yield Line("Second pass, Python", python["second"], "first pass", python["first"])
    yield Line(f"{work}, window", _cold(space, "in_window.classify", folder)["seconds"])


@row
def large(space: Workspace) -> Lines:
    folder, work = space.large_photos(LARGE), f"Classify {LARGE} photos of 12 MP"
    stock = peer("stock", space.weights(), folder).seconds
    yield Line(f"{work}, command", _classify(space, folder).seconds, STOCK, stock)
    yield Line(f"{work}, Python", _cold(space, "in_python.classify", folder)["first"])
    yield Line(f"{work}, window", _cold(space, "in_window.classify", folder)["seconds"])


@row
def backbones(space: Workspace) -> Lines:
    folder, times = space.small_photos(FEW), {}
    for backbone, look in (
        *((name, "whole") for name in ("fast", "quick", "default", "accurate")),
        ("default", "close"),
    ):
        name = f"{backbone}-{look}.handful"
        project = space.made(name, "inputs.ten_products", space.data, backbone, look)
        space.forget_embeddings()
        times[backbone, look] = handful("classify", project, folder, "--format", "csv").seconds
        yield Line(
            f"Classify {FEW} small JPEGs, {backbone}, {look}, command", times[backbone, look]
        )
    stock = peer("stock_pair", space.weights(), folder).seconds
    yield Line("The same, default", times["default", "whole"], "stock loop, both networks", stock)


@row
def default(space: Workspace) -> Lines:
    """Everyday work with the default backbone and names, on the Grocery base."""
    base, photos = (
        space.made("grocery.handful", "inputs.from_base", "grocery"),
        space.large_photos(25),
    )

    def cold(function: str, *folders: Path) -> Any:
        space.forget_embeddings()
        return fresh(function, space.copy_of(base), *folders)

    work, window = "Teach five photos of 12 MP, default", cold("in_window.teach_photos", photos)
    yield Line(f"{work}, window", window["seconds"])
    yield Line("Longest stall in that", max(window["stall"], window["loading"]))
    yield Line(f"{work}, Python", cold("in_python.teach_photos", photos))
    space.forget_embeddings()
    five = space.large_photos(5) / "class 0"
    yield Line(f"{work}, command", handful("teach", space.copy_of(base), five).seconds)
    named = handful("teach", space.copy_of(base), "--name", "dragon fruit").seconds
    yield Line("Teach a name, default, command", named)
    yield Line("One image, default, Python", cold("in_python.one_image", space.small_photos(FEW)))


@row
def fast(space: Workspace) -> Lines:
    if space.adaptshot_python is None:
        raise SystemExit("The row `fast` needs --adaptshot-python.")
    for name, classes in (("grocery", 81), ("steel", 6)):
        task = space.made(f"{name}.json", "inputs.few_shot_task", space.data / name, classes, 1000)
        theirs = peer("adaptshot", task, python=space.adaptshot_python).answer
        space.forget_embeddings()
        ours = fresh("in_python.fast_backbone", task, space.folder / "fast.handful")
        for kind, unit in (("seconds", "s"), ("accuracy", "%")):
            yield Line(
                f"Fast backbone, {name}, Python", ours[kind], "adaptshot", theirs[kind], unit
            )


@row
def head(space: Workspace) -> Lines:
    ours = _cold(space, "in_python.head_update", space.small_photos(SMALL))
    refit = peer("logistic_regression", space.project().with_suffix(".npz")).answer
    yield Line("Head update at 100 classes", ours, "logistic regression", refit)


@row
def teach(space: Workspace) -> Lines:
    folder, work = space.large_photos(LARGE), "Teach five photos of 12 MP"
    stock = peer("stock_warm", space.weights(), folder, 5).answer
    against = f"{STOCK}, embedding only"
    window = _cold(space, "in_window.teach_photos", folder)
    yield Line(f"{work}, window", window["seconds"], against, stock)
    yield Line(f"{work}, Python", _cold(space, "in_python.teach_photos", folder), against, stock)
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
    yield Line("One image, Python", _cold(space, "in_python.one_image", folder), STOCK, stock)
    window = _cold(space, "in_window.one_image", folder, batch)
    yield Line("One image, window", window["idle"], STOCK, stock)
    yield Line("One image during a large batch, window", window["busy"])
    single = space.small_photos(1)
    ours, theirs = _classify(space, single), peer("stock", space.weights(), single)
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


@row
def stalls(space: Workspace) -> Lines:
    window = _cold(space, "in_window.classify", space.small_photos(20_000, distinct=SMALL))
    yield Line("Longest stall: classifying 20,000 images", window["stall"])
    thousand = space.copy_of(space.invented_project(1000, 10))
    yield Line("Longest stall: heatmap of 1,000 classes", fresh("in_window.heatmap", thousand))
    yield Line("Longest stall: importing torch for a GPU", fresh("in_window.torch_import"))
    reviewing = _cold(space, "in_window.review", space.small_photos(100_000, distinct=1000))
    for step, stall in reviewing.items():
        yield Line(f"Longest stall: a review of 100,000 images, {step}", stall)


@row
def memory(space: Workspace) -> Lines:
    for count in (1000, 100_000):
        peak = _classify(space, space.small_photos(count, distinct=1000)).peak_megabytes
        yield Line(f"Peak memory, classifying {count:,} images", peak, unit="MB")


@row
def scaling(space: Workspace) -> Lines:
    five, folder = space.folder / "a new class", space.small_photos(1000)
    shutil.copytree(space.small_photos(5) / "class 0", five, dirs_exist_ok=True)
    _classify(space, folder, cached=True)
    for classes, sessions in ((100, 10), (1000, 10), (200, 200)):
        original = space.invented_project(classes, sessions)
        size = f"{classes:,} classes in {sessions} sessions"
        yield Line(f"{size}: file", original.stat().st_size / 1e6, unit="MB")
        for interface, function in INTERFACES.items():
            times = fresh(f"large_projects.{function}", space.copy_of(original), five, folder)
            for work, taken in times.items():
                unit = "MB" if work == "peak memory" else "s"
                yield Line(f"{size}: {work}, {interface}", taken, unit=unit)


@row
def avx2(space: Workspace) -> Lines:
    library, folder = space.folder / "avx2_only.so", space.small_photos(200)
    run("cc", "-O2", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("avx2_only.c"))
    _classify(space, space.small_photos(1), LD_PRELOAD=str(library))  # prepares its graph
    ours = _classify(space, folder, LD_PRELOAD=str(library)).seconds
    stock = peer("stock", space.weights(), folder, LD_PRELOAD=str(library)).seconds
    yield Line("Classify 200 small JPEGs with AVX2 only, command", ours, STOCK, stock)


@row
def gpu(space: Workspace) -> Lines:
    folder, project = space.small_photos(ON_GPU), space.invented_project(100, 10)
    space.forget_embeddings()
    ours = fresh("in_python.classify", project, folder, HANDFUL_DEVICE="auto")
    stock = peer("stock_gpu", space.weights(), folder).answer
    work = f"Classify {ON_GPU:,} small JPEGs on {ours['device']}, Python"
    yield Line(work, ours["first"], "float32 with a DataLoader", stock)


@row
def accuracy(space: Workspace) -> Lines:
    for name in ("grocery", "cifar100"):
        scores = fresh("accuracy.across_runtimes", space.data / name, HANDFUL_DEVICE="auto")
        plain = scores.pop("float32, float32, float32")
        for runtimes, score in scores.items():
            yield Line(
                f"Accuracy on {name}, base, shots and tests: {runtimes}",
                score,
                "float32",
                plain,
                "%",
            )


@row
def mixed(space: Workspace) -> Lines:
    scores = fresh("accuracy.on_the_bundled_base", space.data / "grocery", space.folder)
    yield Line(
        "Grocery base, default, the rest as on a GPU", scores["GPU"], "int8", scores["int8"], "%"
    )


@row
def export(space: Workspace) -> Lines:
    shares = fresh("accuracy.export_agreement", space.data / "grocery", space.folder)
    for photos, share in shares.items():
        yield Line(f"Export agrees with the app, {photos}", share, unit="%")
