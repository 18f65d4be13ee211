import os

import pytest

from handful.core.common import paths
from handful.core.common.paths import literal, ordinary, reachable
from handful.core.errors import HandfulError
from handful.core.images.finding import find_images
from handful.core.project import Project
from tests.support.projects import class_folders, names, picture
from tests.support.trees import JPEG


@pytest.mark.parametrize(
    ("usual", "spelled"),
    [
        (r"C:\Photos\cats.\aux.jpg", r"\\?\C:\Photos\cats.\aux.jpg"),
        (r"\\nas\photos\1.jpg", r"\\?\UNC\nas\photos\1.jpg"),
    ],
)
def test_a_windows_path_has_a_literal_spelling(usual, spelled):
    assert literal(usual) == literal(spelled) == literal(usual.replace("\\", "/")) == spelled
    assert ordinary(spelled) == ordinary(usual) == usual


def test_work_goes_on_past_260_characters(tmp_path, tiny_backbone):
    deep = tmp_path.joinpath(*["Ünï 猫 " + "x" * 80] * 3)
    class_folders(reachable(deep / "photos"), ["red", "green"], 2)
    with Project.create(deep / "p.handful", backbone=tiny_backbone) as project:
        project.teach(deep / "photos")
        assert names(project) == ["green", "red"]
        for copied in (4, 0):
            results = project.outputs.sort_for(deep / "sorted", deep / "photos")
            report = project.outputs.copy_into(deep / "sorted", results)
            assert (report.copied, report.skipped) == (copied, ())
        shown = [*results.paths, *report.places.values()]
        assert all(path.startswith(str(deep)) for path in shown)
        assert project.outputs.write_sidecars().skipped == ()
        assert project.outputs.save_table(deep / "results.csv") == 4
    with pytest.raises(HandfulError, match="exists already"):
        Project.create(deep / "p.handful", backbone=tiny_backbone)


def test_names_that_only_other_systems_make_are_read(tmp_path):
    for name in ("cats./1.jpg", "aux/nul.jpg"):
        file = literal(str(tmp_path / name)) if os.name == "nt" else tmp_path / name
        reachable(file).parent.mkdir()
        reachable(file).write_bytes(JPEG)
    found = find_images([tmp_path])
    assert [source.path for source in found] == [
        str(tmp_path / name) for name in ("aux/nul.jpg", "cats./1.jpg")
    ]
    assert [source.read() for source in find_images([one.path for one in found])] == [JPEG] * 2


def test_nothing_is_written_to_a_device(taught_project, tmp_path, monkeypatch):
    taught_project.review.sort([picture("red", 9)])
    monkeypatch.setattr(paths, "ON_WINDOWS", True)
    for write, name in [
        (Project.create, "con.handful"),
        (taught_project.save_copy, "COM1.handful"),
        (taught_project.export_onnx, "aux.onnx"),
        (taught_project.outputs.save_table, "nul.csv"),
        (taught_project.outputs.copy_into, "PRN"),
    ]:
        with pytest.raises(HandfulError, match="for a device"):
            write(tmp_path / name)
