import pytest

from handful.app.cli.main import main
from handful.core.project import Project
from tests.support.review import write_swatches


@pytest.fixture
def handful(capsys, two_colours):
    def run(command, *arguments, status=0):
        assert main([command, str(two_colours), *map(str, arguments)]) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def sizes(two_colours):
    def read():
        with Project.open(two_colours) as project:
            return {one.name: one.examples for one in project.snapshot().classes}

    return read


def test_a_merged_class_splits_again_as_proposed(handful, sizes):
    handful("merge", "red", "green", "--into", "both")
    proposal = handful("split", "both").out.splitlines()[1:]
    assert sizes() == {"both": 12}
    first, second = ("red", "green") if "red " in proposal[0] else ("green", "red")
    handful("split", "both", "--into", first, second)
    assert sizes() == {"red": 6, "green": 6}
    assert handful("examples", "red").out.count("red ") == 12  # the class, and the file's name
    handful("undo")
    assert sizes() == {"both": 12}


def test_a_mislabelled_example_is_listed_and_moved_by_its_path(
    handful, sizes, tmp_path, monkeypatch
):
    (stray,) = write_swatches(tmp_path / "more", "green", 1, 99)
    handful("teach", stray, "--name", "red")
    (_, line) = handful("examples", "--mislabelled").out.splitlines()
    assert line.split()[1:3] == ["red", "green"]
    monkeypatch.chdir(stray.parent)
    handful("move", stray.name, "--into", "green")
    assert sizes() == {"red": 6, "green": 7}
    assert handful("examples", "--mislabelled").out == ""
    handful("remove", line.split()[0])
    assert sizes() == {"red": 6, "green": 6}
    assert "no example" in handful("remove", stray.name, status=1).err


def test_a_picture_of_two_classes_must_be_given_by_number(handful, tmp_path):
    shared = next((tmp_path / "shots").glob("red*"))
    handful("teach", shared, "--name", "green")
    assert "Give its number" in handful("remove", shared, status=1).err


def test_a_class_takes_a_code_and_a_description(handful, two_colours):
    handful("edit", "red", "--code", "0042", "--describe", "like a tomato")
    handful("edit", "red", "--describe", "")
    assert "--code" in handful("edit", "red", status=1).err
    with Project.open(two_colours) as project:
        red = project.snapshot().classes[0]
    assert (red.code, red.description) == ("0042", "")


def test_a_refusal_changes_nothing(handful, sizes):
    assert "no class called 'gren'" in handful("merge", "red", "gren", "--into", "x", status=1).err
    assert "two classes" in handful("merge", "red", "--into", "x", status=1).err
    assert "no class called 'gren'" in handful("delete", "red", "gren", status=1).err
    assert sizes() == {"red": 6, "green": 6}
    handful("delete", "red", "green")
    assert sizes() == {}


def test_a_change_that_costs_another_class_accuracy_says_so(handful, tmp_path):
    for colour in ("red", "blue"):
        write_swatches(tmp_path / "mixed", colour, 6, 50)
    handful("teach", tmp_path / "mixed")
    assert "red fell from" in handful("split", "mixed", "--into", "one", "two").out
