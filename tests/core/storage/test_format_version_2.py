"""A project saved in format 2 must go on opening whole. Never remake the file."""

import shutil
from pathlib import Path

import pytest

from handful.core.project import Project
from tests.core.storage.test_migration import layout
from tests.support.projects import assert_no_worse, names

SAVED = Path(__file__).with_name("version_2")


@pytest.fixture
def saved(tmp_path):
    with Project.open(shutil.copy(SAVED / "colours.handful", tmp_path / "old.handful")) as project:
        yield project


def test_it_answers_no_worse(saved, empty_project):
    assert_no_worse(saved, SAVED)
    assert layout(saved.store.path) == layout(empty_project.store.path)


def test_its_sessions_pictures_and_history_are_whole(saved):
    snapshot = saved.snapshot()
    assert [one.all.images for one in snapshot.sessions] == [9, 12, 15]
    assert (snapshot.undo, snapshot.redo) == ("Correct red", "Delete blue")
    assert snapshot.classes[-1].code == "007" and len(saved.examples()) == 52
    saved.redo()
    assert names(saved) == ["red", "green", "黄色", "grey"]
    for _ in range(5):
        saved.undo()
    assert names(saved) == ["red", "green", "blue", "黄色", "pink"]
