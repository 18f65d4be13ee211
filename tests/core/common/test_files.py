"""Writing over a file that another program has open."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from handful.core.common import files, paths
from handful.core.errors import HandfulError


@pytest.fixture
def held(tmp_path, monkeypatch):
    """A file that is open until `release`. Other systems are made to behave as Windows does."""
    (path := tmp_path / "results.csv").write_bytes(b"old")
    monkeypatch.setattr(files, "PAUSES", (0.001, 0.001))
    with ExitStack() as stack:
        stream, replace = stack.enter_context(path.open("rb")), Path.replace

        def as_on_windows(source, target):
            if not stream.closed:
                raise PermissionError
            return replace(source, target)

        if os.name != "nt":
            monkeypatch.setattr(paths, "ON_WINDOWS", True)
            monkeypatch.setattr(Path, "replace", as_on_windows)
        yield path, stream.close


def write(path, content):
    with files.written_whole(path) as scratch:
        scratch.write_bytes(content)


def test_a_brief_hold_is_waited_for(held, monkeypatch):
    path, release = held
    monkeypatch.setattr(files.time, "sleep", lambda _: release())
    write(path, b"new")
    assert path.read_bytes() == b"new"


def test_a_lasting_hold_is_named_and_leaves_the_file(held):
    path, _ = held
    with pytest.raises(HandfulError, match="open in another program"):
        write(path, b"new")
    assert [(one, one.read_bytes()) for one in path.parent.iterdir()] == [(path, b"old")]


def test_a_held_file_of_the_same_content_will_do(held):
    path, _ = held
    write(path, b"old")
    assert [*path.parent.iterdir()] == [path]
