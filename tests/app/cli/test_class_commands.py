import pytest

from handful.core.project import Project
from tests.support.review import write_swatches


@pytest.fixture
def sizes(two_colours):
    def read():
        with Project.open(two_colours) as project:
            return {one.name: one.examples for one in project.snapshot().classes}

    return read


def test_a_merged_class_splits_again_as_proposed(run, sizes):
    run("merge", "red", "green", "--into", "both")
    proposal = run("split", "both").out.splitlines()[1:]
    assert sizes() == {"both": 12}
    first, second = ("red", "green") if "red " in proposal[0] else ("green", "red")
    run("split", "both", "--into", first, second)
    assert sizes() == {"red": 6, "green": 6}
    assert run("examples", "red").out.count("red ") == 12  # the class, and the file's name
    run("undo")
    assert sizes() == {"both": 12}


def test_a_mislabelled_example_is_listed_and_moved_by_its_path(run, sizes, tmp_path, monkeypatch):
    (stray,) = write_swatches(tmp_path / "more", "green", 1, 99)
    run("teach", stray, "--name", "red")
    (_, line) = run("examples", "--mislabelled").out.splitlines()
    assert line.split()[1:3] == ["red", "green"]
    monkeypatch.chdir(stray.parent)
    run("move", stray.name, "--into", "green")
    assert sizes() == {"red": 6, "green": 7}
    assert run("examples", "--mislabelled").out == ""
    run("remove", line.split()[0])
    assert sizes() == {"red": 6, "green": 6}
    assert "no example" in run("remove", stray.name, status=1).err


def test_a_picture_of_two_classes_must_be_given_by_number(run, tmp_path):
    shared = next((tmp_path / "shots").glob("red*"))
    run("teach", shared, "--name", "green")
    assert "Give its number" in run("remove", shared, status=1).err


def test_a_class_takes_a_code_and_a_description(run, two_colours):
    run("edit", "red", "--code", "0042", "--describe", "like a tomato")
    run("edit", "red", "--describe", "")
    assert "--code" in run("edit", "red", status=1).err
    with Project.open(two_colours) as project:
        red = project.snapshot().classes[0]
    assert (red.code, red.description) == ("0042", "")


def test_a_refusal_changes_nothing(run, sizes):
    assert "no class called 'gren'" in run("merge", "red", "gren", "--into", "x", status=1).err
    assert "two classes" in run("merge", "red", "--into", "x", status=1).err
    assert "no class called 'gren'" in run("delete", "red", "gren", status=1).err
    assert sizes() == {"red": 6, "green": 6}
    run("delete", "red", "green")
    assert sizes() == {}


def test_a_change_that_costs_another_class_accuracy_says_so(run, tmp_path):
    for colour in ("red", "blue"):
        write_swatches(tmp_path / "mixed", colour, 6, 50)
    run("teach", tmp_path / "mixed")
    assert "red fell from" in run("split", "mixed", "--into", "one", "two").out
