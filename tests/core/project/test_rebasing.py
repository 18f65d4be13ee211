"""A project on a bundled base moves to another backbone by way of that base's other build."""

from types import SimpleNamespace

import pytest

from handful.core.actions import rebasing
from handful.core.errors import HandfulError
from handful.core.project import Project
from tests.support.backbones import save_tiny_dinov2
from tests.support.projects import answers, class_folders, names, picture, pictures

BASE = ("red", "green", "blue")


@pytest.fixture
def builds(tmp_path, tiny_backbone, based_project, monkeypatch):
    """A base with test images, and a listed build of it from fewer pictures."""
    other = str(save_tiny_dinov2(tmp_path / "other", width=32, seed=1))
    old, new = tmp_path / "old base.handful", tmp_path / "new base.handful"
    for path, backbone, count in ((old, tiny_backbone, 16), (new, other, 13)):
        folder = tmp_path / str(count)
        class_folders(folder / "train", BASE, count)
        class_folders(folder / "test", BASE, count // 4, 100)
        with Project.create(folder / "build.handful", folder=folder, backbone=backbone) as build:
            build.export_base(path)
    listed = SimpleNamespace(credit="", backbone="other", path=new)
    monkeypatch.setattr(rebasing, "bundled_bases", lambda: [listed])
    return old, new, other


def test_it_becomes_what_the_other_build_would_have_given_with_its_history(builds, tmp_path):
    old, new, other = builds
    with (
        Project.create(tmp_path / "moved.handful", base=old) as moved,
        Project.create(tmp_path / "twin.handful", base=new) as twin,
    ):
        for project in (moved, twin):
            project.rename("red", "rose")
            project.teach(pictures("yellow", 4), "yellow")
            project.merge(["green", "blue"], "cold")
        moved.change_backbone(other)
        for _ in range(3):
            # Green lies between yellow and the merged class, and `moved` has only copies of yellow.
            nearest = ([answers(it)[at][0] for at in (0, 2, 3)] for it in (moved, twin))
            assert next(nearest) == next(nearest)
            assert [
                (one.name, one.examples, one.test_images) for one in moved.snapshot().classes
            ] == [(one.name, one.examples, one.test_images) for one in twin.snapshot().classes]
            moved.undo()
            twin.undo()
        assert answers(moved) == answers(twin)
        assert moved.snapshot().sessions[0].all == twin.snapshot().sessions[0].all


def test_a_base_with_shots_of_its_own_has_no_other_build(builds, tmp_path):
    old, _, other = builds
    with Project.create(tmp_path / "p.handful", base=old) as project:
        project.teach(picture("yellow", 0), "yellow")
        project.export_base(extended := tmp_path / "extended.handful")
    with Project.create(tmp_path / "q.handful", base=extended) as project:
        with pytest.raises(HandfulError, match="no pictures for another backbone"):
            project.change_backbone(other)
        assert "yellow" in names(project)
