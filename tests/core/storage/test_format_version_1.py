"""A project saved in format 1 must go on opening whole. Never remake the file."""

import shutil
from pathlib import Path

import pytest

from handful.core.project import Project
from tests.support.projects import assert_no_worse, names, pictures

SAVED = Path(__file__).with_name("version_1")


@pytest.fixture
def saved(tmp_path):
    with Project.open(shutil.copy(SAVED / "colours.handful", tmp_path)) as project:
        yield project


def test_it_answers_no_worse(saved):
    assert_no_worse(saved, SAVED)


def test_its_sessions_pictures_and_history_are_whole(saved):
    snapshot = saved.snapshot()
    assert [(one.number, one.all.images) for one in snapshot.sessions] == [(0, 9), (1, 12)]
    assert (snapshot.strictness, snapshot.undo) == (0.8, "Delete pink")
    assert [one.source for one in saved.examples("黄色")] == [f"yellow/{n}.png" for n in range(3)]
    saved.undo()
    saved.teach(pictures("grey", 2), "grey")
    assert names(saved) == ["red", "green", "blue", "黄色", "pink", "grey"]
