"""Rows for what speed costs in accuracy."""

from benchmarks.speed.measuring import fresh
from benchmarks.speed.rows.table import Line, Lines, row
from benchmarks.speed.workspace import Workspace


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
    usual = scores.pop("int8")
    for runtime, score in scores.items():
        yield Line(f"Grocery base, default, the rest by {runtime}", score, "int8", usual, "%")
    for backbone in ("quick", "default"):
        scores = fresh("accuracy.without_vnni", space.data, backbone)
        usual = scores.pop("VNNI, VNNI")
        for mix, score in scores.items():
            yield Line(f"Field sets, {backbone}, shots and tests: {mix}", score, "VNNI", usual, "%")


@row
def export(space: Workspace) -> Lines:
    shares = fresh("accuracy.export_agreement", space.data / "grocery", space.folder)
    for photos, share in shares.items():
        yield Line(f"Export agrees with the app, {photos}", share, unit="%")
