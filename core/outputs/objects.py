"""The counted objects themselves: as a table, a COCO file or a YOLO data set."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, NamedTuple

from handful.core.common.answers import DIGITS
from handful.core.common.boxes import Box
from handful.core.common.files import move, scratch_beside, written_whole
from handful.core.common.names import name_key
from handful.core.common.paths import reachable
from handful.core.errors import HandfulError
from handful.core.images.file_names import file_name, numbered
from handful.core.jobs import Job
from handful.core.outputs.tables import Cell, save_csv

if TYPE_CHECKING:
    from handful.core.common.results import Skipped
    from handful.core.images.sources import Source
    from handful.core.review.results import Result, Results

OBJECT_COLUMNS = ("path", "label", "confidence", *Box._fields, "status", "code")
_UNKNOWN = "It shows only things of no known class, so it can't be given as empty."
_FULL_SIZE = 1 << 20


@dataclass
class ObjectsReport:
    pictures: int = 0
    objects: int = 0
    skipped: tuple["Skipped", ...] = ()


class Picture(NamedTuple):
    answer: "Result"
    source: "Source"  # with its content, if the format reads the pictures


class ObjectFormat(NamedTuple):
    title: str
    suffix: str  # empty for a folder
    save: Callable[[Path, Iterable[Picture], "Results"], None]
    reads_pictures: bool = True
    copies: bool = False  # or else it refers to the originals


def save_objects(target: Path, kind: ObjectFormat, results: "Results", job: Job) -> ObjectsReport:
    from handful.core.common.results import Skipped
    from handful.core.images.sources import Source, UnreadableImage, digest

    report, skipped, rows = ObjectsReport(), [], results.rows().tolist()

    def pictures() -> Iterator[Picture]:
        for done, row in enumerate(rows):
            job.step("Writing the objects", done, len(rows))
            answer, source = results.at(row), results.source(row)
            if answer.found and not answer.objects:
                skipped.append(Skipped(answer.path, _UNKNOWN, failed=False))
                continue
            try:
                if answer.found is None:
                    raise UnreadableImage(answer.error or "It has no answer yet.")
                if answer.folder is None and not kind.copies:
                    raise UnreadableImage("It was pasted, so there is no file to refer to.")
                if kind.reads_pictures:
                    source = Source(source.path, content := source.read())
                    if digest(content) != results.entries[row].digest:
                        raise UnreadableImage("It has changed since it was classified.")
            except UnreadableImage as error:
                skipped.append(Skipped(answer.path, str(error)))
            else:
                report.pictures += 1
                report.objects += len(answer.objects)
                yield Picture(answer, source)

    kind.save(reachable(target), pictures(), results)
    report.skipped = tuple(skipped)
    return report


def _save_table(path: Path, pictures: Iterable[Picture], results: "Results") -> None:
    codes: dict[str | None, str] = dict(zip(results.names, results.codes, strict=True))

    def rows(answer: "Result") -> Iterator[Sequence[Cell]]:
        for one in answer.objects:
            figures = (round(figure, DIGITS) for figure in (one.confidence, *one.box))
            yield answer.path, one.label, *figures, answer.status, codes[one.label]
        if not answer.objects:  # as `teach` takes a picture of nothing
            yield answer.path, *[None] * 6, answer.status, None

    save_csv(path, OBJECT_COLUMNS, (row for answer, _ in pictures for row in rows(answer)))


def _save_coco(path: Path, pictures: Iterable[Picture], results: "Results") -> None:
    """The annotations go out as they come, since there may be millions."""
    numbers: dict[str | None, int] = {name: at for at, name in enumerate(results.names, 1)}
    images: list[dict[str, Any]] = []

    def annotations() -> Iterator[dict[str, Any]]:
        for answer, source in pictures:
            width, height = _size_of(source)
            name = _seen_from(path.parent, answer.path)
            image = {"id": len(images) + 1, "file_name": name, "width": width, "height": height}
            images.append(image)
            for one in answer.objects:
                left, top, right, bottom = one.box
                box = left * width, top * height, (right - left) * width, (bottom - top) * height
                yield {
                    "image_id": image["id"],
                    "category_id": numbers[one.label],
                    "bbox": [round(side, 2) for side in box],
                    "area": round(box[2] * box[3], 2),
                    "iscrowd": 0,
                    "score": round(one.confidence, DIGITS),
                }

    categories = [{"id": number, "name": name} for name, number in numbers.items()]
    with written_whole(path) as scratch, scratch.open("w", encoding="ascii") as stream:
        stream.write(f'{{"info": {{}}, "categories": {json.dumps(categories)},\n"annotations": [')
        for at, one in enumerate(annotations()):
            stream.write(f"{',' * (at > 0)}\n{json.dumps({'id': at + 1} | one)}")
        stream.write(f'],\n"images": {json.dumps(images)}}}\n')


def _size_of(source: "Source") -> tuple[int, int]:
    """Upright. A RAW file or a clip must be decoded to tell."""
    from handful.core.images.decoding import decode
    from handful.core.images.labels.pixels import upright_size

    return upright_size(source) or decode(source.read(), _FULL_SIZE).size


def _seen_from(folder: Path, path: str) -> str:
    try:
        return PurePath(os.path.relpath(path, str(folder))).as_posix()
    except ValueError:  # on another drive
        return path


def _save_yolo(folder: Path, pictures: Iterable[Picture], results: "Results") -> None:
    """With copies of the pictures, since the user's own labels may lie beside the originals."""
    import yaml

    numbers: dict[str | None, int] = {name: at for at, name in enumerate(results.names)}
    scratch, taken = scratch_beside(folder), set[str]()
    try:
        scratch.mkdir()
        for part in ("images", "labels"):
            (scratch / part).mkdir()
        for answer, source in pictures:
            name = PurePath(file_name(PurePath(answer.path)))
            stem = next(it for it in numbered(name.stem) if name_key(it) not in taken)
            taken.add(name_key(stem))
            _copy(source, scratch / "images" / f"{stem}{name.suffix}")
            lines = (f"{numbers[one.label]} {_centred(one.box)}\n" for one in answer.objects)
            (scratch / "labels" / f"{stem}.txt").write_text("".join(lines), encoding="ascii")
        settings = {"train": "images", "val": "images", "names": dict(enumerate(results.names))}
        text = yaml.safe_dump(settings, allow_unicode=True)
        (scratch / "data.yaml").write_text(text, encoding="utf-8")
        if folder.exists():
            folder.rmdir()  # which only an empty one allows
        move(scratch, folder)
    except OSError as error:
        raise HandfulError(f"Could not write {folder}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _copy(source: "Source", path: Path) -> None:
    """As private as its original, or as the zip that holds that."""
    from handful.core.images.sources import file_at

    original = file_at(source.path)
    like = next((it for it in (original, *original.parents) if it.is_file()), None)
    with written_whole(path, durable=False, like=like) as scratch:
        scratch.write_bytes(source.read())


def _centred(box: Box) -> str:
    left, top, right, bottom = box
    sides = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    return " ".join(f"{side:.6f}" for side in sides)


# Each is an option of `sort`, and an entry of the window's Export menu.
OBJECT_FORMATS = {
    "objects": ObjectFormat(
        "A row for each object (CSV)", ".csv", _save_table, reads_pictures=False
    ),
    "coco": ObjectFormat("COCO file", ".json", _save_coco),
    "yolo": ObjectFormat("YOLO data set", "", _save_yolo, copies=True),
}
