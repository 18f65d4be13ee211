"""What sync clients and virus scanners do to a project, open or not."""

import os
import shutil
import socket
import sqlite3
import threading
from contextlib import closing

import pytest

from handful.core.common import alerts
from handful.core.errors import HandfulError
from handful.core.project import Project
from handful.core.storage import project_file
from handful.core.storage.store import Change
from tests.support.projects import names, picture, pictures
from tests.support.windows import held, not_on_windows, on_windows

BOTH = ["red", "green"]
renaming = not_on_windows("a file that is open can't be renamed or replaced")


@pytest.fixture
def heard():
    stop = alerts.listen((texts := []).append)
    yield texts
    stop()


@pytest.fixture
def path(taught_project):
    return taught_project.store.path


@pytest.fixture
def elsewhere(path, tmp_path_factory):
    """The project as another computer has it."""
    return shutil.copy(path, tmp_path_factory.mktemp("elsewhere") / path.name)


def teach(path, colour):
    with Project.open(path) as project:
        project.teach(pictures(colour, 2), colour)


def names_in(path):
    with Project.open(path) as project:
        return names(project)


def overwrite(source, target):
    with target.open("r+b") as file:
        file.write(source.read_bytes())
        file.truncate()


ways = pytest.mark.parametrize("put", [overwrite, pytest.param(os.replace, marks=renaming)])


@ways
def test_a_newer_version_is_followed_quietly(taught_project, path, elsewhere, heard, put):
    teach(elsewhere, "blue")
    put(elsewhere, path)
    taught_project.teach(pictures("pink", 2), "pink")
    assert names_in(path) == [*BOTH, "blue", "pink"]
    assert not heard


@ways
@pytest.mark.parametrize("theirs", [[], ["blue"]])
def test_a_version_without_our_work_is_announced(
    taught_project, path, elsewhere, heard, put, theirs
):
    for colour in theirs:
        teach(elsewhere, colour)
    taught_project.teach(pictures("pink", 2), "pink")
    put(elsewhere, path)
    taught_project.teach(pictures("grey", 2), "grey")
    assert names(taught_project) == [*BOTH, *theirs, "grey"]
    (text,) = heard
    assert "lacks some of its changes" in text
    if put is os.replace:
        (kept,) = path.parent.glob("*conflicted copy*")
        assert kept.name in text
        assert names_in(kept) == [*BOTH, "pink"]
    assert names_in(path) == [*BOTH, *theirs, "grey"]


@renaming
def test_work_is_kept_if_the_file_is_replaced_just_before_closing(taught_project, path, elsewhere):
    taught_project.teach(pictures("pink", 2), "pink")
    elsewhere.replace(path)
    taught_project.close()
    assert [names_in(kept) for kept in path.parent.glob("*conflicted*")] == [[*BOTH, "pink"]]


@renaming
def test_a_version_that_the_client_has_renamed_is_not_copied(
    taught_project, path, elsewhere, heard
):
    taught_project.teach(pictures("pink", 2), "pink")
    kept = path.rename(path.with_stem("colours.sync-conflict-1"))
    elsewhere.replace(path)
    assert names(taught_project) == BOTH
    assert kept.name in heard[0]
    assert set(path.parent.iterdir()) == {path, kept}


@renaming
@pytest.mark.parametrize("left", [None, b"half a download"])
def test_a_project_that_has_gone_still_answers_and_can_be_saved(taught_project, path, heard, left):
    away = path.rename(path.with_name("away"))
    if left:
        path.write_bytes(left)
    assert taught_project.classify(picture("red", 9))[0].best == "red"
    with pytest.raises(HandfulError, match="no change can be saved"):
        taught_project.teach(pictures("pink", 2), "pink")
    assert len(heard) == 1
    taught_project.save_copy(copy := path.with_stem("copy"))
    assert names_in(copy) == BOTH
    away.replace(path)
    taught_project.teach(pictures("pink", 2), "pink")
    assert names_in(path) == [*BOTH, "pink"]


def test_other_processes_raise_no_alert(taught_project, path, heard, monkeypatch):
    monkeypatch.setattr(project_file, "WRITERS_KEPT", 2)
    for number in range(4):
        with Project.open(path) as other:
            other.undo() if number == 0 else other.store.commit(Change(settings={"n": number}))
    assert (names(taught_project), heard) == ([], [])


@pytest.mark.parametrize(
    ("ending", "told"),
    [
        (" (Shop's conflicted copy 2026-01-02)", True),
        (" (In Konflikt stehende Kopie von Laden 2026-01-02)", True),
        (".sync-conflict-20260102-030405-ABCDEFG", True),
        ("-DESKTOP-4F2K9QZ", True),
        ("-{here}-2", True),
        (" 2", False),
        ("-old", False),
        ("ofconflict", False),
    ],
)
def test_a_conflict_copy_is_named_on_opening(path, heard, ending, told):
    ending = ending.format(here=socket.gethostname().partition(".")[0])
    (copy := path.with_stem(path.stem + ending)).touch()
    Project.open(path).close()
    assert [copy.name in text for text in heard] == [True] * told


def journal_of_a_change(path):
    """As a client copies it during a commit."""
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")  # so that it is marked as complete at once
        database.execute("BEGIN")
        database.execute("CREATE TABLE added (value)")
        journal = path.with_name(f"{path.name}-journal").read_bytes()
        database.commit()
    return journal


def test_a_journal_from_an_older_version_is_set_aside(elsewhere, heard):
    journal = journal_of_a_change(elsewhere)
    teach(elsewhere, "blue")
    before = elsewhere.read_bytes()
    elsewhere.with_name(f"{elsewhere.name}-journal").write_bytes(journal)
    assert names_in(elsewhere) == [*BOTH, "blue"]
    assert elsewhere.read_bytes() == before
    assert ["another version" in text for text in heard] == [True]


def test_a_change_that_its_journal_takes_back_is_announced(elsewhere, heard):
    before = elsewhere.read_bytes()
    elsewhere.with_name(f"{elsewhere.name}-journal").write_bytes(journal_of_a_change(elsewhere))
    assert names_in(elsewhere) == BOTH
    assert elsewhere.read_bytes() == before
    assert ["taken back" in text for text in heard] == [True]


def test_the_journal_of_a_writer_at_work_is_left_alone(taught_project, path, heard):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("BEGIN")
        database.execute("CREATE TABLE added (value)")
        assert (names(taught_project), heard) == (BOTH, [])
        assert path.with_name(f"{path.name}-journal").exists()


def test_a_brief_lock_is_waited_for(taught_project, path):
    with closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as other:
        other.execute("BEGIN EXCLUSIVE")
        (release := threading.Timer(0.2, other.rollback)).start()
        taught_project.teach(pictures("pink", 2), "pink")
        release.join()
    assert names_in(path) == [*BOTH, "pink"]


@on_windows
def test_a_project_that_was_held_as_it_opened_does_not_stay_read_only(elsewhere):
    with held(elsewhere):
        project = Project.open(elsewhere)
    with project:
        project.teach(pictures("pink", 2), "pink")
    assert names_in(elsewhere) == [*BOTH, "pink"]
    assert [*elsewhere.parent.iterdir()] == [elsewhere]


def test_a_scanner_that_reads_the_journal_does_not_undo_the_change(taught_project, path, heard):
    with taught_project.store.writing() as database:
        database.execute("REPLACE INTO settings VALUES ('credit', '\"kept\"')")
        scanner = path.with_name(f"{path.name}-journal").open("rb")
    scanner.close()
    with Project.open(path) as project:
        assert (project.snapshot().credit, heard) == ("kept", [])
