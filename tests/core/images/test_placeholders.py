"""A folder whose files a sync client keeps online."""

import io
from pathlib import Path
from types import SimpleNamespace

import pytest

from handful.core.images import placeholders
from handful.core.images.finding import find_classes, find_images
from handful.core.outputs.watching import Watcher
from tests.support.trees import JPEG, names, tree, write


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that have been opened."""
    files, open_file = [], io.open

    def watched(file, *arguments, **options):
        files.append(Path(file).name)
        return open_file(file, *arguments, **options)

    return lambda: monkeypatch.setattr(io, "open", watched) or files


@pytest.mark.parametrize(
    ("status", "online"),
    [
        ({"st_file_attributes": 0x401620}, True),  # OneDrive, online only
        ({"st_file_attributes": 0x80420}, False),  # "Always keep on this device"
        ({"st_flags": 0x40000020}, True),  # iCloud
        ({}, False),
    ],
)
def test_a_placeholder_is_known_by_its_attributes(status, online):
    assert placeholders.is_placeholder(SimpleNamespace(**status)) == online


def test_a_search_downloads_nothing(tmp_path, monkeypatch, opened):
    tree(tmp_path, "1.jpg", "film.mp4", "old.zip", "scan", "notes.dat", "sheet.xlsx", "._1.jpg")
    monkeypatch.setattr(placeholders, "is_placeholder", lambda status: True)
    files = opened()
    found = find_images([tmp_path])
    (one,) = find_classes([tmp_path])
    Watcher([tmp_path]).look()
    assert files == []
    assert names(found) == names(one.train) == ["1.jpg", "film.mp4", "old.zip", "scan"]
    assert [source.problem for source in found] == [None] + [placeholders.NOT_DOWNLOADED] * 3
    assert find_images([tmp_path / "film.mp4"])[0].read() == JPEG  # asked for by name


def test_documents_are_not_opened_where_nothing_marks_them(tmp_path, opened):
    for name in ("report.PDF", "song.mp3", "talk.pptx", "film.mp4", "shop.handful", "unknown.dat"):
        write(tmp_path / name, b"")
    files = opened()
    assert names(find_images([tmp_path])) == ["film.mp4"]
    assert files == ["unknown.dat"]
