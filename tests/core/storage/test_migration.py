"""Format 1 becomes format 2 whole, or not at all."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from handful.core.backbones.catalogue import CATALOGUE, is_catalogued, resolve
from handful.core.backbones.spec import BackboneSpec
from handful.core.errors import HandfulError
from handful.core.project import Project
from handful.core.storage import migrations
from handful.core.storage.schema import FORMAT_VERSION
from handful.core.storage.store import Store
from tests.support.data import CHECKOUT
from tests.support.projects import answers, pictures

SAVED = Path(__file__).with_name("version_1") / "colours.handful"

# Dies at the nth statement, with a cache so small that pages have already reached the file.
KILLED = """
import os, signal, sys, itertools, main
from handful.core.storage import project_file, store
opened, counter = project_file.open_database, itertools.count()
def watched(path):
    database = opened(path)
    database.execute("PRAGMA cache_size = 1")
    def count(statement):
        if not statement.startswith("SELECT") and next(counter) == int(sys.argv[2]):
            os.kill(os.getpid(), signal.SIGKILL)
    database.set_trace_callback(count)
    return database
project_file.open_database = watched
store.Store(store.Path(sys.argv[1]))
"""


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(SAVED, tmp_path / "old.handful"))


def run(path, *statements):
    with closing(sqlite3.connect(path)) as database, database:
        return [database.execute(statement).fetchall() for statement in statements][-1]


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return migrations.version_of(database), list(database.iterdump())


def layout(path):
    names = run(path, "SELECT type, name FROM sqlite_master WHERE sql IS NOT NULL")
    return {name: run(path, f"PRAGMA {kind}_info({name})") for kind, name in names}


def test_a_migrated_file_has_the_tables_of_a_new_one(old, empty_project):
    Project.open(old).close()
    assert run(old, "PRAGMA user_version") == [(FORMAT_VERSION,)]
    assert layout(old) == layout(empty_project.store.path)


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
@pytest.mark.parametrize("statement", [10, 16, 22])
def test_a_kill_in_the_middle_leaves_format_1_as_it_was(old, statement):
    before = dump(old)
    command = [sys.executable, "-c", KILLED, old, str(statement)]
    assert subprocess.run(command, cwd=CHECKOUT).returncode == -signal.SIGKILL
    assert Path(f"{old}-journal").exists()
    assert dump(old) == before
    with Project.open(old) as project:
        assert len(project.snapshot().classes) == 4


def test_a_stop_between_migrating_and_scoring_loses_nothing(old, tmp_path):
    with Project.open(shutil.copy(old, tmp_path / "twin.handful")) as twin:
        expected = twin.snapshot().classes, twin.snapshot().sessions, answers(twin)
    Store(old).close()
    with Project.open(old) as project:
        assert (
            project.snapshot().classes,
            project.snapshot().sessions,
            answers(project),
        ) == expected


def test_a_base_model_is_used_as_it_stands(old, tmp_path):
    run(old, "UPDATE settings SET value = 'true' WHERE key = 'base_model'")
    before = old.read_bytes()
    with Project.open(old) as base, Project.create(tmp_path / "p.handful", base=old) as project:
        assert [one[0] for one in answers(project)] == [one[0] for one in answers(base)]
        project.teach(pictures("grey", 2), "grey")
        with pytest.raises(HandfulError, match="never changes"):
            base.rename("red", "rose")
    assert old.read_bytes() == before


def test_a_file_that_cannot_be_written_to_still_answers(old, monkeypatch):
    from handful.core.storage import database

    connect, before = database.connect, old.read_bytes()
    monkeypatch.setattr(database, "connect", lambda path, _: connect(path, "ro"))
    with Project.open(old) as project:
        assert project.snapshot().sessions[-1].all.images == 12
        with pytest.raises(HandfulError, match="read-only"):
            project.rename("red", "rose")
    assert old.read_bytes() == before


def test_corrections_are_recognised_by_their_step_in_the_history(old):
    run(old, "UPDATE revisions SET label = 'Correct 黄色' WHERE number = 1")
    with Project.open(old) as project:
        assert "Corrections only" in project.snapshot().classes[-1].no_figure


@pytest.mark.parametrize(
    ("then", "now"), [("fast", "fast"), ("default", "quick"), ("accurate", "dinov2-b")]
)
def test_a_project_keeps_its_backbone_under_its_present_name(old, then, now):
    (network,) = resolve(now).networks
    record = {key: value for key, value in network.to_record().items() if key != "part"}
    text = json.dumps(record | {"name": then})
    run(old, f"UPDATE settings SET value = '{text}' WHERE key = 'backbone'")
    with closing(Store(old)) as store:
        spec = BackboneSpec.from_record(store.settings["backbone"])
    assert (spec.name, spec.fingerprint) == (now, network.fingerprint)
    assert is_catalogued(spec) and spec != CATALOGUE["default"]
    assert run(old, "SELECT DISTINCT network FROM embeddings") == [(network.fingerprint,)]
