import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from handful.core.errors import HandfulError
from handful.core.images.file_names import class_folders, safe_name
from handful.core.images.finding import find_images
from handful.core.images.own_copies import RECORD_NAME
from handful.core.outputs.folders import copy_into_folders
from handful.core.project import Project
from handful.core.review.filters import Filter
from tests.support.data import CHECKOUT
from tests.support.review import EACH, write_swatches


@pytest.fixture
def project(two_colours):
    with Project.open(two_colours) as opened:
        yield opened


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD_NAME)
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


def test_every_class_has_a_folder_of_its_own_with_its_code():
    classes = [("a/b", ""), ("A_b", ""), ("_Unknown", ""), ("Mango", "44/71")]
    assert class_folders(classes) == ["a_b (2)", "A_b", "_Unknown (2)", "Mango [44_71]", "_unknown"]


def test_copies_land_by_label_and_originals_stay(project, pile, tmp_path):
    originals = files(pile)
    project.rename("red", "a/b")
    project.rename("green", "A_b")
    project.correct([pile / "blue 0.png"], "blue")
    report = copy_into_folders(project.review.sort([pile]), tmp_path / "out")
    copies = files(tmp_path / "out")
    assert (report.copied, [Path(one.path).name for one in report.skipped]) == (
        4 * EACH,
        ["broken.jpg"],
    )
    for place in ("a_b (2)/red 1", "A_b/green 1", "blue/blue 0", "_unknown/yellow 1"):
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


def classes_in(folder):
    return {inner.name: len(files(inner)) for inner in folder.iterdir() if inner.is_dir()}


def test_own_copies_follow_corrections_and_renames_whatever_the_filter(project, pile, tmp_path):
    out = tmp_path / "out"
    project.review.sort([pile])
    project.outputs.copy_into(out)
    project.correct({c: [pile / f"{c} 0.png"] for c in ("blue", "yellow")})
    project.rename("red", "crimson")
    (pile / "red 1.png").unlink()
    report = project.outputs.copy_into(out, Filter(name="green"))
    assert (report.copied, report.moved, report.left) == (0, 3 * EACH, ())
    assert classes_in(out) == dict.fromkeys(["crimson", "green", "blue", "yellow"], EACH)
    copies = {Path(one.path).name: one.copy for one in project.review.results()}
    assert copies["red 0.png"] == str(out / "crimson" / "red 0.png")


def test_what_the_user_has_worked_on_stays_and_is_named(project, pile, tmp_path):
    out = tmp_path / "out"
    copy_into_folders(project.review.sort(sorted(pile.glob("red*"))), out)
    edited = (out / "red" / "red 0.png").read_bytes()[::-1]
    (out / "red" / "red 0.png").write_bytes(edited)
    (out / "red" / "red 1.xmp").write_text("my edits")
    assert copy_into_folders(project.review.results(), out).copied == 0
    project.rename("red", "crimson")
    report = copy_into_folders(project.review.results(), out)
    assert report.misplaced == (out / "red" / "red 0.png", out / "red" / "red 1.png")
    assert classes_in(out) == {"red": 3, "crimson": EACH}
    assert (out / "red" / "red 0.png").read_bytes() == edited


def test_a_copy_dragged_to_another_class_stays_there_and_is_no_original(project, pile):
    out = pile / "sorted"
    copy_into_folders(project.review.sort([pile]), out)
    dragged = (out / "red" / "red 0.png").rename(out / "green" / "red 0.png")
    report = copy_into_folders(project.review.sort([pile]), out)
    assert (report.copied, report.already_there, report.misplaced) == (0, 4 * EACH, (dragged,))
    project.correct([pile / "red 0.png"], "green")
    assert dragged not in copy_into_folders(project.review.results(), out).misplaced
    assert [*out.rglob("red 0*")] == [dragged]


def test_an_export_without_a_record_is_added_to_and_never_moved(project, pile, tmp_path):
    out = tmp_path / "out"
    copy_into_folders(project.review.sort([pile]), out)
    (out / RECORD_NAME).unlink()
    project.rename("red", "crimson")
    report = copy_into_folders(project.review.results(), out)
    assert (report.copied, report.moved) == (EACH, 0)
    assert report.misplaced == tuple(sorted((out / "red").iterdir()))


def test_copies_whose_class_and_originals_are_forgotten_are_named(project, pile, tmp_path):
    copy_into_folders(project.review.sort([pile / "red 0.png"]), tmp_path / "out")
    project.review.clear()
    project.rename("red", "crimson")
    report = copy_into_folders(project.review.sort([pile / "green 0.png"]), tmp_path / "out")
    assert report.misplaced == (tmp_path / "out" / "red" / "red 0.png",)


@pytest.mark.parametrize("inner", ["sorted", "."])
def test_copies_among_the_originals_are_never_taken_for_them(project, pile, tmp_path, inner):
    for folder, name in (("green", "red 0.png"), ("red", "red 1.png")):
        (pile / folder).mkdir()
        (pile / name).rename(pile / folder / name)
    originals = files(pile)
    first = copy_into_folders(project.review.sort([pile]), pile / inner)
    assert (first.copied, first.left) == (4 * EACH - (inner == "."), ())
    project.review.clear()
    moved = pile.rename(tmp_path / "moved")
    for searched in ([moved], sorted(each for each in moved.iterdir() if each.name != RECORD_NAME)):
        results = project.review.sort(searched)
        assert {Path(one.path).relative_to(moved).as_posix() for one in results} == set(originals)
    project.rename("red", "crimson")
    assert copy_into_folders(project.review.results(), moved / inner).left == ()
    assert originals.items() <= files(moved).items()


def test_a_retouched_copy_is_no_original_but_a_new_file_among_originals_is(project, pile):
    for out, expected in ((pile / "sorted", 0), (pile, 1)):
        copy_into_folders(project.review.sort([pile]), out)
        (newcomer,) = write_swatches(out / "red", "red", 1, 99)
        assert len(project.review.sort([pile]).only([str(newcomer)])) == expected
    copy_into_folders(project.review.results(), pile)
    assert (pile / "red" / "red 0 (2).png").read_bytes() == (pile / "red 0.png").read_bytes()


def test_copies_are_known_where_a_folder_answers_to_either_case(project, pile):
    out = pile / "sorted"
    (out / "Red").mkdir(parents=True)
    if not (out / "red").exists():
        (out / "red").symlink_to("Red")
    copy_into_folders(project.review.sort([pile]), out)
    report = copy_into_folders(project.review.sort([pile]), out)
    assert (report.copied, report.already_there, report.left) == (0, 4 * EACH, ())


def test_an_export_can_be_sorted_further_on_purpose(project, pile):
    copy_into_folders(project.review.sort([pile]), pile / "sorted")
    assert len(project.review.sort([pile / "sorted" / "red"])) == EACH


def test_subfolders_are_kept_on_request_with_no_second_copy(project, pile, tmp_path):
    (pile / "site 1" / "May").mkdir(parents=True)
    (pile / "red 0.png").rename(pile / "site 1" / "May" / "red 0.png")
    results = project.review.sort([pile])
    copy_into_folders(results, tmp_path / "out")
    report = copy_into_folders(results, tmp_path / "out", subfolders=True)
    assert (report.copied, report.moved) == (0, 1)
    copy_into_folders(results, tmp_path / "fresh", subfolders=True)
    assert files(tmp_path / "out") == files(tmp_path / "fresh")
    assert {"red/site 1/May/red 0.png", "red/red 1.png"} <= files(tmp_path / "out").keys()


def test_a_torn_or_foreign_record_moves_nothing_from_outside(project, pile, tmp_path):
    out, outside = tmp_path / "out", tmp_path / "mine" / "red 0.png"
    results = project.review.sort([pile / "red 0.png"])
    copy_into_folders(results, out)
    (out / "red").rename(outside.parent)
    (out / "link").symlink_to(outside.parent)
    lines = (out / RECORD_NAME).read_text()
    places = ("../mine/", f"{outside.parent.as_posix()}/", "link/")
    record = "".join(lines.replace('"red/', f'"{place}') for place in places)
    (out / RECORD_NAME).write_text(f'{record}\n[1]\n{{"copy": [1]}}\n{{"gone": []}}\n{{"co')
    assert (copy_into_folders(results, out).copied, outside.exists()) == (1, True)
    assert copy_into_folders(results, out).copied == 0


def test_a_file_that_changed_or_vanished_is_named(project, pile, tmp_path):
    results = project.review.sort([pile / "red 0.png", pile / "red 1.png"])
    shutil.copy(pile / "blue 0.png", pile / "red 0.png")
    (pile / "red 1.png").unlink()
    changed, vanished = copy_into_folders(results, tmp_path / "out").skipped
    assert "changed" in changed.reason
    assert "not found" in vanished.reason


def test_a_full_disk_leaves_no_half_file(project, pile, tmp_path, monkeypatch):
    results = project.review.sort([pile])

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(HandfulError, match="Make room"):
        copy_into_folders(results, tmp_path / "out")
    assert files(tmp_path / "out") == {}


KILLED = """
import main, os, sys
from handful.core.project import Project

def die_half_way(descriptor):
    os.truncate(descriptor, os.fstat(descriptor).st_size // 2)
    os._exit(9)

os.fsync = die_half_way
Project.open(sys.argv[1]).outputs.copy_into(sys.argv[2])
"""


def test_a_kill_leaves_no_half_picture_and_the_next_run_tidies_up(
    project, two_colours, pile, tmp_path
):
    out, picture = tmp_path / "out", pile / "red 0.png"
    project.review.sort([picture])
    command = [sys.executable, "-c", KILLED, two_colours, out]
    assert subprocess.run(command, cwd=CHECKOUT).returncode == 9
    assert (len([*(out / "red").iterdir()]), find_images([out])) == (1, [])
    assert project.outputs.copy_into(out).copied == 1
    left = {file.name: file.read_bytes() for file in (out / "red").iterdir()}
    assert left == {picture.name: picture.read_bytes()}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_what_is_made_of_a_private_file_is_private(project, pile, tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "z", "zip", pile, "red 2.png"))
    (table := tmp_path / "results.csv").touch()
    for private in (pile / "red 0.png", archive, table):
        private.chmod(0o600)
    project.review.sort([pile / "red 0.png", pile / "red 1.png", archive])
    project.outputs.copy_into(tmp_path / "out")
    project.outputs.write_sidecars()
    project.outputs.save_table(table)
    made = [*sorted((tmp_path / "out" / "red").iterdir()), *sorted(pile.glob("*.xmp")), table]
    usual = (pile / "red 1.png").stat().st_mode & 0o777
    assert [file.stat().st_mode & 0o777 for file in made] == [0o600, usual, 0o600] * 2
