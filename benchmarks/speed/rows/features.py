"""Rows for what someone feels while sorting: the first answers, and each feature's time."""

from benchmarks.speed.measuring import fresh
from benchmarks.speed.rows.table import LARGE, Line, Lines, row
from benchmarks.speed.workspace import Workspace

SIZES = (60, 5000)


@row
def first(space: Workspace) -> Lines:
    """With the default backbone, on the Grocery base."""
    base = space.made("grocery.handful", "inputs.from_base", "grocery")
    for photos, folder, unread in (
        ("100,000 small JPEGs", space.small_photos(100_000, distinct=1000), "*777.jpg"),
        (f"{LARGE} photos of 12 MP", space.large_photos(LARGE), "*100.jpg"),
    ):
        space.forget_embeddings()
        times = fresh("in_window.first_answers", space.copy_of(base), folder, unread)
        stall = times.pop("stall")
        for step, taken in times.items():
            yield Line(f"{photos}: {step}, window", taken)
        yield Line(f"{photos}: longest stall in that", stall)


@row
def features(space: Workspace) -> Lines:
    """With the default backbone and ten breeds of pet."""
    made = {
        count: space.made(f"pets-{count}", "features.pets", space.data, count) for count in SIZES
    }
    space.forget_embeddings()
    for count, folder in made.items():
        fresh("features.fill_cache", folder)
        for interface, function in (("command", "by_command"), ("Python", "in_python")):
            for work, taken in fresh(f"features.{function}", folder).items():
                yield Line(f"{count:,} pictures: {work}, {interface}", taken)
        window = fresh("features.in_window", folder)
        for work, (taken, _) in window.items():
            yield Line(f"{count:,} pictures: {work}, window", taken)
        worst = max(window, key=lambda work: window[work][1])
        yield Line(f"{count:,} pictures: longest stall ({worst})", window[worst][1])
