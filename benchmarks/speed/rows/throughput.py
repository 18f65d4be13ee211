"""Rows for many pictures, from files to labels."""

from importlib.util import find_spec
from pathlib import Path

from benchmarks.speed.measuring import fresh, handful, median, peer, run, sampled_peer
from benchmarks.speed.rows.table import FEW, LARGE, SMALL, STOCK, Line, Lines, classify, cold, row
from benchmarks.speed.workspace import Workspace

WITH_AVX2, ON_GPU = 500, 40_000


@row
def small(space: Workspace) -> Lines:
    folder, work = space.small_photos(SMALL), f"Classify {SMALL:,} small JPEGs"
    ours = _command(space, folder)
    again = median(lambda: classify(space, folder, cached=True).seconds, 3)
    stock = peer("stock", space.weights(), folder).seconds
    onnx = sampled_peer("onnx", space.float32_onnx(), folder, FEW).whole
    yield Line(f"{work}, command", ours, STOCK, stock)
    yield Line(f"{work}, command", ours, "ONNX Runtime float32", onnx)
    yield Line("Second pass, command", again, "first pass", ours)
    python = cold(space, "in_python.classify", folder)
    yield Line(f"{work}, Python", python["first"])
    yield Line("Second pass, Python", python["second"], "first pass", python["first"])
    yield Line(f"{work}, window", cold(space, "in_window.classify", folder)["seconds"])


@row
def large(space: Workspace) -> Lines:
    folder, work = space.large_photos(LARGE), f"Classify {LARGE} photos of 12 MP"
    stock = peer("stock", space.weights(), folder).seconds
    yield Line(f"{work}, command", _command(space, folder), STOCK, stock)
    yield Line(f"{work}, Python", cold(space, "in_python.classify", folder)["first"])
    yield Line(f"{work}, window", cold(space, "in_window.classify", folder)["seconds"])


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
def field(space: Workspace) -> Lines:
    return _field(space)


@row
def avx2(space: Workspace) -> Lines:
    hidden = _avx2_only(space)
    for folder, work in (
        (space.small_photos(WITH_AVX2), f"{WITH_AVX2} small JPEGs"),
        (space.large_photos(LARGE), f"{LARGE} photos of 12 MP"),
    ):
        ours = _command(space, folder, **hidden)
        stock = peer("stock", space.weights(), folder, **hidden).seconds
        yield Line(f"Classify {work}, AVX2 only, command", ours, STOCK, stock)
    yield from _field(space, ", AVX2 only", **hidden)


@row
def eight_bit(space: Workspace) -> Lines:
    """`quick` beside 8-bit runtimes as they come. OpenVINO needs `openvino` and `nncf`."""
    folder, float32 = space.small_photos(FEW), space.float32_onnx()
    quantised, calibrated = space.folder / "8-bit.onnx", space.folder / "8-bit.xml"
    peers = {"ONNX Runtime": ("onnx", quantised), "PyTorch": ("torch_8_bit", space.weights())}
    if not quantised.exists():
        peer("write_onnx_8_bit", float32, quantised)
    if find_spec("openvino") and find_spec("nncf"):
        peers["OpenVINO"] = "openvino", calibrated
        if not calibrated.exists():
            peer("write_openvino", float32, calibrated, folder)
    for processor, environment in (("", {}), (", AVX2 only", _avx2_only(space))):
        project = space.copy_of(space.project())
        space.forget_embeddings()
        ours = fresh("in_python.classify", project, folder, **environment)["first"]
        for name, (network, model) in peers.items():
            theirs = sampled_peer(network, model, folder, FEW, **environment).looping
            work = f"Classify {FEW} small JPEGs{processor}, Python"
            yield Line(work, ours, f"{name} in 8 bits", theirs)


def _command(space: Workspace, folder: Path, **environment: str) -> float:
    classify(space, space.small_photos(1), **environment)  # prepares this processor's graph
    return classify(space, folder, **environment).seconds


def _avx2_only(space: Workspace) -> dict[str, str]:
    """The environment in which a process sees neither AVX-512 nor VNNI."""
    library, source = space.folder / "avx2_only.so", Path(__file__).parents[1] / "avx2_only.c"
    run("cc", "-O2", "-shared", "-fPIC", "-o", library, source)
    return {"LD_PRELOAD": str(library)}


def _field(space: Workspace, processor: str = "", **environment: str) -> Lines:
    """`default` on pictures like users' own, each set with its own project."""
    folder = space.made("field", "field.projects_and_photos", space.data)
    space.forget_embeddings()
    sets = fresh("field.classify", folder, **environment)
    count, ours = (sum(one[kind] for one in sets.values()) for kind in ("count", "seconds"))
    stock = sampled_peer("stock_pair", space.weights(), folder, count, **environment).looping
    for name, one in sets.items():
        yield Line(f"A picture of {name}, default{processor}", one["seconds"] / one["count"])
        yield Line(f"Accuracy on those {one['count']}", one["accuracy"], unit="%")
    work = f"Classify {count} field and Grocery photos, default{processor}, Python"
    yield Line(work, ours, f"{STOCK}, both networks", stock)


@row
def gpu(space: Workspace) -> Lines:
    project = space.invented_project(100, 10)
    for folder, photos in (
        (space.small_photos(ON_GPU), f"{ON_GPU:,} small JPEGs"),
        (space.large_photos(LARGE), f"{LARGE} photos of 12 MP"),
    ):
        space.forget_embeddings()
        ours = fresh("in_python.classify", project, folder, HANDFUL_DEVICE="auto")
        stock = peer("stock_gpu", space.weights(), folder).answer
        work = f"Classify {photos} on {ours['device']}, Python"
        yield Line(work, ours["first"], "float32 with a DataLoader", stock)
