"""What leaves a project that finds objects."""

import csv
import json
import threading

import numpy as np
import pytest
from PIL import Image

from handful.app.cli.main import main
from handful.core.errors import Cancelled, HandfulError
from handful.core.jobs import Job
from handful.core.review.filters import Filter
from tests.support.objects import save_trays, tray

FORMULA = "=pea: no/1"


@pytest.fixture
def inbox(tmp_path, counting_project):
    """Sorted: cherries and peas; nothing; a namesake of only peas, which is stored sideways."""
    save_trays(tmp_path / "inbox", [20]).unlink()
    save_trays(tmp_path / "inbox", [30], count=0).unlink()
    (exif := Image.Exif())[0x0112] = 6
    sideways = tray(21, names=("pea",), count=3)[0].transpose(Image.Transpose.ROTATE_90)
    (tmp_path / "inbox/side").mkdir()
    sideways.save(tmp_path / "inbox/side/20.jpg", exif=exif, quality=98)
    counting_project.review.sort(tmp_path / "inbox")
    return tmp_path / "inbox"


def rows_in(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return [*csv.DictReader(stream)]


def test_tables_count_by_class_and_can_be_saved_again(counting_project, inbox, tmp_path):
    (inbox / "bad.png").write_text("no picture")
    counting_project.review.sort(inbox)
    for name in ("t.csv", "t.jsonl") * 2:
        counting_project.outputs.save_table(tmp_path / name)
    rows = rows_in(tmp_path / "t.csv")
    counts = [[row[it] for it in ("count", "count: cherry", "count: pea")] for row in rows]
    assert counts == [["5", "3", "2"], ["0", "0", "0"], ["3", "0", "3"], ["", "", ""]]
    first, *_, bad = map(json.loads, (tmp_path / "t.jsonl").read_text().splitlines())
    assert (first["counts"], len(first["objects"])) == ({"cherry": 3, "pea": 2}, 5)
    assert (bad["count"], bad["counts"], bad["objects"]) == (None, None, [])


def test_a_log_gains_a_column_and_keeps_its_rows(counting_project, inbox, tmp_path):
    review, log = counting_project.review, counting_project.outputs.open_log(tmp_path / "log.csv")
    log.add(review.sort(inbox / "20.png"))
    (before,) = rows_in(tmp_path / "log.csv")
    counting_project.rename("pea", FORMULA)
    log.add(review.results())
    first, _, last = rows_in(tmp_path / "log.csv")
    assert first == before | {f"count: {FORMULA}": ""} and first["count: pea"] == "2"
    assert (last["label"], last[f"count: {FORMULA}"]) == (f"'{FORMULA}", "3")


def test_handful_reads_back_each_format_and_replaces_none(counting_project, inbox, tmp_path):
    counting_project.rename("pea", FORMULA)
    found = [one for answer in counting_project.review.results() for one in answer.objects]
    expected = sorted((one.label, *one.box) for one in found)
    for name in ("objects.csv", "coco.json", "yolo"):
        report = counting_project.outputs.save_objects(path := tmp_path / name)
        assert (report.pictures, report.objects, report.skipped) == (3, 8, ())
        groups = counting_project.prepare(path).groups
        read = sorted((it.name, *box) for it in groups for shot in it.shots for box in shot.boxes)
        assert [one[0] for one in read] == [one[0] for one in expected]
        boxes = [sorted(np.array([one[1:] for one in it]).tolist()) for it in (read, expected)]
        assert np.allclose(*boxes, atol=2e-4)
        with pytest.raises(HandfulError, match="exists already"):
            counting_project.outputs.save_objects(path)
    images = json.loads((tmp_path / "coco.json").read_text())["images"]
    assert images[2] == {"id": 3, "file_name": "inbox/side/20.jpg", "width": 320, "height": 240}
    labels = sorted(one.name for one in (tmp_path / "yolo/labels").iterdir())
    assert labels == ["20 (2).txt", "20.txt", "30.txt"]


def test_what_cannot_go_out_is_named_and_a_stop_leaves_nothing(counting_project, inbox, tmp_path):
    outputs, (pasted,) = counting_project.outputs, counting_project.review.add(tray(22)[0])
    results = counting_project.review.sort()
    tray(23)[0].save(inbox / "20.png")
    skipped = outputs.save_objects(tmp_path / "coco.json", results).skipped
    assert [one.path for one in skipped] == [str(inbox / "20.png"), pasted]
    (tmp_path / "yolo").mkdir()
    assert outputs.save_objects(tmp_path / "yolo", results).pictures == 3
    assert len(counting_project.prepare(tmp_path / "yolo").groups) == 2
    before, stop = {*tmp_path.iterdir()}, threading.Event()
    stop.set()
    with pytest.raises(Cancelled):
        outputs.save_objects(tmp_path / "stopped", results, Job(cancel=stop))
    assert {*tmp_path.iterdir()} == before


def test_copies_keywords_and_the_report(counting_project, inbox, tmp_path):
    outputs = counting_project.outputs
    outputs.copy_into(tmp_path / "out")
    copies = sorted(one.parent.name for one in (tmp_path / "out").glob("*/*"))
    assert copies == ["_nothing", "cherry", "pea"]
    assert outputs.copy_into(tmp_path / "out", Filter(name="pea")).already_there == 2
    assert outputs.write_sidecars().written == 2
    assert all(f">{it}<" in (inbox / "20.png.xmp").read_text() for it in ("cherry", "pea"))
    outputs.save_report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "(mAP)" in page and "<th>Counted</th>" in page and "<td>5</td></tr>" in page


def test_the_commands_give_counts(counting_project, inbox, tmp_path, capsys):
    def run(command, *arguments, status=0):
        assert main([command, str(counting_project.store.path), *map(str, arguments)]) == status
        return capsys.readouterr()

    assert "3 cherry, 2 pea" in (table := run("classify", inbox).out) and "(nothing)" in table
    header, first, *_ = run("classify", inbox, "--format", "csv").out.splitlines()
    assert header.endswith("verdict,count,count: cherry,count: pea") and first.endswith(",5,3,2")
    assert "3 pea" in run("review", "--class", "pea").out
    summary = run("sort", "--objects", tmp_path / "o.csv").out.splitlines()
    assert [line.split() for line in summary[1:4]] == [
        ["cherry", "3", "1"],
        ["pea", "5", "2"],
        ["(nothing)", "1"],
    ]
    assert len(rows_in(tmp_path / "o.csv")) == 9
    assert "mAP" in run("info").out and "boxes" in run("examples").out
    assert "can't check" in run("examples", "--mislabelled", status=1).err
    assert "written once" in run("sort", inbox, "--watch", "--yolo", tmp_path / "y", status=1).err


def test_another_look_has_no_objects_to_save(two_colours, tmp_path, capsys):
    assert main(["sort", str(two_colours), "--coco", str(tmp_path / "c.json")]) == 1
    assert "finds no objects" in capsys.readouterr().err
