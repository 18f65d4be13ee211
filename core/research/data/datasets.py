"""Reading a data set as researchers have it on disk."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from handful.core.errors import HandfulError
from handful.core.images.finding import ClassFolder, find_classes
from handful.core.images.sources import Source, source_at
from handful.core.jobs import UNWATCHED, Job
from handful.core.research.data.cifar import read_cifar

CIFAR, MINI_IMAGENET, CUB = "CIFAR-100", "miniImageNet", "CUB"
STANDARD_NEW_CLASSES = 40


@dataclass(frozen=True)
class DataSet:
    name: str  # one of the three benchmarks, or the folder's name
    classes: tuple[ClassFolder, ...]  # in order of arrival
    base_classes: int  # by its usual protocol
    ways: int = 5
    side: int | None = None  # at which the papers train on it


def read_dataset(folder: Path, job: Job = UNWATCHED) -> DataSet:
    """`folder` is a benchmark's own folder or the one above it, or a folder of class folders."""
    if not folder.is_dir():
        raise HandfulError(f"There is no folder {folder}. Give the folder that holds the data set.")
    job.step("Reading the data set")
    dataset = _benchmark(folder) or _folders(folder, job)
    if len(dataset.classes) < 2:
        raise HandfulError(
            f"{folder} holds fewer than two classes. Give a whole benchmark, or a folder with "
            "train/ and test/ halves, each with one folder of images per class."
        )
    return dataset


def _benchmark(folder: Path) -> DataSet | None:
    for usual_name, marker, read in (
        ("cifar-100-python", "meta", _cifar),
        ("miniimagenet", "split/train.csv", _mini_imagenet),
        ("CUB_200_2011", "train_test_split.txt", _cub),
    ):
        for root in (folder, folder / usual_name):
            if (root / marker).is_file():
                try:
                    return read(root)
                except (OSError, UnicodeError, csv.Error) as error:
                    raise HandfulError(
                        f"Could not read the data set in {root}: {error}. Unpack it again."
                    ) from error
    return None


def _with_usual_base(name: str, classes: Iterable[ClassFolder], side: int | None) -> DataSet:
    ordered = tuple(classes)
    new = min(STANDARD_NEW_CLASSES, len(ordered) // 2)
    return DataSet(name, ordered, len(ordered) - new, side=side)


def _cifar(root: Path) -> DataSet:
    return _with_usual_base(CIFAR, read_cifar(root), 32)


def _folders(folder: Path, job: Job) -> DataSet:
    classes = find_classes([folder], job)
    if len(classes) == 100 and (classes[0].name, classes[-1].name) == ("apple", "worm"):
        return _with_usual_base(CIFAR, classes, 32)
    if (folder / "class_order.txt").is_file():
        return _with_usual_base(folder.resolve().name, classes, None)
    return DataSet(folder.resolve().name, tuple(classes), base_classes=0)


def _grouped(images: Iterable[tuple[str, bool, Path]]) -> list[ClassFolder]:
    """Classes, in order of first mention, from (class, is for training, file)."""
    halves: dict[str, tuple[list[Source], list[Source]]] = {}
    for name, trains, path in images:
        halves.setdefault(name, ([], []))[0 if trains else 1].append(source_at(str(path)))
    return [ClassFolder(name, tuple(train), tuple(test)) for name, (train, test) in halves.items()]


def _mini_imagenet(root: Path) -> DataSet:
    images = []
    for half in ("train", "test"):
        table = root / "split" / f"{half}.csv"
        with table.open(newline="", encoding="utf-8-sig") as file:
            rows = csv.DictReader(file)
            rows.fieldnames = [title.strip().lower() for title in rows.fieldnames or ()]
            for row in rows:
                name, label = ((row.get(key) or "").strip() for key in ("filename", "label"))
                if name and label:
                    images.append((label, half == "train", root / "images" / name))
                elif any(str(cell or "").strip() for cell in row.values()):
                    raise HandfulError(
                        f"Line {rows.line_num} of {table} has no filename or no label. "
                        "Save it with commas, under the header filename,label."
                    )
    return _with_usual_base(MINI_IMAGENET, _grouped(images), 84)


def _cub_column(path: Path) -> dict[str, str]:
    """One of CUB's tables, whose lines are an image's number and a value."""
    column = {}
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), start=1):
        cells = line.strip().split(maxsplit=1)
        if len(cells) == 2:
            column[cells[0]] = cells[1]
        elif cells:
            raise HandfulError(f"Line {number} of {path} has no value. Unpack CUB again.")
    return column


def _cub(root: Path) -> DataSet:
    files, labels, halves = (
        _cub_column(root / f"{table}.txt")
        for table in ("images", "image_class_labels", "train_test_split")
    )
    numbered = all(label.isdecimal() for label in labels.values())
    if not (files.keys() == labels.keys() == halves.keys() and numbered):
        raise HandfulError(f"The three tables in {root} do not agree. Unpack CUB again.")
    classes = _grouped(
        (Path(files[image]).parent.name, halves[image] == "1", root / "images" / files[image])
        for image in sorted(files, key=lambda image: int(labels[image]))
    )
    return DataSet(CUB, tuple(classes), len(classes) // 2, ways=10, side=224)
