import errno
import shutil
from pathlib import Path

import pytest

from handful.core.errors import HandfulError
from handful.core.outputs.folders import copy_into_folders, safe_name
from handful.core.project import Project
from tests.support.review import EACH


@pytest.fixture
def project(two_colours):
    with Project.open(two_colours) as opened:
        yield opened


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("../x", "_._x"),
        ("..", "__"),
        ("C:\\x", "C__x"),
        ("con", "_con"),
        ("LPT1.txt", "_LPT1.txt"),
        ("etc.", "etc_"),
        ("=1+1 猫 🥭", "=1+1 猫 🥭"),
        ("猫" * 255, "猫" * 40),
    ],
)
def test_names_are_safe_on_every_system(name, safe):
    assert safe_name(name) == safe


def test_copies_land_by_label_and_originals_stay(project, pile, tmp_path):
    originals = files(pile)
    project.rename("red", "a/b")
    project.rename("green", "A_b")
    project.correct([pile / "blue 0.png"], "_Unknown")
    report = copy_into_folders(project.review.sort([pile]), tmp_path / "out")
    copies = files(tmp_path / "out")
    assert (report.copied, [Path(one.path).name for one in report.skipped]) == (
        4 * EACH,
        ["broken.jpg"],
    )
    for place in ("a_b (2)/red 1", "A_b/green 1", "_Unknown (2)/blue 0", "_unknown/yellow 1"):
        assert copies[f"{place}.png"] == originals[f"{Path(place).name}.png"]
    assert files(pile) == originals


def test_nothing_is_overwritten_or_copied_twice(project, pile, tmp_path):
    (pile / "again").mkdir()
    (pile / "red 1.png").rename(pile / "again" / "red 0.png")
    (tmp_path / "out" / "red").mkdir(parents=True)
    (tmp_path / "out" / "red" / "red 0.png").write_bytes(b"mine")
    results = project.review.sort([pile])
    copy_into_folders(results, tmp_path / "out")
    copies = files(tmp_path / "out")
    assert copies["red/red 0.png"] == b"mine"
    assert copies["red/red 0 (3).png"] == (pile / "again" / "red 0.png").read_bytes()
    again = copy_into_folders(results, tmp_path / "out")
    assert (again.copied, again.already_there, files(tmp_path / "out")) == (0, 4 * EACH, copies)


def test_an_earlier_copy_under_an_old_label_is_pointed_out(project, pile, tmp_path):
    assert copy_into_folders(project.review.sort([pile]), tmp_path / "out").misplaced == ()
    project.correct([pile / "blue 0.png"], "blue")
    report = copy_into_folders(project.review.results(), tmp_path / "out")
    stale = sorted((tmp_path / "out" / "_unknown").glob("blue*"))
    assert (sorted(report.misplaced), report.copied) == (stale, EACH)


def test_a_file_that_changed_or_vanished_is_named(project, pile, tmp_path):
    results = project.review.sort([pile / "red 0.png", pile / "red 1.png"])
    shutil.copy(pile / "blue 0.png", pile / "red 0.png")
    (pile / "red 1.png").unlink()
    changed, vanished = copy_into_folders(results, tmp_path / "out").skipped
    assert "changed" in changed.reason
    assert "not found" in vanished.reason


def test_a_full_disk_leaves_no_half_file(project, pile, tmp_path, monkeypatch):
    results, opening = project.review.sort([pile]), Path.open

    def full(content):
        raise OSError(errno.ENOSPC, "No space left on device")

    def open_on_a_full_disk(path, mode="r", *more, **options):
        stream = opening(path, mode, *more, **options)
        if mode == "xb":
            stream.write = full
        return stream

    monkeypatch.setattr(Path, "open", open_on_a_full_disk)
    with pytest.raises(HandfulError, match="Make room"):
        copy_into_folders(results, tmp_path / "out")
    assert files(tmp_path / "out") == {}
