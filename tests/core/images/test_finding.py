import os
import sys
import zipfile

import pytest

from handful.core.errors import Cancelled
from handful.core.images.finding import find_classes, find_images
from handful.core.images.sources import UnreadableImage, source_at
from handful.core.jobs import Job
from tests.support.trees import JPEG, folder_or_zip, names, summary, tree, write

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs links and any byte in a name")


@folder_or_zip
def test_pictures_are_found_by_name_or_content_and_junk_is_not(tmp_path, packed):
    root = tree(
        tmp_path / "p", "10.JPG", "2.png", "deep/er/猫 + 🐈.jpeg", "scan", "x.txt", ".h.jpg"
    )
    tree(root, "__MACOSX/p/1.jpg", "@eaDir/2.jpg/thumb.jpg")
    for junk in ("._10.JPG", ".DS_Store", "Thumbs.db", "notes.txt", "song.m4a"):
        write(root / junk, b"BMW P3 notes \0\5\26\7")
    (root / "empty").mkdir()
    found = find_images([packed(root)])
    assert names(found) == ["2.png", "10.JPG", ".h.jpg", "scan", "x.txt", "猫 + 🐈.jpeg"]
    assert all(source.read() == source_at(source.path).read() == JPEG for source in found)


def test_what_may_be_a_picture_is_listed_with_its_cause(tmp_path):
    for name in ("b.tar", "c.zip", "d.jpg"):
        write(tmp_path / name, b"II*\0")
    found = find_images([tmp_path, tmp_path / "missing", tmp_path / "d.jpg"])
    (tmp_path / "d.jpg").unlink()
    for source, cause in zip(found, ["Unpack", "damaged", "not found", "not found"], strict=True):
        with pytest.raises(UnreadableImage, match=cause):
            source.read()


def test_a_folder_that_cannot_be_listed_is_named(tmp_path, monkeypatch):
    tree(tmp_path, "1.jpg", "private/2.jpg")
    scandir = os.scandir

    def guarded(path):
        if str(path).endswith("private"):
            raise PermissionError
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    found = find_images([tmp_path])
    assert names(found) == ["1.jpg", "private"]
    assert "permission" in found[1].problem


def test_a_zip_with_a_password_says_so(tmp_path):
    with zipfile.ZipFile(tmp_path / "locked.zip", "w") as archive:
        archive.writestr("cats\\1.jpg", JPEG)
        archive.infolist()[0].flag_bits |= 1
    (one,) = find_classes([tmp_path / "locked.zip"])
    assert one.name == "cats"
    with pytest.raises(UnreadableImage, match="password"):
        one.train[0].read()


@posix
def test_links_are_followed_once_and_never_in_a_loop(tmp_path):
    root = tree(tmp_path, "p/a/1.jpg", "p/b/2.jpg", "elsewhere/3.jpg", "unrelated/4.jpg") / "p"
    for link, target in {"a/self": ".", "a/up": "../..", "a/b": "../b", "b/a": "../a"}.items():
        (root / link).symlink_to(target)
    (root / "c").symlink_to("../elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(root)
    (root / "gone").symlink_to("nowhere")
    os.mkfifo(root / "pipe")
    assert names(find_images([root])) == ["gone", "1.jpg", "2.jpg", "3.jpg"]


@posix
def test_a_name_that_is_not_unicode_can_be_stored_and_read_again(tmp_path):
    (source,) = find_images([tree(tmp_path, os.fsdecode(b"caf\xe9.jpg"))])
    assert source_at(source.path.encode().decode()).read() == JPEG


def test_searching_can_be_cancelled(tmp_path):
    job = Job()
    job.cancel.set()
    with pytest.raises(Cancelled):
        find_images([tree(tmp_path, "1.jpg")], job)


def test_zip_names_are_read_as_unicode_or_refused(tmp_path):
    path = tmp_path / "made on a mac.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("___/1.jpg", JPEG)
    content = path.read_bytes()
    path.write_bytes(content.replace(b"___", "猫".encode()))
    assert summary(find_classes([path])) == [("猫", 1, 0)]
    (tmp_path / "old.zip").write_bytes(content.replace(b"___", "кот".encode("cp866")))
    assert "not Unicode" in find_images([tmp_path / "old.zip"])[0].problem


def test_a_member_of_a_zip_is_found_under_either_separator(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("cats/1.jpg", JPEG)
    (listed,) = find_images([tmp_path / "a.zip"])
    turned = f"{tmp_path / 'a.zip'}\\cats\\1.jpg"
    for source in (source_at(turned), *find_images([turned])):
        assert (source.path, source.read()) == (listed.path, JPEG)


@posix
def test_a_folder_too_deep_to_search_is_called_that(tmp_path):
    tree(tmp_path / "p", "1.jpg")
    chain = [tmp_path / "p" / ("d/" * depth) for depth in range(1, 1201)]
    for folder in chain:
        folder.mkdir()
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
        archive.writestr("1.jpg", JPEG)
        archive.writestr("d/" * 1200 + "2.jpg", JPEG)
    try:
        for given in (tmp_path / "p", tmp_path / "p.zip"):
            for near, deep in (find_images([given]), find_classes([given])[0].train):
                assert near.read() == JPEG
                assert "more than 100 folders deep" in deep.problem
    finally:  # pytest's own clearing up could not go so deep
        for folder in reversed(chain):
            folder.rmdir()
