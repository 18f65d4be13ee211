"""A large project saved in format 3 must go on opening whole. Never remake the file."""

import shutil
from pathlib import Path

import pytest

from handful.core.learning.method import METHODS
from handful.core.project import Project
from tests.core.storage.test_migration import layout
from tests.support.projects import assert_no_worse, names

SAVED = Path(__file__).with_name("version_3")


@pytest.fixture
def saved(tmp_path):
    with Project.open(shutil.copy(SAVED / "colours.handful", tmp_path / "old.handful")) as project:
        yield project


def test_it_answers_no_worse_with_the_present_settings(saved, empty_project):
    assert_no_worse(saved, SAVED)
    assert layout(saved.store.path) == layout(empty_project.store.path)
    assert saved.store.method.glance_doubt == METHODS["default"].glance_doubt


def test_what_was_set_aside_is_learned_from_and_the_users_own_tests_are_not(saved):
    tests = [one.source for one in saved.examples() if one.held_out]
    assert [one for one in tests if one.startswith(("many", "split"))] == [
        "split/test/grey/200.png",
        "split/test/grey/201.png",
    ]
    saved.undo()
    assert sum(one.source.startswith("many") for one in saved.examples("pink")) == 16
    assert not any(one.held_out for one in saved.examples("pink"))
    saved.undo()
    assert not any(one.source.startswith("many") for one in saved.examples())
    saved.redo()
    saved.redo()
    assert names(saved) == ["red", "green", "blue", "黄色", "grey", "pink"]
