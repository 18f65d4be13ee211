"""Masks: pictures that only say where the thing is in another picture."""

import re
from collections.abc import Sequence
from pathlib import PurePath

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
_FOLDER = re.compile(rf"(?:.*[ _-])?(?:{_WORDS})(?:[ _-].*|class\w*|object\w*)?|.*masks", re.I)
_AFFIX = re.compile(rf"[ _.-](?:{_WORDS})$|^(?:{_WORDS})[ _.-]", re.IGNORECASE)
_LIKELIER = {".bmp": 1, ".tif": 1, ".tiff": 1, ".gif": 2, ".png": 2}  # to be the mask, of two
_SIDE = 1024
_FEW_VALUES, _MOST_PIXELS = 16, 0.95
_SPECK = 0.01  # of the largest region's box


def masks_among(pictures: Sequence[Source], job: Job) -> tuple[Table, set[Source]]:
    """The marks that masks give, and the masks.

    A name only raises the question, since "mask" can be a class and 1.png can be a photo.
    """
    files = {one: PurePath(one.path) for one in pictures if not (one.content or one.problem)}
    hinted = _hinted(files)
    others = {path.stem.lower(): one for one, path in files.items() if one not in hinted}
    suspected = {path.parent for path in hinted.values() if path.name.lower() in others}
    regions, proven = {}, set()
    for done, (source, path) in enumerate(hinted.items()):
        job.step("Reading masks", done, len(hinted))
        if path.parent in suspected and (values := _if_flat(source)) is not None:
            regions[source] = _regions(values)
            photo = others.get(path.name.lower())
            if photo and path.parent not in proven and not _is_alike(photo, values):
                proven.add(path.parent)
    masks = {one: boxes for one, boxes in regions.items() if hinted[one].parent in proven}
    photos = [one for one in files if one not in hinted]
    found = twins({one.path: str(hinted[one]) for one in masks}, photos)
    rows = tuple(Row(one.path, one.path, box=box) for one, boxes in masks.items() for box in boxes)
    return Table(Source("Masks"), rows, has_labels=False, found=found), set(masks)


def _hinted(files: dict[Source, PurePath]) -> dict[Source, PurePath]:
    """Those named as masks, in a folder that is, or beside a photo of the same name.

    Each has its path without the extension, and without the word for a mask.
    """
    folders = {path.parent for path in files.values()}
    shared = set.intersection(*({*one.parents, one} for one in folders)) if folders else set()
    of_masks = {
        folder
        for folder in folders
        if any(_FOLDER.fullmatch(one.name) for one in {folder, *folder.parents} - shared)
    }
    stems = {source: (path.parent, path.stem) for source, path in files.items()}
    ranks = {source: _LIKELIER.get(path.suffix.lower(), 0) for source, path in files.items()}
    lowest = {stems[one]: ranks[one] for one in sorted(files, key=lambda one: -ranks[one])}
    return {
        source: path.parent / _AFFIX.sub("", path.stem)
        for source, path in files.items()
        if path.parent in of_masks
        or _AFFIX.search(path.stem)
        or ranks[source] > lowest[stems[source]]
    }


def _is_alike(photo: Source, values: Values) -> bool:
    """Drawings are flat too, but then so is their namesake, and on the same ground."""
    its = _if_flat(photo)
    return its is not None and abs(_ground(its) - _ground(values)) < _FEW_VALUES


def _ground(values: Values) -> int:
    """Black, unless a mask is drawn dark on light. Either way a thing may cover part of the edge."""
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
