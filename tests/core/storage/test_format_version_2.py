"""A project saved in format 2 must go on giving these answers. Never remake the file."""

import json
import shutil
from pathlib import Path

import pytest

from handful.core.learning.large.head import LargeHead
from handful.core.project import Project
from tests.core.storage.test_migration import layout
from tests.support.projects import names, pictures

SAVED = Path(__file__).with_name("version_2")


@pytest.fixture
def saved(tmp_path):
    with Project.open(shutil.copy(SAVED / "colours.handful", tmp_path / "old.handful")) as project:
        yield project


def assert_the_old_answers(project):
    for file, expected in json.loads((SAVED / "answers.json").read_bytes()).items():
        (answer,) = project.classify(SAVED.with_name("version_1") / file)
        assert [answer.label, answer.best, answer.confidence] == pytest.approx(expected, abs=0.02)


def test_it_gives_the_answers_that_it_gave(saved, empty_project):
    assert_the_old_answers(saved)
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


def test_a_large_one_gets_its_own_head_back_from_undo(saved, large_above):
    large_above(3)
    saved.teach(pictures("pink", 2), "pink")
    assert isinstance(saved.head, LargeHead)
    with Project.open(saved.store.path) as reopened:
        reopened.undo()
        assert not isinstance(reopened.head, LargeHead)
        assert_the_old_answers(reopened)
