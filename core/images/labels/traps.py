"""The files of camera-trap programs: MegaDetector's results, and a Camtrap DP package."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import PurePath
from typing import Any

from handful.core.common.boxes import Box
from handful.core.common.cells import NO_VALUE, unguarded
from handful.core.errors import HandfulError
from handful.core.images.labels.rows import Row, from_corner
from handful.core.images.labels.text_files import text_of
from handful.core.images.sources import Source, source_at

LEAST_CONFIDENCE = 0.2  # MegaDetector 5's usual threshold, for a file that names none
PACKAGE_TABLES = ("deployments.csv", "media.csv", "observations.csv")
_UNNAMED = {"blank": "empty", "human": "human", "vehicle": "vehicle"}


def megadetector_rows(results: Any, file: str) -> Iterator[Row]:
    """The animals' boxes, the surest first. Its classes are a model's guesses, and no labels."""
    about = (results.get("info") or {}).get("detector_metadata") or {}
    least = float(about.get("typical_detection_threshold", LEAST_CONFIDENCE))
    kinds = results.get("detection_categories") or {}
    others = {key for key, name in kinds.items() if name in ("person", "vehicle")}
    for image in results["images"]:
        if image.get("detections") is not None:  # or else it failed
            row = Row(file, str(image["file"]))
            found = [it for it in image["detections"] if it.get("category") not in others]
            sure = sorted((it for it in found if it["conf"] >= least), key=lambda it: -it["conf"])
            boxes = [from_corner(*map(float, one["bbox"])) for one in sure]
            yield from [replace(row, box=box) for box in boxes] or [row]


def camtrap_rows(package: Any, file: str) -> Iterator[Row]:
    """What people said of each picture, or else of its event."""
    paths = {one["name"]: one.get("path") for one in package["resources"]}
    media, observations = (_records(file, paths[name]) for name in ("media", "observations"))
    of_picture = defaultdict[str, list[tuple[str, Box | None]]](list)
    of_camera = defaultdict[str, list[tuple[str, datetime, datetime]]](list)
    for one in observations:
        label = one.get("scientificName") or _UNNAMED.get(one["observationType"])
        if label and one.get("classificationMethod") != "machine":
            if one.get("mediaID"):
                sides = [one.get(f"bbox{it}") for it in ("X", "Y", "Width", "Height")]
                box = from_corner(*(float(it or 0) for it in sides)) if all(sides) else None
                of_picture[one["mediaID"]].append((label, box))
            else:
                start, end = (datetime.fromisoformat(one[it]) for it in ("eventStart", "eventEnd"))
                of_camera[one["deploymentID"]].append((label, start, end))
    if not (of_picture or of_camera):
        raise HandfulError(f"{file} has no observation that a person made, so nothing to teach.")
    for one in media:
        # Handful fetches nothing, but the file may have been downloaded under its name.
        path = one.get("fileName") or "" if "://" in one["filePath"] else one["filePath"]
        time = datetime.fromisoformat(one["timestamp"])
        events = of_camera.get(one["deploymentID"], ())
        during = [(label, None) for label, start, end in events if start <= time <= end]
        for label, box in of_picture.get(one["mediaID"]) or during:
            yield Row(file, path, label, box)


def package_tables(descriptor: Source) -> set[str]:
    return {str(PurePath(descriptor.path).with_name(name)) for name in PACKAGE_TABLES}


def _records(descriptor: str, path: str) -> list[dict[str, str]]:
    text = text_of(source_at(str(PurePath(descriptor).parent / path)))
    return [
        {key: unguarded(cell) for key, cell in record.items() if not NO_VALUE.fullmatch(cell or "")}
        for record in csv.DictReader(io.StringIO(text, newline=""))
    ]
