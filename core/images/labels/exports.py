"""What labelling tools export: COCO, Label Studio, labelme, VOC, YOLO and camera traps' own."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any
from xml.etree import ElementTree

from handful.core.common.boxes import Box
from handful.core.errors import HandfulError
from handful.core.images.formats import suffix_of
from handful.core.images.labels import matching, traps, yolo
from handful.core.images.labels.rows import Row, Size, Table, around, from_corner
from handful.core.images.labels.text_files import text_of
from handful.core.images.sources import Source, UnreadableImage
from handful.core.jobs import Job

# What each format's files hold. Most JSON, XML and text among pictures is about something else.
_SIGNS = {
    "COCO": (".json", re.compile(rb'(?=.*?"images")(?=.*?"categories").*?"annotations"', re.S)),
    "MegaDetector": (".json", re.compile(rb'(?=.*?"images").*?"detection_categories"', re.S)),
    "Camtrap DP": (".json", re.compile(rb'(?=.*?"resources").*?camtrap-dp', re.S)),
    "labelme": (".json", re.compile(rb'(?=.*?"shapes").*?"(?:points|imagePath)"', re.S)),
    "Label Studio": (".json", re.compile(rb'\W*\[.*?"(?:from_name|annotation_id)"', re.S)),
    "VOC": (".xml", re.compile(rb".{0,500}?<annotation[\s>]", re.S)),
    "YOLO": (
        ".txt",
        re.compile(rb"\W*\d+(?:\.0+)?(?:[ \t]+-?(?:[01]?[.,]\d|[01]\b|[\d.]+e-)\S*){4}"),
    ),
}
_SPLIT_LIST = re.compile(r"(train|val|valid|validation|test)\.txt", re.IGNORECASE)
_PER_CENT = (100.0, 100.0)


def kind_of(source: Source) -> str | None:
    signs = {kind: sign for kind, (end, sign) in _SIGNS.items() if end == suffix_of(source.path)}
    with suppress(UnreadableImage):
        content = source.read() if signs else b""
        return next((kind for kind, sign in signs.items() if sign.match(content)), None)
    return None


def exports_among(notes: Sequence[Source], pictures: Sequence[Source], job: Job) -> list[Table]:
    """A table for each file that lists pictures, and for each format that has a file a picture."""
    files: dict[str | None, list[Source]] = {kind: [] for kind in (*_SIGNS, None)}
    for done, source in enumerate(notes):
        job.step("Reading labels", done, len(notes))
        files[kind_of(source)].append(source)
    folders = {PurePath(one.path).parent for one in files["YOLO"]}
    files["YOLO"] += [
        it for it in files[None] if PurePath(it.path).parent in folders and _blank(it)
    ]
    listing = map(read_export, files["COCO"] + files["Label Studio"] + files["Camtrap DP"])
    tables = [one.located(matching.among(one.source, one.paths, pictures)) for one in listing]
    readers = {"labelme": _labelme, "VOC": _voc, "YOLO": yolo.Reader(notes).rows}
    for kind, reader in readers.items():
        rows = []
        for source in files[kind]:
            with _as_an_export(source, kind):
                rows += [*reader(source)] or [Row(source.path, source.path)]
        if rows:
            table = Table(Source(f"The {kind} export"), tuple(rows), exported=True)
            stems = {path: path.rpartition(".")[0] for path in table.paths}
            tables.append(table.located(matching.twins(stems, pictures)))
    splits = _splits(files[None], pictures) if tables else {}
    return [_with_splits(table, splits) for table in tables]


def _blank(source: Source) -> bool:
    """YOLO's label for a picture of nothing."""
    with suppress(UnreadableImage):
        return suffix_of(source.path) == ".txt" and not source.read().strip()
    return False


def read_export(source: Source) -> Table:
    """One JSON file that labels many pictures."""
    readers = {"COCO": _coco, "Label Studio": _studio}
    readers |= {"Camtrap DP": traps.camtrap_rows, "MegaDetector": traps.megadetector_rows}
    if (kind := kind_of(source) or "") not in readers:
        text_of(source)  # it may be missing
        raise HandfulError(
            f"{source.path} is no COCO, Label Studio or Camtrap DP export. Give the folder that "
            "holds the pictures and their labels."
        )
    with _as_an_export(source, kind):
        rows = tuple(readers[kind](json.loads(text_of(source)), source.path))
    return Table(
        source,
        rows,
        has_labels=kind != "MegaDetector",
        exported=True,
        of_sites=kind == "Camtrap DP",
    )


@contextmanager
def _as_an_export(source: Source, kind: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, ElementTree.ParseError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise HandfulError(
            f"{source.path} is not a well-formed {kind} file: {cause}. Export it again."
        ) from error


def _size(width: Any, height: Any) -> Size | None:
    """Some tools write 0 or nothing."""
    size = float(width or 0), float(height or 0)
    return size if all(size) else None


def _coco(export: Any, file: str) -> Iterator[Row]:
    names = {str(one["id"]): str(one["name"]) for one in export["categories"]}
    things: dict[str, list[Any]] = {}
    for one in export["annotations"]:
        things.setdefault(str(one["image_id"]), []).append(one)
    for image in export["images"]:
        row = Row(
            file, str(image["file_name"]), size=_size(image.get("width"), image.get("height"))
        )
        if str(image["id"]) not in things:
            yield row
        for one in things.get(str(image["id"]), ()):
            # Camera traps' files often give a species and no box.
            box = from_corner(*map(float, one["bbox"])) if one.get("bbox") else None
            label = names[str(one["category_id"])]
            yield replace(row, label=label, box=box, crowd=one.get("iscrowd") == 1)


def _studio(tasks: Any, file: str) -> Iterator[Row]:
    for task in tasks:
        data = task.get("data", task)  # JSON-MIN has it all on one level
        row = Row(file, next(filter(matching.is_picture, map(str, data.values())), ""))
        done = [one for one in task.get("annotations", ()) if not one.get("was_cancelled")]
        values = [result["value"] for one in done for result in one["result"] if "value" in result]
        answers = values or task.get("choice") or task.get("label") or []
        yield from [*studio_rows(row, answers)] or [row]


def studio_rows(row: Row, value: Any) -> Iterator[Row]:
    """Label Studio's answer for one picture: a choice, several, or regions in per cent."""
    if isinstance(value, list):
        for one in value:
            yield from studio_rows(row, one)
    elif not isinstance(value, dict):
        yield replace(row, label=str(value))
    else:
        box: Box | None = None
        if "points" in value:
            box = around([number for point in value["points"] for number in point])
        elif value.get("height"):
            box = from_corner(value["x"], value["y"], value["width"], value["height"])
        for key, labels in value.items():
            if key.endswith(("labels", "choices")):
                yield from (replace(row, label=str(one), box=box, size=_PER_CENT) for one in labels)


def _labelme(source: Source) -> Iterator[Row]:
    file = json.loads(text_of(source))
    row = Row(source.path, source.path, size=_size(file.get("imageWidth"), file.get("imageHeight")))
    labels = [(flag, None) for flag, ticked in (file.get("flags") or {}).items() if ticked]
    things = [(shape["label"], _outline(shape)) for shape in file["shapes"]]
    for label, box in things or labels:
        if label not in ("__ignore__", "_background_"):
            yield replace(row, label=str(label), box=box)


def _outline(shape: Any) -> Box:
    if shape.get("shape_type") == "circle":
        (x, y), radius = shape["points"][0], math.dist(*shape["points"])
        return Box(x - radius, y - radius, x + radius, y + radius)
    return around([float(number) for point in shape["points"] for number in point])


def _voc(source: Source) -> Iterator[Row]:
    file = ElementTree.fromstring(source.read())
    size = _size(file.findtext("size/width"), file.findtext("size/height"))
    for thing in file.findall("object"):
        sides = [thing.findtext(f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax")]
        box = around([float(side or "") for side in sides]) if any(sides) else None
        yield Row(source.path, source.path, (thing.findtext("name") or "").strip(), box, size)


def _splits(notes: Sequence[Source], pictures: Sequence[Source]) -> dict[Source, str]:
    """VOC and Darknet list their halves in train.txt, val.txt and test.txt."""
    lists = [
        (m[1].lower(), s) for s in notes if (m := _SPLIT_LIST.fullmatch(PurePath(s.path).name))
    ]
    splits: dict[Source, str] = {}
    for split, source in sorted(lists, key=lambda one: one[0] == "train"):  # training wins
        lines = filter(None, map(str.strip, text_of(source).splitlines()))
        splits |= dict.fromkeys(matching.among(source, [*lines], pictures).values(), split)
    return splits


def _with_splits(table: Table, splits: dict[Source, str]) -> Table:
    of_path = {path: splits.get(source, "train") for path, source in table.found.items()}
    if "train" not in of_path.values():  # a test half without its other half is all there is
        return table
    rows = (replace(row, split=of_path.get(row.path, "")) for row in table.rows)
    return replace(table, rows=tuple(rows))
