"""The row for finding objects."""

from benchmarks.objects import SETS
from benchmarks.speed.measuring import fresh, handful
from benchmarks.speed.rows.table import Line, Lines, row
from benchmarks.speed.workspace import Workspace


@row
def objects(space: Workspace) -> Lines:
    for name in SETS:
        space.forget_embeddings()
        taken = fresh("counting.steps", space.data / name)
        yield Line(f"Teaching ten pictures of {name}, once read", taken["teaching"])
        yield Line(f"A correction of {name}", taken["correction"])
        yield Line(f"A picture of {name}", taken["picture"], "a close look", taken["close"])
    large = space.made("mosaics", "counting.mosaics", space.data / "seeds")
    (project := space.folder / "mosaics.handful").unlink(missing_ok=True)
    handful("new", project, "--look", "objects")
    for command, file in (("teach", "boxes.csv"), ("classify", "test.jpg")):
        done = handful(command, project, large / file)
        yield Line(f"`{command}`, 24 megapixels", done.seconds)
        yield Line(f"`{command}`, 24 megapixels: memory", done.peak_megabytes, unit="MB")
