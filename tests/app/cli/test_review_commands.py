import csv
import json

import pytest
from PIL import Image

from handful.app.cli.main import main
from tests.support.review import EACH, colour_of


@pytest.fixture
def run(two_colours, capsys):
    def command(name, *arguments, status=0):
        assert main([name, str(two_colours), *map(str, arguments)]) == status
        return capsys.readouterr()

    return command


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
    sizes = {folder.name: len([*folder.iterdir()]) for folder in (tmp_path / "out").iterdir()}
    assert sizes == dict.fromkeys(["red", "green", "=blue", "=yellow"], EACH)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as stream:
        assert next(csv.DictReader(stream))["label"] == "'=blue"

    run("report", tmp_path / "report.html")
    assert "=yellow" in (tmp_path / "report.html").read_text(encoding="utf-8")
    run("review", "--clear")
    assert "empty" in run("sort", status=1).err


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
