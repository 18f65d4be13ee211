"""Each everyday feature, through each interface. Times are in seconds.

The pictures are in the embedding cache, so that the feature's own time shows.
"""

import csv
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.speed.measuring import handful, seconds
from handful.core.images.finding import find_classes
from handful.core.project import Project

KNOWN, NEW = 10, 10  # breeds
MANY = 1000  # pictures; from here on the lessons are long too


def pets(folder: str, data: str, count: str) -> None:
    """A project that knows some breeds, and `count` files by breed, 200 distinct at most."""
    root, breeds = Path(folder), find_classes([Path(data, "pets")])[: KNOWN + NEW]
    root.mkdir()
    with Project.create(root / "pets.handful", backbone="default") as project:
        project.load_words()
        project.teach({one.name: one.train[:5] for one in breeds[:KNOWN]})
    firsts: dict[str, Path] = {}
    for number in range(int(count)):
        turn, place = divmod(number, len(breeds))
        original = breeds[place].test[turn % len(breeds[place].test)].path
        path = root / "photos" / breeds[place].name / f"{number:06}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        if original in firsts:
            path.hardlink_to(firsts[original])
        else:
            firsts[original] = Path(shutil.copy(original, path))


class Feature(NamedTuple):
    work: str
    command: tuple[object, ...]  # the project's path goes after the first
    call: Callable[[Project], object]
    by_hand: Callable[[Any], object]  # given a `Person` at the window


def _features(out: Path, interface: str) -> Iterator[Feature]:
    """In the order of a day's work. Files are made and moved between them, which is not timed."""
    folder, moved = out / "photos", out / "moved"
    breeds, count = sorted(folder.iterdir()), len([*folder.rglob("*.jpg")])
    many, unheard = count >= MANY, f"{interface} {count}"  # so that no words are in the cache
    known, like = breeds[0].name, min(breeds[1].iterdir())
    words, copies = f"a collar that says {unheard[:-2]}", out / "pets sorted"
    answers, report, model = out / "answers.csv", out / "report.html", out / "pets.onnx"
    yield Feature(
        "review a folder",
        ("sort", folder),
        lambda p: p.review.sort(folder),
        lambda person: person.drop("classify", folder),
    )
    yield Feature(
        "find by a picture",
        ("find", "--like", like, "--limit", 20),
        lambda p: p.review.find(like=like, limit=20),
        lambda person: person.do(lambda: person.errands.find_alike(str(like))),
    )
    yield Feature(
        "find by words",
        ("find", "--text", words, "--limit", 20),
        lambda p: p.review.find(text=words, limit=20),
        lambda person: person.search(words),
    )
    yield Feature(
        "discover, with names",
        ("discover",),
        lambda p: p.review.discover(),
        lambda person: person.do(person.errands.discover),
    )
    yield Feature(
        "correct one",
        ("correct", like, "--name", known),
        lambda p: p.correct([like], known),
        lambda person: person.do(lambda: person.page.corrections.teach({known: [str(like)]})),
    )
    yield Feature(
        "undo that",
        ("undo",),
        lambda p: p.undo(),
        lambda person: person.do(person.window.controller.undo),
    )
    yield Feature(
        "start a spot check",
        ("spot-check",),
        lambda p: p.review.start_spot_check(),
        lambda person: person.do(person.errands.spot_check),
    )
    yield Feature(
        "accept the confident",
        ("accept", "--min-confidence", 0.9),
        lambda p: p.review.accept(0.9),
        lambda person: person.do(person.errands.accept, person.agree),
    )
    for work in ("copy into folders", "copy again"):
        yield Feature(
            work,
            ("sort", "--into", copies),
            lambda p: p.outputs.copy_into(copies),
            lambda person: person.do(lambda: person.export("Copy"), person.agree),
        )
    yield Feature(
        "save a table",
        ("sort", "--csv", answers),
        lambda p: p.outputs.save_table(answers),
        lambda person: person.do(lambda: person.export("Spreadsheet", answers)),
    )
    yield Feature(
        "save the report",
        ("report", report),
        lambda p: p.outputs.save_report(report),
        lambda person: person.do(lambda: person.export("Report", report)),
    )
    yield Feature(
        "evaluate",
        ("evaluate", folder),
        lambda p: p.evaluate(folder),
        lambda person: person.drop("quality/tests", folder),
    )
    folder.rename(moved)
    yield Feature(
        "locate the moved folder",
        ("locate", moved),
        lambda p: p.review.locate(moved),
        lambda person: person.locate(moved),
    )
    yield Feature(
        "write sidecars",
        ("sort", "--xmp"),
        lambda p: p.outputs.write_sidecars(),
        lambda person: person.do(lambda: person.export("Keywords"), person.agree),
    )
    new = [moved / breed.name for breed in breeds[KNOWN:]]
    lesson, table = _lessons(out, new if many else new[:2])
    for work, given in (("teach folders", lesson), ("teach a table", table)):
        yield Feature(
            work,
            ("teach", given),
            lambda p, given=given: p.teach(given),
            lambda person, given=given: person.teach(given),
        )
    yield Feature(
        "compare with another backbone",
        ("set", "--backbone", "quick", "--compare"),
        lambda p: p.compare_backbone("quick"),
        lambda person: person.compare_with("quick"),
    )
    names = [f"toy {number} for {unheard}" for number in range(20 if many else 1)]
    (listed := out / "names.txt").write_text("\n".join(names))
    yield Feature(
        "teach names",
        ("teach", "--names", listed),
        lambda p: p.teach_names(names),
        lambda person: person.teach_names(listed.read_text()),
    )
    if not many:
        yield Feature(
            "export to ONNX",
            ("export", model),
            lambda p: p.export_onnx(model),
            lambda person: person.export_onnx(model),
        )


def _shots(breed: Path) -> list[Path]:
    return sorted(breed.glob("*.jpg"))[:10]


def _lessons(out: Path, breeds: list[Path]) -> tuple[Path, Path]:
    """Half of the breeds as class folders, and half as a table of labels."""
    lesson, table = out / "lesson", out / "labels.csv"
    shots = {breed.name: _shots(breed) for breed in breeds}
    for name in [*shots][::2]:
        (lesson / name).mkdir(parents=True)
        for shot in shots.pop(name):
            shutil.copy(shot, lesson / name)
    with table.open("w", newline="") as file:
        rows = ((shot, name) for name, some in shots.items() for shot in some)
        csv.writer(file).writerows([("path", "label"), *rows])
    return lesson, table


@contextmanager
def _day(made: str, interface: str) -> Iterator[tuple[Path, Iterator[Feature]]]:
    """On a copy of what `pets` made."""
    out = Path(made).with_name("features")
    shutil.rmtree(out, ignore_errors=True)
    shutil.copytree(Path(made, "photos"), out / "photos", copy_function=os.link)
    project = Path(shutil.copy(Path(made, "pets.handful"), out))
    os.sync()
    yield project, _features(out, interface)
    shutil.rmtree(out)


def fill_cache(made: str) -> None:
    with _day(made, "") as (path, _), Project.open(path) as project:
        project.review.sort(photos := path.with_name("photos"))
        new = sorted(photos.iterdir())[KNOWN:]
        project.teach({breed.name: _shots(breed) for breed in new})
        project.compare_backbone("quick")


def by_command(made: str) -> dict[str, float]:
    with _day(made, "command") as (path, features):
        return {work: handful(verb, path, *rest).seconds for work, (verb, *rest), _, _ in features}


def in_python(made: str) -> dict[str, float]:
    with _day(made, "Python") as (path, features), Project.open(path) as project:
        project.load_backbone()
        return {work: seconds(partial(call, project)) for work, _, call, _ in features}


def in_window(made: str) -> dict[str, tuple[float, float]]:
    """Each one's time, until the window has nothing left to do, and its longest stall."""
    from benchmarks.speed.driving import open_project, with_window
    from benchmarks.speed.person import Person

    def scenario(window: Any) -> dict[str, tuple[float, float]]:
        open_project(window, str(path))
        person = Person(window)
        return {work: person.timed(by_hand) for work, _, _, by_hand in features}

    with _day(made, "window") as (path, features):
        return with_window(scenario)
