"""From a camera trap's card to its events, totals and files."""

import csv
import json
import shutil
from datetime import datetime

import pytest

from handful.app.cli.main import main
from handful.core.errors import HandfulError
from handful.core.project import Project
from handful.core.review.filters import Filter
from tests.support.traps import save_card

DAY = 24 * 60
FOX, BOAR = ("fox", 1), ("wild boar", 1)
POND = [
    (0, None),
    (60, FOX),
    (70, FOX),
    (80, BOAR),
    (200, None),
    (300, ("wild boar", 2)),
    (400, ("fox", 1, 0)),  # it keeps still
    (500, None),
    *((17 * 60 + 40 * night, None) for night in range(5)),  # in infrared
    (DAY + 30, FOX),
]
RIDGE = [(0, None), (50, None), (100, BOAR), (150, None), (200, None)]
PLACES = "\ufeffSite;Lat;Long;UTC offset\r\npond;51,5;-4,25;+05:30\r\nridge;52;-4;\r\n"


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory, tiny_backbone):
    top = tmp_path_factory.mktemp("survey")
    bursts = save_card(top / "card/pond/DCIM/100RECNX", POND, site="pond")
    save_card(top / "card/ridge", RIDGE)
    with Project.create(top / "survey.handful", backbone=tiny_backbone, look="close") as project:
        untaught = [*project.review.sort(top / "card")]
        lesson = {"fox": bursts[1] + bursts[2] + bursts[6], "wild boar": bursts[3] + bursts[5]}
        project.review.decide(lesson)
        project.review.decide({"fox": bursts[-1][:1], "wild boar": top / "card/ridge/IMG_0008.JPG"})
    return top, bursts, untaught


@pytest.fixture
def project(surveyed, tmp_path):
    with Project.open(shutil.copy(surveyed[0] / "survey.handful", tmp_path)) as opened:
        yield opened


def seen(project, **options):
    return [(it.site, it.label, it.animals) for it in project.survey.observations(**options)]


def test_empty_frames_are_set_aside_with_nothing_taught(surveyed):
    expected = [visit is None for _, visit in POND + RIDGE for _ in range(3)]
    assert [one.status == "empty" for one in surveyed[2]] == expected


def test_a_burst_has_one_answer_and_a_box_on_what_moved(project, surveyed):
    last = [*project.review.results().only(map(str, surveyed[1][-1]))]
    assert {(one.label, one.burst, one.site) for one in last} == {("fox", last[0].burst, "pond")}
    assert all(0.4 < one.box.top < one.box.bottom < 0.85 for one in last)


def test_events_are_parted_by_the_gap_and_may_hold_two_species(project):
    rest = [("pond", "wild boar", 2), *[("pond", "fox", 1)] * 2, ("ridge", "wild boar", 1)]
    assert seen(project) == [("pond", "fox", 1), ("pond", "wild boar", 1), *rest]
    assert project.survey.by_events(["site"]).rows == [("pond", 4, 6, 18), ("ridge", 1, 1, 3)]
    assert project.survey.by_events(["class"], minutes=5).rows[0] == ("fox", 4, 4, 12)
    project.survey.set_gap(600)
    assert project.survey.by_events(["day"]).rows[0][:2] == ("2024-05-06", 2)


def test_a_corrected_count_outlasts_renaming_and_sorting_again(project, surveyed):
    event = project.survey.observations()[-1].event
    project.survey.count(event, {"Wild Boar": 7})
    project.survey.count(event, {"fox": 2})
    project.rename("fox", "red fox")
    project.review.clear()
    project.review.sort(surveyed[0] / "card")
    assert seen(project, chosen=Filter(site="ridge")) == [
        ("ridge", "wild boar", 7),
        ("ridge", "red fox", 2),
    ]
    event = project.survey.observations()[-1].event
    project.survey.count(event, {"wild boar": 0})
    project.survey.count(event, {"red fox": 3})
    assert seen(project, chosen=Filter(site="ridge")) == [("ridge", "red fox", 3)]
    project.survey.count(event, None)
    assert seen(project)[-1] == ("ridge", "wild boar", 1)
    with pytest.raises(HandfulError, match="no class called 'wolf'"):
        project.survey.count(event, {"wolf": 1})


def test_a_site_is_renamed_and_its_clock_set_right(project):
    project.survey.place(Filter(site="ridge"), site="=Hill", starts=datetime(2025, 1, 1, 22))
    by_hour = project.survey.by_events(["site", "day", "hour"], Filter(site="=hill"))
    assert by_hour.rows == [("=Hill", "2025-01-01", 23, 1, 1, 3)]
    assert [*project.review.results()][-1].captured == "2025-01-02T01:20:02"


def test_a_frame_goes_from_empty_to_answered_and_back(project, surveyed):
    frames = surveyed[1][0]
    assert project.review.reopen(frames) == 3
    assert {one.status for one in project.review.sort(frames)} <= {"unknown", "predicted"}
    assert project.review.set_aside(frames[:1]) == 3
    assert {one.status for one in project.review.sort(frames)} == {"empty"}


def test_megadetectors_file_goes_out_and_comes_in(project, surveyed, tmp_path):
    project.survey.save_megadetector(file := tmp_path / "md.json")
    saved = json.loads(file.read_text())
    first, _, _, fox = saved["images"][:4]
    assert first == {"file": "pond/DCIM/100RECNX/IMG_0001.JPG", "detections": []}
    ((number, chance),) = fox["detections"][0]["classifications"]
    assert (saved["classification_categories"][number], chance) == ("fox", 1)
    with pytest.raises(HandfulError, match="exists"):
        project.survey.save_megadetector(file)

    boxes = [[0.5, 0.5, 0.25, 0.25], [0, 0, 0.1, 0.1], [0.2, 0, 0.1, 0.1]]
    found = zip(boxes, (0.9, 0.5, 0.01), strict=True)
    first["detections"] = [{"category": "1", "conf": conf, "bbox": box} for box, conf in found]
    first["file"] = "pond\\DCIM\\100RECNX\\IMG_0001.JPG"
    file.write_text(json.dumps(saved | {"images": [first]}))
    assert project.survey.take_boxes(file) == 1
    (answer,) = project.review.sort(surveyed[1][0][0])
    assert answer.status != "empty" and answer.box == (0.5, 0.5, 0.75, 0.75)


def test_a_camtrap_package_has_its_places_and_can_be_taught(project, surveyed, tmp_path):
    (sites := tmp_path / "sites.csv").write_text(PLACES, encoding="utf-8")
    package = tmp_path / "package"
    assert project.survey.save_camtrap(package, sites) == 0
    deployments, media, observations = (
        [*csv.DictReader((package / f"{name}.csv").read_text().splitlines())]
        for name in ("deployments", "media", "observations")
    )
    pond = [deployments[0][it] for it in ("latitude", "longitude", "deploymentStart")]
    assert pond == ["51.5", "-4.25", "2024-05-06T06:00:00+05:30"]
    events = [it for it in observations if it["observationLevel"] == "event"]
    assert [it["count"] for it in events] == ["1", "1", "2", "1", "1", "1"]
    assert sum(it["observationType"] == "blank" for it in observations) == len(media) - 21
    assert b"51.5" not in project.store.path.read_bytes()

    apart = [shutil.copytree(package, tmp_path / "apart"), surveyed[0] / "card"]
    shutil.copytree(surveyed[0] / "card", package, dirs_exist_ok=True)
    for given in (package, package / "datapackage.json", apart):
        groups = {one.name: len(one.shots) for one in project.prepare(given).groups}
        assert groups == {"fox": 12, "wild boar": 9}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("site,latitude,longitude\npond,51,4\nridge,,", "no coordinates for 'ridge'"),
        ("site,latitude,longitude\npond,51,5,4,2", "Line 2 .* more cells"),
        ("site,latitude,longitude\npond,151,4", "from -90 to 90"),
        ("site,latitude,longitude\npond,51,4\nPond,52,4", "second place"),
        ("site,x,y\npond,51,4", "needs a header"),
    ],
)
def test_a_bad_table_of_sites_is_named_and_nothing_is_written(project, tmp_path, table, message):
    (tmp_path / "sites.csv").write_text(table)
    with pytest.raises(HandfulError, match=message):
        project.survey.save_camtrap(tmp_path / "package", tmp_path / "sites.csv")
    assert not (tmp_path / "package").exists()


def test_the_commands_give_the_same_tables(project, capsys):
    def run(command, *arguments):
        assert main([command, str(project.store.path), *arguments, "--format", "csv"]) == 0
        return capsys.readouterr().out.lstrip("\ufeff").splitlines()

    assert run("summary") == ["class,pictures", "fox,12", "wild boar,9", "(empty),36"]
    by_events = run("summary", "--by", "class,site,day", "--events", "30")
    assert by_events[:2] == ["class,site,day,events,animals,pictures", "fox,pond,2024-05-06,2,2,9"]
    event = run("events", "--site", "ridge")[1].split(",")[0]
    assert ",wild boar,4,user," in run("events", "--event", event, "--count", "wild boar=4")[1]
    assert run("sites", "--site", "ridge", "--name", "=Hill")[1].startswith("'=Hill,,,15,")
    assert main(["summary", str(project.store.path), "--by", "colour"]) == 1


def test_a_shop_counts_objects_in_the_same_way(counting_project, tmp_path):
    from tests.support.objects import save_trays

    save_trays(tmp_path / "shelf", [20, 21])
    counts = counting_project.review.sort(tmp_path / "shelf").class_counts()
    table = counting_project.survey.by_pictures(["class", "site"])
    assert table.header == ("class", "site", "objects", "pictures")
    assert table.rows == [(name, "shelf", count, 2) for name, count in counts.items()] != []


def rows_in(table):
    return [*csv.DictReader(table.read_text().splitlines())]


def test_a_count_outlasts_any_one_frame(project):
    last = project.survey.observations()[-1]
    project.survey.count(last.event, {"wild boar": 4})
    project.review.ignore([project.review.results().paths[last.cover]])
    assert seen(project)[-1] == ("ridge", "wild boar", 4)
    with pytest.raises(HandfulError, match="whole count"):
        project.survey.count(project.survey.observations()[-1].event, {"fox": 2.5})


def test_a_site_and_clock_pass_to_more_of_a_card_but_not_to_another_card(project, tmp_path):
    def placed():
        return {(one.site, one.captured[:4]) for one in project.review.sort(card)}

    card = tmp_path / "SD"
    save_card(card / "DCIM/100RECNX", RIDGE[:2], site="ridge")
    assert placed() == {("SD", "2024")}
    project.survey.place(Filter(site="SD"), site="North", starts=datetime(2020, 1, 1))
    save_card(card / "DCIM/101RECNX", RIDGE[2:3], site="ridge")
    assert placed() == {("North", "2020")}
    shutil.rmtree(card)
    save_card(card / "DCIM/100RECNX", POND[1:4], site="pond")
    assert placed() == {("SD", "2024")}


def test_megadetectors_people_and_vehicles_are_no_animals(project, surveyed, tmp_path):
    project.survey.save_megadetector(file := tmp_path / "md.json")
    saved = json.loads(file.read_text())
    for image, kinds in zip(saved["images"], ("123", "23"), strict=False):
        image["detections"] = [{"category": it, "conf": 1, "bbox": [0, 0, 1, 1]} for it in kinds]
    file.write_text(json.dumps(saved))
    project.survey.take_boxes(file)
    assert project.review.results().files.sightings["animals"][:2].tolist() == [1, 0]


def test_a_package_follows_the_counts_and_tells_people_from_animals(project, tmp_path):
    (sites := tmp_path / "sites.csv").write_text(PLACES, encoding="utf-8")
    both, *_, last = project.survey.observations()
    project.survey.count(both.event, {"wild boar": 0})
    project.survey.count(last.event, {"wild boar": 0})
    project.rename("fox", "Human")
    project.survey.save_camtrap(tmp_path / "all", sites)
    every = rows_in(tmp_path / "all/observations.csv")
    events, media = (
        {
            (it["eventID"], it["observationType"], it["scientificName"])
            for it in every
            if it["observationLevel"] == level
        }
        for level in ("event", "media")
    )
    assert {one[1:] for one in events} == {("human", ""), ("animal", "wild boar")}
    assert media == events | {("", "blank", ""), (f"e{both.event}", "unknown", "")}

    project.survey.save_camtrap(tmp_path / "some", sites, Filter(name="Human"))
    whole, some = (rows_in(tmp_path / it / "deployments.csv") for it in ("all", "some"))
    assert some == whole[:1]


def test_an_export_can_be_tried_again_with_a_better_table_of_sites(project, tmp_path):
    options = {"camtrap": "package", "sites": "sites.csv", "megadetector": "md.json"}
    command = [
        "sort",
        str(project.store.path),
        *(f"--{k}={tmp_path / v}" for k, v in options.items()),
    ]
    for table, works in (("site,latitude,longitude\npond,51,4", False), (PLACES, True)):
        (tmp_path / "sites.csv").write_text(table, encoding="utf-8")
        assert (main(command) == 0) == works == (tmp_path / "md.json").exists()
