"""A close look saved in format 4 must go on opening whole. Never remake the file."""

import shutil
from pathlib import Path

import pytest

from handful.core.common.boxes import Box
from handful.core.project import Project
from tests.core.storage.test_migration import layout
from tests.support.projects import assert_no_worse, names

SAVED = Path(__file__).with_name("version_4")


@pytest.fixture
def saved(tmp_path, empty_project):
    """It uses the weights that `empty_project` has brought to this computer."""
    with Project.open(shutil.copy(SAVED / "colours.handful", tmp_path / "old.handful")) as project:
        yield project


def test_it_answers_no_worse(saved, empty_project):
    assert_no_worse(saved, SAVED)
    assert layout(saved.store.path) == layout(empty_project.store.path)


def test_its_marks_decisions_and_history_are_whole(saved, monkeypatch):
    snapshot = saved.snapshot()
    assert (snapshot.look, snapshot.undo, snapshot.redo) == ("close", "Correct red", "Delete green")
    assert snapshot.classes[0].code == "007" and len(saved.examples()) == 7
    assert saved.examples("blue")[0].boxes == (Box(0.25, 0.25, 0.75, 0.75),)
    monkeypatch.chdir(SAVED)
    assert [(one.status, one.label) for one in saved.review.sort()] == [
        ("predicted", "green"),
        ("ignored", None),
        ("decided", "red"),
    ]
    saved.redo()
    assert names(saved) == ["red", "blue"]
