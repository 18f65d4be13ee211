"""Five good parts of a set, and a close look at all its test pictures."""

import json
import random
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

from handful.core.project import Project

GOOD, SHOTS = "good", 5


def draw(folder: str, data_set: str, seed: str) -> None:
    Path(folder).mkdir()
    for photo in random.Random(int(seed)).sample(
        sorted(Path(data_set, "train", GOOD).iterdir()), SHOTS
    ):
        shutil.copy(photo, folder)


def inspect(trials: str) -> list[dict[str, Any]]:
    """For each pair of folders, good and test: the seconds once taught, and each file's oddness."""
    return [_inspect(*trial) for trial in json.loads(trials)]


def _inspect(good: str, tests: str) -> dict[str, Any]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        Project.create(Path(scratch, "p.handful"), look="close") as project,
    ):
        project.teach([good], GOOD)
        start = time.perf_counter()
        answers = project.classify([tests], cache=False)
        seconds = time.perf_counter() - start
    return {"seconds": seconds, "oddness": {one.path: -one.familiarity for one in answers}}
