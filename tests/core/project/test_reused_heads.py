"""A head is reused only where fitting it again would give the same one."""

import shutil

import pytest

from handful.core.actions import refitting
from handful.core.common.results import Group, Lesson
from handful.core.errors import Cancelled
from handful.core.jobs import Job
from handful.core.project import Project
from tests.support.projects import answers, names, pictures


@pytest.fixture
def fits(monkeypatch):
    counted, fit_head = [], refitting.fit_head
    monkeypatch.setattr(refitting, "fit_head", lambda *a: counted.append(1) or fit_head(*a))
    return counted


def renamed(lesson, name, shots=slice(None)):
    return Lesson((Group(name, lesson.groups[0].shots[shots]),))


def test_teaching_what_was_advised_on_fits_once(taught_project, tmp_path, fits):
    lesson = taught_project.prepare(pictures("blue", 5), "b")
    with Project.open(shutil.copy(taught_project.store.path, tmp_path / "twin.handful")) as twin:
        twin.teach(renamed(lesson, "blue"))
        expected = answers(twin)
    fits.clear()
    taught_project.advise(lesson)
    taught_project.advise(renamed(lesson, "bl"))
    taught_project.teach(renamed(lesson, "blue"))
    assert len(fits) == 1
    assert answers(taught_project) == expected


@pytest.mark.parametrize(("name", "shots"), [("blue", slice(4)), ("red", slice(None))])
def test_other_pictures_or_another_class_are_fitted_again(taught_project, fits, name, shots):
    lesson = taught_project.prepare(pictures("blue", 5), "blue")
    taught_project.advise(lesson)
    taught_project.teach(renamed(lesson, name, shots))
    assert len(fits) == 2


def test_advice_is_not_reused_after_another_program_made_a_change(taught_project):
    lesson = taught_project.prepare(pictures("blue", 5), "blue")
    taught_project.advise(lesson)
    with Project.open(taught_project.store.path) as other:
        other.delete("red")
    taught_project.teach(lesson)
    assert names(taught_project) == ["green", "blue"]
    assert len(taught_project.head.means) == 2


def test_a_cancelled_undo_changes_nothing_though_its_head_is_at_hand(taught_project):
    taught_project.teach(pictures("blue", 5), "blue")
    job = Job()
    job.cancel.set()
    with pytest.raises(Cancelled):
        taught_project.undo(job)
    assert "blue" in names(taught_project)


def test_undo_and_redo_reuse_recent_heads_and_save_them(taught_project, fits):
    before = answers(taught_project), taught_project.snapshot().classes
    taught_project.teach(pictures("blue", 5), "blue")
    after = answers(taught_project), taught_project.snapshot().classes
    for step, expected in ((taught_project.undo, before), (taught_project.redo, after)):
        step()
        with Project.open(taught_project.store.path) as reopened:
            assert (answers(reopened), reopened.snapshot().classes) == expected
    assert len(fits) == 1
