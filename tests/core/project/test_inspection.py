"""Verdicts, their record and their scores, on a tiny backbone."""

import csv
import json
from datetime import datetime

import numpy as np
import pytest
from PIL import ExifTags, Image

from handful.app.cli.main import main
from handful.core.common.boxes import Box
from handful.core.common.shifts import checked_shifts, shift_at
from handful.core.errors import HandfulError
from handful.core.project import Project
from tests.core.project.test_close_look import holds_its_middle, inspection, part, parts

__all__ = ["inspection"]


def verdicts(project, images):
    return [one.verdict for one in project.classify(images)]


def save(folder, images):
    folder.mkdir(parents=True)
    for number, image in enumerate(images):
        image.save(folder / f"{number:03}.png")
    return folder


def faint(seed, strength):
    return Image.blend(part(seed), part(seed, "rust"), strength)


def test_a_growing_flaw_passes_then_needs_a_check_and_then_fails(inspection, tmp_path):
    folder = save(tmp_path / "in", [faint(52, it) for it in np.r_[0, np.geomspace(0.01, 1, 40)]])
    answers = inspection.classify(folder)
    assert [*dict.fromkeys(one.verdict for one in answers)] == ["pass", "check", "fail"]
    assert all((one.box is None) == (one.verdict == "pass") for one in answers)
    passed = [one.confidence for one in answers if one.verdict == "pass"]
    assert 0.5 <= min(passed) < max(passed)
    results = inspection.review.sort(folder)
    order = [results.at(row).verdict for row in results.least_certain_first(results.rows())]
    assert set(order[: order.count("check")]) == {"check"} and order[-1] == "fail"


def test_more_good_parts_narrow_the_check(inspection):
    few = inspection.snapshot().inspection
    inspection.correct(parts(first=20, count=15), "good")
    assert inspection.snapshot().inspection.now == few.later
    assert few.later.checked < few.now.checked and few.later.failed < few.now.failed


def test_colour_counts_unless_the_good_parts_vary_so(inspection):
    def lit(seed, warmth):
        return Image.fromarray(
            (np.asarray(part(seed)) + np.array([1, 0, -1]) * warmth).astype("u1")
        )

    assert verdicts(inspection, [lit(50, 45)]) == ["fail"]
    inspection.undo()
    inspection.teach([lit(seed, 20 * seed - 10) for seed in range(5)], "good")
    assert verdicts(inspection, [lit(50, 45)]) != ["fail"]


def test_a_missing_piece_fails(inspection):
    inspection.undo()
    inspection.teach([part(seed, "ink", box=Box(0.3, 0.3, 0.7, 0.7)) for seed in range(5)], "good")
    assert (
        verdicts(inspection, [part(50), part(51, "ink", box=Box(0.1, 0.6, 0.5, 1))]) == ["fail"] * 2
    )


def test_naming_a_defect_changes_no_verdict(inspection):
    asked = [faint(60, strength) for strength in np.geomspace(0.01, 1, 10)]
    before = verdicts(inspection, asked)
    inspection.teach(parts("rust", 10), "rust")
    assert verdicts(inspection, asked) == before
    assert [one.verdict for one in inspection.snapshot().classes] == ["pass", "fail"]


def test_the_user_says_which_class_passes(inspection):
    inspection.rename("good", "bracket")
    inspection.correct(parts("rust", 10), "rust")
    assert verdicts(inspection, [part(70, "rust")]) == ["fail"]
    inspection.edit_class("rust", verdict="pass")
    assert verdicts(inspection, [part(10, "rust"), part(70, "ink")]) == ["pass", "fail"]
    for name in ("rust", "bracket"):
        inspection.edit_class(name, verdict="fail")
    assert verdicts(inspection, [part(70)]) == [None]
    with pytest.raises(HandfulError, match="pass or fail"):
        inspection.edit_class("rust", verdict="check")


def test_only_the_region_is_inspected(inspection):
    inside, outside = Box(4 / 7, 2 / 7, 6 / 7, 4 / 7), Box(0, 0, 2 / 7, 2 / 7)
    inspection.configure(region=(0.5, 0, 1, 1))
    bad, beside = inspection.classify([part(1, "ink", box=inside), part(1, "ink", box=outside)])
    assert (bad.verdict, beside.verdict) == ("fail", "pass")
    assert holds_its_middle(bad.box, inside)
    with pytest.raises(HandfulError, match="shares of the picture"):
        inspection.configure(region=(0.5, 0, 0.5, float("nan")))


def test_a_large_picture_is_seen_in_tiles_here_and_in_the_export(inspection, tmp_path):
    from handful.core.backbones.runtimes.onnx_runtime import open_session

    size, spot = (2100, 1100), Box(0.72, 0.29, 0.78, 0.42)
    inspection.undo()
    inspection.teach([part(seed, size=size) for seed in range(3)], "good")
    assert inspection.snapshot().inspection.tiles == (2, 1)
    (answer,) = inspection.classify([flawed := part(9, "ink", size, spot)])
    assert answer.verdict == "fail" and holds_its_middle(answer.box, spot)
    inspection.export_onnx(tmp_path / "m.onnx")
    asked = {"images": np.asarray(flawed)[None]}
    box, verdict = open_session(tmp_path / "m.onnx").run(["box", "verdict"], asked)
    assert (verdict[0], box[0].tolist()) == (2, pytest.approx(answer.box))


def test_the_record_outlasts_teaching_and_undo(inspection, tmp_path):
    folder = save(tmp_path / "in", [part(1), part(61, "rust")])
    (folder / "torn.png").write_bytes(b"\x89PNG")
    first = inspection.line.inspect(folder)
    assert [one.verdict for one in first] == ["pass", "fail", "check"] and first[2].error
    inspection.teach(parts("rust", 10), "=rust")
    (named,) = inspection.line.inspect(folder / "001.png")
    inspection.undo()
    assert [*inspection.line.parts()] == [*first, named] and named.model != first[0].model
    assert sum(one.parts for one in inspection.line.totals()) == 4
    assert {it for one in inspection.line.totals() for it in one.defects} == {
        (None, 1),
        ("=rust", 1),
    }
    inspection.line.save_table(table := tmp_path / "record.csv")
    rows = [*csv.DictReader(table.read_text("utf-8-sig").splitlines())]
    assert (len(rows), rows[3]["label"]) == (4, "'=rust")
    with pytest.raises(HandfulError):
        inspection.line.save_table(folder / "000.png")
    inspection.undo()  # no model is left
    assert inspection.line.inspect(folder / "000.png")[0].verdict == "check"


def test_a_night_shift_belongs_to_the_day_that_it_began():
    starts = checked_shifts("22:00, 6:00")
    assert shift_at(datetime(2026, 3, 1, 5, 59), starts) == "2026-02-28 22:00"
    assert shift_at(datetime(2026, 3, 1, 6, 0), starts) == "2026-03-01 06:00"
    with pytest.raises(HandfulError, match="06:00"):
        checked_shifts("25:00")


def test_the_commands_score_mvtec_layout_and_keep_the_record(tmp_path, tiny_backbone, capsys):
    def run(name, *arguments):
        assert main([name, str(tmp_path / "p.handful"), *map(str, arguments)]) == 0
        return capsys.readouterr().out

    data = tmp_path / "bracket"
    save(data / "train" / "good", parts())
    save(data / "test" / "good", parts(first=50))
    save(data / "test" / "rust", parts("rust", 60, 3))
    masks = save(data / "ground_truth" / "rust", [Image.new("L", (196, 196))] * 3)
    for mask in [*masks.iterdir()]:
        mask.rename(mask.with_stem(f"{mask.stem}_mask"))
    Project.create(tmp_path / "p.handful", backbone=tiny_backbone, look="close").close()
    run("teach", data / "train")
    score = json.loads(run("evaluate", data, "--format", "json"))
    assert (score["defects_caught"], score["auroc"], score["foreign"]) == (1, 1, [])
    assert {one["name"]: one["good"] for one in score["folders"]} == {"good": True, "rust": False}
    run("set", "--strictness", 1, "--shifts", "00:00")
    assert "Defects caught: 100.0% of 3" in (text := run("evaluate", data / "test"))
    assert "Accuracy" not in text
    answer = run("classify", data / "test/rust/000.png", "--format", "jsonl")
    assert json.loads(answer)["verdict"] == "fail"
    assert run("inspect", data / "test" / "rust").count("\tfail\t") == 3
    assert run("record", "--format", "csv").splitlines()[1].endswith("00:00,3,0,0,3,3")
    run("edit", "good", "--verdict", "fail")
    assert main(["inspect", str(tmp_path / "p.handful"), str(data)]) == 1


def test_an_odd_good_part_is_pointed_out_and_may_be_kept(inspection):
    lesson = inspection.prepare({"good": [part(60, "rust")]})
    (advice,) = (one for one in inspection.advise(lesson) if one.concern == "stray")
    assert "Keep it if it is good" in advice.message


def test_no_strictness_lets_a_failing_part_pass(inspection):
    inspection.set_strictness(0)
    failing = [part(50, "rust"), Image.new("RGB", part(0).size)]
    assert [(one.verdict, one.label) for one in inspection.classify(failing)] == [
        ("fail", None)
    ] * 2
    now = inspection.snapshot().inspection.now
    assert now.checked == 0 < now.failed


def test_parts_in_a_review_are_no_burst_and_an_unreadable_one_is_to_check(inspection, tmp_path):
    (folder := tmp_path / "belt").mkdir()
    for second in range(3):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = (
            f"2024:05:06 06:00:0{second}"
        )
        part(50 + second).save(folder / f"{second}.jpg", exif=exif)
    (folder / "3.jpg").write_bytes(b"")
    answers = [*inspection.review.sort(folder)]
    assert len({one.burst for one in answers}) == 4
    assert answers[-1].error and answers[-1].verdict == "check"
    assert sum(count for _, count in inspection.survey.by_pictures(["verdict"]).rows) == 4


def test_info_forecasts_the_false_alarms(inspection, capsys):
    main(["info", str(inspection.store.path)])
    assert inspection.snapshot().inspection.outlook in capsys.readouterr().out
    main(["info", str(inspection.store.path), "--format", "json"])
    assert json.loads(capsys.readouterr().out)["inspection"]["now"]["good_parts"] == 5
