import csv
import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from handful.app.cli import sort
from handful.core.errors import HandfulError
from handful.core.images.own_copies import RECORD_NAME
from handful.core.outputs import outputs, watching
from handful.core.review.review import Review
from tests.support.review import EACH, write_swatches


@pytest.fixture
def photos(pile):
    (pile / "broken.jpg").unlink()
    return pile


def pictures_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.png"))


def rows_of(table):
    with table.open(encoding="utf-8-sig", newline="") as stream:
        return {Path(row["path"]).name: row for row in csv.DictReader(stream)}


@pytest.mark.parametrize("inner", ["sorted", "."])
def test_sorting_again_into_the_input_changes_nothing(run, photos, inner):
    run("sort", photos, "--into", photos / inner, "--csv", photos / "results.csv", "--xmp")
    before = pictures_in(photos)
    assert len(before) == 8 * EACH
    for paths in ([photos], [*photos.glob("*.png"), *photos.glob("*/")], []):
        told = run("sort", *paths, "--into", photos / inner).err
        assert told == f"Copied: 0. Already there: {4 * EACH}.\n"
    run("sort", photos)
    assert len(run("review", "--format", "jsonl").out.splitlines()) == 4 * EACH
    assert pictures_in(photos) == before


def test_nor_are_the_copies_of_an_export_without_a_record_its_input(run, photos):
    run("sort", photos, "--into", photos / "sorted")
    (photos / "sorted" / RECORD_NAME).unlink()
    write_swatches(photos / "sorted" / "mine", "red", 1, 99)
    told = run("sort", photos, "--into", photos / "sorted").err
    assert told == f"Copied: 1. Already there: {4 * EACH}.\n"


def test_an_emptied_inbox_does_not_make_the_copies_its_input(run, photos):
    run("sort", photos, "--into", photos / "sorted")
    for original in photos.glob("*.png"):
        original.unlink()
    assert "No images" in run("sort", photos / "sorted", "--into", photos / "sorted", status=1).err


def test_a_rename_moves_the_folder_and_names_what_must_stay(run, photos, tmp_path):
    out = tmp_path / "out"
    run("sort", photos, "--into", out)
    run("rename", "green", "lime")
    run("rename", "red", "crimson")
    (out / "red" / "red 3.png").write_bytes(b"retouched")
    told = run("sort", "--into", out).err
    assert f"Moved to their present class: {2 * EACH - 1}." in told
    assert f"Left as it is in {out / 'red'}: red 3.png." in told
    assert sorted(path.name for path in out.glob("[!.]*")) == ["_unknown", "crimson", "lime", "red"]


def test_the_second_batch_goes_out_alone_with_its_subfolders(run, photos, tmp_path):
    out, table = tmp_path / "out", tmp_path / "out.csv"
    run("sort", photos)
    new = write_swatches(tmp_path / "week 2" / "gate", "green", 2, 77)
    run("sort", tmp_path / "week 2")
    run("correct", new[0], "--name", "red")
    run("sort", "--batch", "latest", "--into", out, "--keep-subfolders", "--csv", table, "--xmp")
    rows = rows_of(table)
    assert len(rows) == len(pictures_in(out)) == len([*tmp_path.rglob("*.xmp")]) == 2
    assert [rows["green 0.png"][column] for column in ("decided_by", "folder", "copy")] == [
        "user",
        str(new[0].parent),
        str(out / "red" / "gate" / "green 0.png"),
    ]


def test_watching_goes_on_as_files_arrive(run, photos, tmp_path, monkeypatch):
    inbox, out, table = tmp_path / "inbox", tmp_path / "inbox" / "sorted", tmp_path / "out.jsonl"
    coming, printing = [photos / "green 0.png"], sort._print_answers
    inbox.mkdir()
    shutil.copy(photos / "red 0.png", inbox)

    def print_and_bring_another(results):
        printing(results)
        if not coming:
            raise KeyboardInterrupt
        (out / "red" / "red 0.png").unlink()  # as the next step of a line would
        shutil.copy(coming.pop(), inbox)

    monkeypatch.setattr(sort, "_print_answers", print_and_bring_another)
    monkeypatch.setattr(watching, "STILL_SECONDS", 0.01)
    lines = run("sort", inbox, "--watch", "--into", out, "--jsonl", table).out.splitlines()
    assert [line.split("\t")[1] for line in lines] == ["red", "green"]
    assert [json.loads(row)["label"] for row in table.read_text().splitlines()] == ["red", "green"]
    assert pictures_in(out) == ["green/green 0.png"]


@pytest.fixture
def watch(run, tmp_path, monkeypatch):
    """Watches `tmp_path / "inbox"`, and takes one of the `steps` after each round."""
    monkeypatch.setattr(watching, "STILL_SECONDS", 0.01)
    monkeypatch.setattr(watching, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(outputs, "RETRY_SECONDS", 0.01)
    (tmp_path / "inbox").mkdir()

    def watching_with(steps, *options):
        left = iter(steps)

        def step(results):
            if (action := next(left, None)) is None:
                raise KeyboardInterrupt
            action()

        monkeypatch.setattr(sort, "_print_answers", step)
        return run("sort", tmp_path / "inbox", "--watch", *options)

    return watching_with


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_a_watched_folders_table_is_a_log(run, watch, photos, tmp_path, kind):
    inbox, log, out = tmp_path / "inbox", tmp_path / f"log.{kind}", tmp_path / "out"

    def bring(picture, name):
        for file in inbox.iterdir():
            file.unlink()
        shutil.copy(photos / f"{picture}.png", inbox / name)

    bring("red 0", "1.png")
    run("sort", inbox, f"--{kind}", log)
    bring("green 0", "2.png")
    steps = [lambda one=one: bring(one, "latest.png") for one in ("red 1", "green 1", "green 1")]
    watch(steps, f"--{kind}", log, "--into", out)
    before = log.read_bytes()
    run("rename", "red", "crimson")
    watch([lambda: bring("red 2", "3.png")], f"--{kind}", log)
    assert "never rewritten" in run("sort", f"--{kind}", log, status=1).err
    assert log.read_bytes().startswith(before)
    rows = [*sort.FORMATS[kind].rows_in(log)]
    assert [row["label"] for row in rows] == ["red", "green", "red", "green", "green", "crimson"]
    assert [bool(row["time"]) for row in rows] == [False, *[True] * 5]
    assert Path(rows[2]["copy"]).read_bytes() == (photos / "red 1.png").read_bytes()


def test_watching_makes_up_for_a_full_disk_by_itself(watch, photos, tmp_path, monkeypatch):
    log, out, disk = tmp_path / "log.csv", tmp_path / "out", pytest.MonkeyPatch()
    adding, refusals = Review.add, [HandfulError("The project's disk is full.")] * 2

    def add(*given, **options):
        if refusals:
            raise refusals.pop()
        return adding(*given, **options)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill():
        disk.setattr(os, "fsync", full)
        shutil.copy(photos / "green 0.png", tmp_path / "inbox")

    def look():
        assert ([*rows_of(log)], pictures_in(out)) == (["red 0.png"], ["red/red 0.png"])

    monkeypatch.setattr(Review, "add", add)
    shutil.copy(photos / "red 0.png", tmp_path / "inbox")
    try:
        told = watch([fill, look, disk.undo], "--csv", log, "--into", out).err
    finally:
        disk.undo()
    assert (told.count("tries again"), told.count("written now")) == (2, 1)
    assert [*rows_of(log)] == ["red 0.png", "green 0.png"]
    assert pictures_in(out) == ["green/green 0.png", "red/red 0.png"]


def test_options_that_make_no_sense_are_refused_at_once(run, photos):
    assert "--into" in run("sort", photos, "--keep-subfolders", status=1).err
    assert "Give a folder" in run("sort", "--watch", status=1).err
    assert "not a folder" in run("sort", photos / "red 0.png", "--watch", status=1).err
    assert "takes a file" in run("sort", photos, "--csv", "-", status=1).err
    (theirs := photos / "labels.csv").write_text("file,label")
    for more in ([], ["--watch"]):
        assert "exists already" in run("sort", photos, "--csv", theirs, *more, status=1).err
