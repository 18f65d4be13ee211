import io
import shutil
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from handful.core.errors import Cancelled, HandfulError
from handful.core.jobs import Job
from handful.core.outputs import watching
from handful.core.outputs.watching import Watcher
from handful.core.project import Project
from tests.support.backbones import save_tiny_dinov2


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "STILL_SECONDS", 1e-6)
    monkeypatch.setattr(watching, "LOOK_SECONDS", 0.01)
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


def ready(watcher):
    return [Path(source.path).name for _ in range(3) for source in watcher.look()]


def saved(kind):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("1.zip.png", saved("png"))
    else:
        # The EXIF block ends like a JPEG, as one with a preview does.
        exif = {"exif": b"Exif\0\0II*\0\xff\xd9"} if kind == "jpeg" else {}
        Image.effect_noise((400, 400), 60).save(buffer, kind, **exif)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["jpeg", "png", "tiff", "webp", "zip"])
def test_a_file_whose_writer_stalls_is_given_once_when_it_is_whole(inbox, kind):
    watcher, content, file = Watcher([inbox]), saved(kind), inbox / f"1.{kind}"
    for length in (0, len(content) // 2, len(content) - 8):
        file.write_bytes(content[:length])
        assert ready(watcher) == []
    file.write_bytes(content)
    assert [name[: len(file.name)] for name in ready(watcher)] == [file.name]


def test_room_set_aside_or_a_temporary_name_is_not_yet_a_picture(inbox):
    watcher, content = Watcher([inbox]), saved("jpeg")
    (inbox / "1.jpg").write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    for name in ("2.jpg.part", ".3.jpg.Xa81bQ"):
        (inbox / name).write_bytes(content)
    assert ready(watcher) == []
    (inbox / "2.jpg.part").rename(inbox / "2.jpg")
    assert ready(watcher) == ["2.jpg"]


def test_a_file_that_stays_broken_is_given_in_the_end(inbox, monkeypatch):
    watcher = Watcher([inbox])
    (inbox / "1.jpg").write_bytes(b"\xff\xd8\xff nothing")
    assert ready(watcher) == []
    monkeypatch.setattr(watching, "PATIENCE_SECONDS", 1e-6)
    assert ready(watcher) == ["1.jpg"]


def test_it_outlasts_a_folder_that_is_away_but_must_start_with_one(inbox):
    watcher = Watcher([inbox])
    inbox.rmdir()
    assert ready(watcher) == []
    with pytest.raises(HandfulError, match="not a folder"):
        Watcher([inbox])
    inbox.mkdir()
    (inbox / "1.png").write_bytes(saved("png"))
    assert ready(watcher) == ["1.png"]


def test_arrivals_are_classified_as_one_batch_and_copies_are_not(inbox, two_colours, pile):
    job, out = Job(), inbox / "sorted"
    with Project.open(two_colours) as project:
        arrivals = project.outputs.watch(inbox, job, into=out)
        for colour in ("red", "green"):
            shutil.copy(pile / f"{colour} 0.png", inbox)
            results = next(arrivals)
            assert [(one.label, one.batch) for one in results] == [(colour, 1)]
            assert project.outputs.copy_into(out, results).copied == 1
        project.change_backbone(str(save_tiny_dinov2(inbox.with_name("other"), seed=1)))
        assert len(next(arrivals)) == 0
        assert [one.best for one in project.review.results()] == ["red", "green"]
        job.cancel.set()
        with pytest.raises(Cancelled):
            next(arrivals)
