import os
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from handful.core.backbones.catalogue import CATALOGUE
from handful.core.backbones.downloads.weights import NeedsDownload
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.project import Project
from handful.core.storage.bases import bundled_bases, is_base_model
from handful.core.storage.schema import FORMAT_VERSION
from tests.support.projects import answers, names, picture, pictures


def altered(project, folder, statement):
    path = shutil.copy(project.store.path, folder / "altered.handful")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)
    return path


def test_a_copy_of_the_one_file_is_the_whole_project(taught_project, tmp_path):
    assert [path.name for path in tmp_path.iterdir()] == ["colours.handful"]
    name = "ü #?% + 🙂.handful".replace("?", "" if os.name == "nt" else "?")
    copy = shutil.copy(taught_project.store.path, tmp_path / name)
    with Project.open(copy) as project:
        assert answers(project) == answers(taught_project)
        assert project.examples("red") == taught_project.examples("red")


def test_nothing_is_made_over_a_project(taught_project, tmp_path):
    path = taught_project.store.path
    before = path.read_bytes()
    for attempt in (Project.create, taught_project.export_base, taught_project.export_onnx):
        with pytest.raises(HandfulError, match="exists already"):
            attempt(path)
    assert path.read_bytes() == before


def test_a_failed_start_leaves_no_file(tmp_path, tiny_backbone):
    (tmp_path / "nothing").mkdir()
    with pytest.raises(HandfulError, match="No images"):
        Project.create(tmp_path / "p.handful", folder=tmp_path / "nothing", backbone=tiny_backbone)
    assert [path.name for path in tmp_path.iterdir()] == ["nothing"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (f"PRAGMA user_version = {FORMAT_VERSION + 1}", "newer Handful"),
        ("PRAGMA application_id = 7", "not a Handful project"),
        ("DROP TABLE classes", "damaged"),
        ("DELETE FROM classes", "damaged"),
        ("DELETE FROM embeddings", "damaged"),
        ("DELETE FROM arrays WHERE name = 'head'", "damaged"),
        ("UPDATE arrays SET checksum = checksum + 1 WHERE name = 'head'", "damaged"),
        ("UPDATE settings SET value = '{' WHERE key = 'method'", "damaged"),
        ("CREATE TRIGGER t AFTER INSERT ON images BEGIN DELETE FROM classes; END", "damaged"),
    ],
)
def test_each_kind_of_bad_file_has_its_message(taught_project, tmp_path, statement, message):
    path = altered(taught_project, tmp_path, statement)
    with pytest.raises(HandfulError, match=message), Project.open(path) as project:
        project.classify(picture("red", 9))
        project.teach(picture("blue", 0), "blue")


def test_other_files_and_half_a_file(taught_project, tmp_path):
    whole = taught_project.store.path.read_bytes()
    cases = {
        b"": "not a Handful",
        b"notes\n" * 99: "not a Handful",
        whole[: len(whole) // 2]: "damaged",
    }
    for content, message in cases.items():
        (path := tmp_path / "other").write_bytes(content)
        with pytest.raises(HandfulError, match=message):
            Project.open(path)
        assert path.read_bytes() == content
    with pytest.raises(HandfulError, match="no project at"):
        Project.open(tmp_path / "missing.handful")


def test_a_file_cannot_start_a_download_of_its_own_choosing(taught_project, tmp_path):
    change = f"'$.networks[0].repo', 'someone/weights', '$.networks[0].sha256', '{'0' * 64}'"
    statement = f"UPDATE settings SET value = json_set(value, {change}) WHERE key = 'backbone'"
    with Project.open(altered(taught_project, tmp_path, statement)) as project:
        assert names(project) == ["red", "green"]
        with pytest.raises(NeedsDownload):
            project.classify(picture("red", 9))


def test_deleted_pictures_are_gone_once_the_history_is_cleared(taught_project):
    lesson = taught_project.prepare(picture("blue", 0), "private name")
    (shot,) = lesson.groups[0].shots
    traces = [shot.picture[-40:], shot.thumbnail[-40:], shot.source.encode(), b"private name"]
    taught_project.teach(lesson)
    taught_project.delete("private name")
    assert all(trace in taught_project.store.path.read_bytes() for trace in traces)
    before = answers(taught_project)
    taught_project.clear_history()
    assert not any(trace in taught_project.store.path.read_bytes() for trace in traces)
    assert (answers(taught_project), taught_project.snapshot().undo) == (before, None)


def test_a_change_that_lands_in_the_middle_of_another_is_kept(taught_project):
    lesson = taught_project.prepare(pictures("yellow", 3), "yellow")
    with Project.open(taught_project.store.path) as other:

        def interrupt(progress):
            if progress.stage == "Saving" and "blue" not in names(other):
                other.teach(pictures("blue", 3), "blue")

        taught_project.teach(lesson, job=Job(interrupt))
        assert names(other) == ["red", "green", "blue", "yellow"]
        assert answers(other) == answers(taught_project)


def test_racing_writers_lose_nothing(taught_project):
    def teach(colour):
        with Project.open(taught_project.store.path) as project:
            for seed in range(6):
                project.teach(picture(colour, seed), f"{colour} {seed}")

    writers = [threading.Thread(target=teach, args=[colour]) for colour in ("blue", "pink", "grey")]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert (len(names(taught_project)), len(taught_project.snapshot().sessions)) == (20, 19)


@pytest.mark.parametrize("base", bundled_bases(), ids=lambda base: base.name)
def test_a_bundled_base_is_what_its_listing_says(base, tmp_path):
    assert is_base_model(base.path)
    assert base.path.stat().st_size <= 15e6
    with Project.create(tmp_path / "p.handful", base=base.name) as project:
        snapshot = project.snapshot()
        assert (len(snapshot.classes), snapshot.backbone) == (base.classes, base.backbone)
        assert snapshot.credit
        figure = snapshot.sessions[0].all
        assert figure is None if base.name == "everyday" else not figure.estimated
        assert not project.store.pictured()
        if base.backbone in CATALOGUE:
            assert project.backbone_spec == CATALOGUE[base.backbone]


def test_a_copy_is_whole_and_replaces_nothing(taught_project, tmp_path):
    taught_project.save_copy(copy := tmp_path / "copy.handful")
    with pytest.raises(HandfulError, match="exists already"):
        taught_project.save_copy(copy)
    with Project.open(copy) as project:
        assert answers(project) == answers(taught_project)
        assert project.snapshot().undo == taught_project.snapshot().undo


@pytest.mark.parametrize("thumbnails", [False, True])
def test_a_shared_base_has_thumbnails_only_on_request(taught_project, tmp_path, thumbnails):
    taught_project.export_base(base := tmp_path / "base.handful", thumbnails=thumbnails)
    ours = [one.thumbnail if thumbnails else None for one in taught_project.snapshot().classes]
    with Project.create(tmp_path / "theirs.handful", base=base) as theirs:
        assert [one.thumbnail for one in theirs.snapshot().classes] == ours
        assert not theirs.store.pictured()


def test_clearing_the_history_succeeds_without_room_to_shrink_the_file(taught_project):
    class Cramped:
        def __init__(self, database):
            self._database = database

        def __getattr__(self, name):
            return getattr(self._database, name)

        def execute(self, statement, *values):
            if statement != "VACUUM":
                return self._database.execute(statement, *values)
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise error

    taught_project.teach(picture("blue", 0), "private name")
    taught_project.delete("private name")
    file = taught_project.store._file
    file.database = Cramped(file.database)
    taught_project.clear_history()
    assert taught_project.snapshot().undo is None
    assert b"private name" not in taught_project.store.path.read_bytes()
