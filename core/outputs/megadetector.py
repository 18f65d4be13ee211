"""MegaDetector's batch format, which Timelapse reads."""

import json
import os
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from pathlib import Path, PurePath
from typing import Any

from handful.core.common.answers import DIGITS
from handful.core.common.boxes import Box
from handful.core.common.files import written_whole
from handful.core.common.sightings import Sighting
from handful.core.errors import HandfulError
from handful.core.images.labels import matching
from handful.core.images.labels.exports import kind_of, read_export
from handful.core.images.labels.text_files import text_of
from handful.core.images.sources import Source
from handful.core.jobs import Job
from handful.core.review.results import Result, Results, Status

ANIMAL, WHOLE = "1", Box(0, 0, 1, 1)


def sightings_in(file: Source, results: Results) -> dict[int, Sighting]:
    """By id. The first box of each picture is its surest."""
    if kind_of(file) != "MegaDetector":
        text_of(file)  # it may be missing
        raise HandfulError(f"{file.path} is not a file of MegaDetector's results.")
    table, ids = read_export(file), dict(zip(results.paths, results.ids.tolist(), strict=True))
    table = table.located(matching.among(file, table.paths, [*map(Source, results.paths)]))
    boxes = defaultdict[int, list[Box]](list)
    for row, source in table.matches():
        boxes[ids[source.path]] += [row.box] if row.box else []
    if not boxes:
        raise HandfulError(f"{file.path} is about none of the listed pictures. Add them first.")
    return {
        id: Sighting(some[0], 1, len(some)) if some else Sighting(None, 0, 0)
        for id, some in boxes.items()
    }


def on_file(results: Results) -> list[int]:
    """The rows that have been read from a file."""
    rows = results.rows(*set(Status) - {Status.WAITING, Status.MISSING}).tolist()
    if not (rows := [row for row in rows if results.entries[row].root is not None]):
        raise HandfulError("There is nothing to export yet. Sort a folder first.")
    return rows


def shortener(home: Path, results: Results, rows: list[int]) -> Callable[[str], str]:
    """Paths from `home` if all lie within it, or else from the folder that they were added with."""
    try:
        top = os.path.commonpath({results.entries[row].root or "" for row in rows})
    except ValueError as error:
        raise HandfulError("These pictures lie on several drives. Export each apart.") from error
    top = str(home) if PurePath(top).is_relative_to(home) else top
    return lambda path: PurePath(path).relative_to(top).as_posix()


def corner_and_size(box: Box) -> list[float]:
    sides = box.left, box.top, box.right - box.left, box.bottom - box.top
    return [round(side, DIGITS) for side in sides]


def save(path: Path, results: Results, job: Job) -> None:
    rows = on_file(results)
    short = shortener(path.parent, results, rows)
    numbers = {name: str(place) for place, name in enumerate(results.names)}
    head = {
        "info": {
            "format_version": "1.4",
            "detector": "Handful",
            "detection_completion_time": f"{datetime.now():%Y-%m-%d %H:%M:%S}",
        },
        "detection_categories": {ANIMAL: "animal", "2": "person", "3": "vehicle"},
        "classification_categories": {number: name for name, number in numbers.items()},
    }

    def detection(box: Box, chance: float, label: str | None, sure: float) -> dict[str, Any]:
        named = {"classifications": [[numbers[label], round(sure, DIGITS)]]} if label else {}
        where = corner_and_size(box)
        return {"category": ANIMAL, "conf": round(chance, DIGITS), "bbox": where} | named

    def detections(row: int, one: Result) -> list[dict[str, Any]]:
        if one.found is not None:
            return [detection(it.box, it.confidence, it.label, it.confidence) for it in one.objects]
        if not results.events.firsts[row] >= 0:
            return []
        # Evidence of 1, which keeps a frame, becomes one half.
        strength = max(float(results.files.sightings["strength"][row]), 1)
        decided = one.status == "decided"
        chance = 1 if decided else strength / (1 + strength)
        return [
            detection(one.box or WHOLE, chance, one.label, 1 if decided else one.confidence or 0)
        ]

    with written_whole(path) as scratch, scratch.open("w", encoding="ascii") as stream:
        stream.write(f'{json.dumps(head)[:-1]}, "images": [')
        for done, row in enumerate(rows):
            job.step("Writing the detections", done, len(rows))
            one = results.at(row)
            found = {"failure": one.error} if one.error else {"detections": detections(row, one)}
            stream.write(f"{',' * (done > 0)}\n{json.dumps({'file': short(one.path)} | found)}")
        stream.write("]}\n")
