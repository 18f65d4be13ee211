import csv
import json

from PIL import Image

from tests.support.review import EACH, colour_of, write_burst, write_swatches


def records(output):
    return [json.loads(line) for line in output.out.splitlines()]


def test_from_a_pile_to_sorted_folders(run, pile, tmp_path):
    assert "broken.jpg" in run("sort", pile, status=1).err
    found = records(run("discover", "--format", "jsonl"))
    for group in (1, 2):
        paths = [one["path"] for one in found if one["group"] == group][:5]
        run("correct", *paths, "--name", f"={colour_of(paths[0])}")
    (doubtful,) = records(run("review", "--class", "RED", "--limit", 1, "--format", "jsonl"))
    run("correct", doubtful["path"], "--confirm")
    assert len(records(run("review", "--status", "decided", "--format", "jsonl"))) == 11

    run("sort", "--into", tmp_path / "out", "--csv", tmp_path / "out.csv", status=1)
    sizes = {folder.name: len([*folder.iterdir()]) for folder in tmp_path.glob("out/*/")}
    assert sizes == dict.fromkeys(["red", "green", "=blue", "=yellow"], EACH)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as stream:
        assert next(csv.DictReader(stream))["label"] == "'=blue"

    run("report", tmp_path / "report.html")
    assert "=yellow" in (tmp_path / "report.html").read_text(encoding="utf-8")
    run("review", "--clear")
    assert "empty" in run("sort", status=1).err


def test_filters_batches_and_a_moved_folder(run, pile):
    run("sort", pile, status=1)
    assert [one["images"] for one in records(run("review", "--batches", "--format=jsonl"))] == [33]
    options = "--batch", "latest", "--file", "RED", "--min-confidence", "50%", "--format=jsonl"
    assert len(records(run("review", *options))) == EACH
    moved = pile.rename(pile.with_name("moved"))
    output = run("review", "--format=jsonl")
    assert (output.out, f"no longer in {pile}: 33" in output.err) == ("", True)
    run("locate", pile.with_name("shots"), status=1)
    assert "33" in run("locate", moved).err
    run("review", "--status", "unknown", "--clear")
    assert len(records(run("review", "--folder", moved, "--format=jsonl"))) == 2 * EACH + 1


def test_accepting_ignoring_and_a_spot_check(run, pile):
    run("sort", pile, status=1)
    assert "Would accept 16 of 16" in run("accept", "--min-confidence", 0.5, "--dry-run").out
    assert "Accepted 8 of 8" in run("accept", "--min-confidence", 0.5, "--class", "red").out
    run("ignore", *pile.glob("green*"))
    run("correct", pile / "green 0.png", "--reopen")
    deciders = [one["decided_by"] for one in records(run("review", "--format=jsonl"))]
    assert (deciders.count("bulk"), deciders.count("model"), len(deciders)) == (EACH, 1, 26)
    assert len(run("spot-check").out.splitlines()) == 1 + EACH + 1
    run("correct", pile / "green 0.png", "--name", "red")
    run("correct", *pile.glob("red*"), "--confirm")
    assert "8 of 9 answers were right" in run("spot-check").out


def test_a_burst_is_corrected_together(run, tmp_path):
    frames = write_burst(tmp_path / "card", "blue", [0, 1, 2, 500], 1)
    run("sort", tmp_path / "card")
    assert "Learned 3 for sky" in run("correct", frames[1], "--name", "sky", "--burst").err


def test_find_lists_the_closest_first(run, pile, tmp_path):
    run("find", "--like", pile / "blue 0.png", status=1)
    run("sort", pile, status=1)
    (sought,) = write_swatches(tmp_path / "elsewhere", "blue", 1, 70)
    found = records(run("find", "--like", sought, "--limit", EACH + 1, "--format", "jsonl"))
    assert [colour_of(one["path"]) == "blue" for one in found] == [True] * EACH + [False]
    assert len(records(run("review", "--format=jsonl"))) == 4 * EACH + 1
    assert "words" in run("find", "--text", "the sky", status=1).err


def test_explain_prints_examples_and_saves_an_overlay(run, pile, tmp_path):
    output = run("explain", pile / "red 0.png", "--overlay", tmp_path / "why.png").out
    assert output.startswith("Answer: red")
    assert str(tmp_path / "shots") in output
    with Image.open(tmp_path / "why.png") as overlay:
        assert overlay.size == (56, 56)


def test_no_output_replaces_a_picture_or_the_project(run, pile, two_colours):
    picture = pile / "red 0.png"
    before = picture.read_bytes(), two_colours.read_bytes()
    run("explain", picture, "--overlay", picture, status=1)
    run("sort", pile, "--csv", two_colours, status=1)
    run("report", two_colours, status=1)
    assert (picture.read_bytes(), two_colours.read_bytes()) == before
