"""Masks: pictures that only say where the thing is in another picture."""

import os
import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from handful.core.common.boxes import Box
from handful.core.images.labels.matching import twins
from handful.core.images.labels.pixels import exact_values
from handful.core.images.labels.rows import Row, Table
from handful.core.images.sources import Source
from handful.core.jobs import Job

Values = NDArray[np.int64]

_WORDS = r"masks?|gt|ground[ _-]?truths?|labels?|annotations?|seg|segmentations?|trimaps?"
_OVERLAYS = re.compile(r"visuali[sz]ations?$", re.IGNORECASE)  # the labels, drawn on the photos
_FOLDER = re.compile(
    rf"(?:.*[ _-])?(?:{_WORDS})(?:[ _-].*|class\w*|object\w*)?|.*masks|.*{_OVERLAYS.pattern}",
    re.IGNORECASE,
)
_AFFIX = re.compile(rf"[ _.-](?:{_WORDS})$|^(?:{_WORDS})[ _.-]", re.IGNORECASE)
_LIKELIER = {"bmp": 1, "tif": 1, "tiff": 1, "gif": 2, "png": 2}  # to be the mask, of two
_SIDE = 1024
_FEW_VALUES, _MOST_PIXELS = 16, 0.95
_SPECK = 0.01  # of the largest region's box


class _File(NamedTuple):
    folder: str
    stem: str
    rank: int

    @classmethod
    def at(cls, path: str) -> "_File":
        folder, name = os.path.split(path)  # pathlib would take a second for a large data set
        stem, _, extension = name.lower().rpartition(".")
        return cls(folder, stem or extension, _LIKELIER.get(extension, 0))


def masks_among(pictures: Sequence[Source], job: Job) -> tuple[Table, set[Source]]:
    """The marks that masks give, and the masks.

    A name only raises the question, since "mask" can be a class and 1.png can be a photo.
    """
    files = {one: _File.at(one.path) for one in pictures if not (one.content or one.problem)}
    if not (hinted := _hinted(files)):
        return Table(Source("Masks"), (), has_labels=False), set()
    photos = [one for one in files if one not in hinted]
    by_stem = {files[one].stem: one for one in photos}
    namesakes = {one: by_stem.get(file.stem) for one, file in hinted.items()}
    suspected = {file.folder for one, file in hinted.items() if namesakes[one]}
    regions, proven = {}, set()
    for done, (source, file) in enumerate(hinted.items()):
        job.step("Reading masks", done, len(hinted))
        if (photo := namesakes[source]) and _OVERLAYS.search(file.folder):
            regions[source] = list[Box]()
            proven.add(file.folder)
        elif file.folder in suspected and (values := _if_flat(source)) is not None:
            regions[source] = _regions(values)
            if photo and file.folder not in proven and not _is_alike(photo, values):
                proven.add(file.folder)
    masks = {one: boxes for one, boxes in regions.items() if hinted[one].folder in proven}
    stems = {one.path: f"{hinted[one].folder}/{hinted[one].stem}" for one in masks if masks[one]}
    rows = tuple(Row(one.path, one.path, box=box) for one, boxes in masks.items() for box in boxes)
    return Table(Source("Masks"), rows, has_labels=False, found=twins(stems, photos)), set(masks)


def _hinted(files: dict[Source, _File]) -> dict[Source, _File]:
    """Those named as masks, in a folder that is, or beside a photo of the same name."""
    above = {f: {PurePath(f), *PurePath(f).parents} for f in {one.folder for one in files.values()}}
    shared = set.intersection(*above.values()) if above else set()
    of_masks = {
        f for f, route in above.items() if any(_FOLDER.fullmatch(p.name) for p in route - shared)
    }
    lowest = {file[:2]: file.rank for file in sorted(files.values(), key=lambda file: -file.rank)}
    return {
        source: file._replace(stem=_AFFIX.sub("", file.stem))
        for source, file in files.items()
        if file.folder in of_masks or _AFFIX.search(file.stem) or file.rank > lowest[file[:2]]
    }


def _is_alike(photo: Source, values: Values) -> bool:
    """Drawings are flat too, but then so is their namesake, and on the same ground."""
    its = _if_flat(photo)
    return its is not None and abs(_ground(its) - _ground(values)) < _FEW_VALUES


def _ground(values: Values) -> int:
    """Black, unless a mask is drawn dark on light. A thing may cover part of the edge."""
    edge = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
    return int(np.quantile(edge, 0.2, method="lower"))


def _if_flat(source: Source) -> Values | None:
    """One number a pixel, if nearly all pixels have one of a few."""
    if (image := exact_values(source, _SIDE)) is None:
        return None
    values = np.atleast_3d(np.asarray(image)).astype(np.int64).sum(axis=2)
    counts = np.sort(np.unique(values, return_counts=True)[1])
    return values if counts[-_FEW_VALUES:].sum() >= _MOST_PIXELS * values.size else None


def _regions(values: Values) -> list[Box]:
    from scipy import ndimage

    away = np.abs(values - _ground(values))
    # A few values are numbers of things. Many are soft edges, or a JPEG's noise.
    least = 0 if len(np.unique(away)) <= _FEW_VALUES else away.max() / 4
    height, width = values.shape
    boxes = [
        Box(across.start / width, down.start / height, across.stop / width, down.stop / height)
        for down, across in ndimage.find_objects(ndimage.label(away > least, np.ones((3, 3)))[0])
    ]
    areas = [(box.right - box.left) * (box.bottom - box.top) for box in boxes]
    speck = _SPECK * max(areas, default=0)
    return [box for box, area in zip(boxes, areas, strict=True) if area >= speck]
