import csv
import json
from pathlib import Path

import pytest

from handful.core.errors import HandfulError
from handful.core.project import Project
from handful.core.review.filters import Filter, Status
from tests.support.review import EACH


@pytest.fixture
def project(two_colours):
    with Project.open(two_colours) as opened:
        yield opened


def test_a_class_code_is_in_every_output(project, pile, tmp_path):
    project.edit_class("red", code="A-4471")
    project.review.sort([pile / "red 0.png"])
    project.outputs.copy_into(tmp_path / "out")
    project.outputs.save_table(tmp_path / "out.jsonl")
    project.outputs.write_sidecars()
    project.outputs.save_report(tmp_path / "out.html")
    row = json.loads((tmp_path / "out.jsonl").read_text())
    assert (row["code"], Path(row["copy"]).parent.name) == ("A-4471", "red [A-4471]")
    for text in (pile / "red 0.png.xmp", tmp_path / "out.html"):
        assert ">A-4471<" in text.read_text(encoding="utf-8")
    assert project.teach(tmp_path / "out").extended == ("red",)


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_a_table_is_taught_again_after_editing(project, pile, tmp_path, delimiter):
    table = tmp_path / "results.csv"
    project.rename("red", "=red")
    project.review.sort([pile / f"{colour} 0.png" for colour in ("red", "blue", "yellow")])
    project.outputs.save_table(table)
    with table.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.reader(stream))
    rows[2][1] = "blå"
    with table.open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream, delimiter=delimiter).writerows(rows)
    report = project.teach(table)
    assert (report.created, [one for one in report.skipped if one.failed]) == (("blå",), [])
    assert [one.label for one in project.review.results()][:2] == ["=red", "blå"]


def test_copies_follow_a_merge_and_ignored_ones_are_left_out(project, pile, tmp_path):
    out = tmp_path / "out"
    project.review.sort([*pile.glob("red*"), *pile.glob("green*"), pile / "blue 0.png"])
    project.review.ignore([pile / "blue 0.png"])
    project.outputs.copy_into(out)
    project.review.accept(0)
    project.merge(["red", "green"], "fruit")
    assert project.outputs.copy_into(out).moved == 2 * EACH
    assert [path.name for path in out.glob("[!.]*")] == ["fruit"]
    assert project.outputs.copy_into(out, Filter((Status.IGNORED,))).copied == 1


def test_a_table_replaces_only_a_table(project, pile, tmp_path):
    with pytest.raises(HandfulError, match=r"\.csv or \.jsonl"):
        project.outputs.save_table(tmp_path / "results.xlsx")
    with pytest.raises(HandfulError, match="exists already"):
        project.outputs.save_table(pile / "red 0.png", kind="csv")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("labels.csv", "path,label\n1.jpg,red\n"),
        ("labels.csv", "path,label,best,confidence,my notes\n"),
        ("labels.jsonl", '{"path": "1.jpg", "label": "red"}\n'),
        ("index.html", "<!doctype html><p>Mine"),
    ],
)
def test_a_file_that_handful_did_not_write_is_kept(project, pile, tmp_path, name, text):
    outputs, file = project.outputs, tmp_path / name
    save = outputs.save_report if name.endswith("html") else outputs.save_table
    project.review.sort([pile / "red 0.png"])
    save(file)
    save(file)
    file.write_text(text)
    with pytest.raises(HandfulError, match="not as Handful wrote it"):
        save(file)
    assert file.read_text() == text


def test_labels_typed_into_a_table_are_kept_until_they_are_taught(project, pile, tmp_path):
    table = tmp_path / "results.csv"
    project.review.sort([pile / "red 0.png"])
    project.outputs.save_table(table)
    table.write_bytes(edited := table.read_bytes().replace(b",red,red,", b",green,red,"))
    with pytest.raises(HandfulError, match="corrected by hand"):
        project.outputs.save_table(table)
    assert table.read_bytes() == edited
    project.teach(table)
    assert project.outputs.save_table(table) == 1
