"""Finding and counting objects, through the facade."""

import json
from dataclasses import replace

import numpy as np
import pytest

from handful.core.common.boxes import Box
from handful.core.common.detections import MOST_OBJECTS, Annotation, Named
from handful.core.common.overlaps import ious
from handful.core.errors import HandfulError
from handful.core.project import Project
from tests.support.objects import COLOURS, save_trays, tray


def boxes_of(things):
    return np.array([one.box for one in things], np.float32).reshape(-1, 4)


def answers(project, seeds=(20, 21, 22), **options):
    return project.classify([tray(seed, **options)[0] for seed in seeds])


def test_every_object_of_a_new_picture_is_boxed_and_named(counting_project):
    image, truth = tray(20, count=7)
    (answer,) = counting_project.classify(image)
    assert answer.counts == {"cherry": 4, "pea": 3} and answer.label == "cherry"
    overlaps = ious(boxes_of(truth.objects), boxes_of(answer.objects))
    assert overlaps.max(axis=1).min() > 0.5
    named = [answer.objects[at].label for at in overlaps.argmax(axis=1)]
    assert named == [one.name for one in truth.objects]


def test_a_picture_of_nothing_is_an_answer_with_no_objects(counting_project):
    (answer,) = answers(counting_project, [30], count=0)
    assert (answer.objects, answer.label, answer.error) == ((), None, None)
    assert answer.confidence > 0.5


def test_the_figure_comes_from_left_out_pictures_and_evaluate_agrees(counting_project, tmp_path):
    figure = counting_project.snapshot().sessions[-1].all
    table = save_trays(tmp_path / "test", [0, *range(20, 26)])
    result = counting_project.evaluate(table)
    assert figure.estimated and figure.low <= result.accuracy.value <= figure.high
    assert result.accuracy.value > 0.95 and result.count_error < 0.1
    assert [(one.name, one.objects) for one in result.counts] == [("cherry", 18), ("pea", 12)]
    assert [one.path[-5:] for one in result.skipped] == ["0.png"]  # it was taught


def test_a_new_class_is_learned_from_pictures_whose_other_objects_are_not_boxed(counting_project):
    lessons = []
    for seed in range(6, 9):
        image, truth = tray(seed, names=tuple(COLOURS), count=9)
        plums = tuple(one for one in truth.objects if one.name == "plum")
        lessons.append((image, replace(truth, objects=plums)))
    before = answers(counting_project)
    assert counting_project.annotate(lessons).created == ("plum",)
    for answer in answers(counting_project, names=tuple(COLOURS), count=6):
        assert answer.counts == dict.fromkeys(COLOURS, 2)
    assert [one.counts for one in answers(counting_project)] == [one.counts for one in before]
    assert counting_project.heatmap(session=1).names == ("cherry", "pea")
    counting_project.undo()
    assert answers(counting_project) == before


def test_a_correction_is_the_pictures_answer_and_undo_takes_it_back(counting_project, tmp_path):
    image, truth = tray(20)
    image.save(path := tmp_path / "tray.png")
    (before,), figure = counting_project.classify(path), counting_project.snapshot().sessions
    wrong, *right = truth.objects
    said = Annotation(tuple(right), rejected=(wrong.box,))
    counting_project.annotate([(path, said)], correcting=True)
    (after,) = counting_project.classify(path)
    assert sorted(map(tuple, boxes_of(after.objects))) == sorted(map(tuple, boxes_of(right)))
    assert set(counting_project.annotation(path).objects) == set(right)
    assert counting_project.snapshot().sessions == figure
    assert counting_project.rejudge([before])[0].confidence is None
    counting_project.undo()
    assert counting_project.classify(path) == [before]
    assert counting_project.annotation(path) is None


def test_two_boxes_bring_proposals_for_the_rest_and_change_nothing(tmp_path, tiny_backbone):
    image, truth = tray(3, count=8)
    with Project.create(tmp_path / "p.handful", backbone=tiny_backbone, look="objects") as project:
        proposed = project.propose_objects(image, Annotation(truth.objects[:2]))
        assert not project.snapshot().classes
    rest = truth.objects[2:]
    overlaps = ious(boxes_of(rest), boxes_of(proposed))
    assert len(proposed) == len(rest) and overlaps.max(axis=1).min() > 0.5
    assert [proposed[at].label for at in overlaps.argmax(axis=1)] == [one.name for one in rest]


def test_a_base_model_answers_alike_and_learns_more(counting_project, tmp_path):
    counting_project.export_base(tmp_path / "base.handful")
    with Project.create(tmp_path / "next.handful", base=tmp_path / "base.handful") as project:
        assert answers(project) == answers(counting_project)
        project.teach(save_trays(tmp_path / "plums", range(6, 9), names=("plum",)))
        (answer,) = answers(project, [20], names=tuple(COLOURS), count=6)
    assert answer.counts == dict.fromkeys(COLOURS, 2)


def test_bad_boxes_are_named_and_the_rest_are_read(counting_project, tmp_path):
    table = save_trays(tmp_path / "more", [10, 11])
    tray(12, count=0)[0].save(tmp_path / "more/12.png")
    with table.open("a") as rows:
        rows.write("more/10.png,pea,0.9,0.1,1.5,0.2\nmore/10.png,pea,0.3,0.3,0.3,0.4\n")
        rows.write("more/gone.png,pea,0.1,0.1,0.2,0.2\nmore/12.png,,,,,\n")
    lesson = counting_project.prepare(table)
    reasons = sorted(one.reason for one in lesson.skipped if one.failed)
    assert [reason.split(" of ")[0] for reason in reasons] == ["Line 12", "Line 13", "Line 14"]
    shots = [shot for group in lesson.groups for shot in group.shots]
    assert sorted(len(shot.boxes) for shot in shots) == [0, 2, 2, 3, 3]
    assert all(shot.complete for shot in shots)
    assert not counting_project.prepare(table, complete=False).groups[1].shots[0].complete


def test_too_many_boxes_and_other_looks_are_refused(counting_project):
    crowd = Annotation((Named("pea", Box(0, 0, 0.1, 0.1)),) * (MOST_OBJECTS + 1))
    with pytest.raises(HandfulError, match="5,000 at most"):
        counting_project.annotate([(tray(1)[0], crowd)])
    with pytest.raises(HandfulError, match="several objects each"):
        counting_project.configure(look="whole")


def test_the_slider_needs_no_second_look(counting_project):
    before = answers(counting_project)
    counting_project.set_strictness(1)
    assert [one.objects for one in counting_project.rejudge(before)] == [(), (), ()]
    counting_project.set_strictness(0.5)
    assert counting_project.rejudge(before) == before


def test_crops_and_names_take_part_with_a_backbone_that_knows_words(tmp_path, tiny_worded_backbone):
    path = tmp_path / "p.handful"
    with Project.create(path, backbone=tiny_worded_backbone, look="objects") as project:
        project.teach_names("plum")
        with pytest.raises(HandfulError, match="Box a few objects first"):
            answers(project)
        project.teach(save_trays(tmp_path / "trays", range(3)))
        assert project.head.scorer.names is not None and len(project.head.widths) == 2
        project.delete("plum")
    with Project(path) as project:
        assert answers(project)[0].counts == {"cherry": 3, "pea": 2}


def test_classes_taught_from_whole_pictures_are_found_among_others(tmp_path, tiny_backbone):
    with Project.create(tmp_path / "p.handful", backbone=tiny_backbone, look="objects") as project:
        project.teach(
            {
                name: [
                    tray(seed, (name,), 1, (1, 1))[0].crop((14, 14, 66, 66)) for seed in range(4)
                ]
                for name in COLOURS
            }
        )
        image, truth = tray(20, tuple(COLOURS), count=6, grid=(3, 2))
        (answer,) = project.classify(image)
    overlaps = ious(boxes_of(truth.objects), boxes_of(answer.objects))
    named = [answer.objects[at].label for at in overlaps.argmax(axis=1)]
    assert named == [one.name for one in truth.objects] and overlaps.max(axis=1).min() > 0.3
    assert len(answer.objects) <= len(truth.objects) + 1


@pytest.mark.parametrize("pitch", [40, 80])
def test_two_boxes_of_each_colour_bring_proposals_for_the_rest(tmp_path, quick_backbone, pitch):
    image, truth = tray(1, ("cherry", "pea", "plum"), count=21, grid=(960 // pitch, 6), pitch=pitch)
    given, rest = truth.objects[:6], truth.objects[6:]
    with Project.create(tmp_path / "p.handful", backbone="quick", look="objects") as project:
        proposed = project.propose_objects(image, Annotation(given))
    overlaps = ious(*(np.array([it.box for it in some]) for some in (proposed, rest)))
    assert (overlaps.max(axis=1) > 0.5).all() and len(proposed) >= 13
    assert [it.label for it in proposed] == [rest[at].name for at in overlaps.argmax(axis=1)]


def test_a_box_that_is_taught_again_under_another_name_is_counted_once(counting_project, tmp_path):
    table = save_trays(tmp_path / "again", [0])
    table.write_text(table.read_text().replace("cherry", "pea"))
    counting_project.teach(table)
    assert counting_project.classify(tmp_path / "again/0.png")[0].counts == {"pea": 5}


@pytest.mark.parametrize("label", ["unknown", ""])
def test_boxes_of_no_class_are_not_background(counting_project, tmp_path, label):
    table = save_trays(tmp_path / "more", [10, 11])
    tray(12)[0].save(tmp_path / "more/12.png")
    with table.open("a") as rows:
        rows.writelines(f"more/{it}.png,{label},0.1,0.1,0.2,0.2\n" for it in (10, 12))
    lesson = counting_project.prepare(table)
    shots = {(it.source[-6:], it.complete) for group in lesson.groups for it in group.shots}
    assert shots == {("10.png", False), ("11.png", True)}
    assert ["a box of no class" in one.reason for one in lesson.skipped] == [True, True]


def test_a_crowd_is_not_one_object(counting_project, tmp_path):
    tray(10)[0].save(tmp_path / "1.png")
    things = [
        {"image_id": 1, "category_id": 1, "bbox": [0, 0, side, side], "iscrowd": crowd}
        for side, crowd in ((40, 0), (200, 1))
    ]
    images, names = [{"id": 1, "file_name": "1.png"}], [{"id": 1, "name": "pea"}]
    coco = {"images": images, "categories": names, "annotations": things}
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    (shot,) = counting_project.prepare(tmp_path / "coco.json").groups[0].shots
    assert (len(shot.boxes), shot.complete) == (1, False)


def test_pictures_of_nothing_are_taught_alone_or_from_yolo(counting_project, tmp_path):
    save_trays(folder := tmp_path / "yolo", [10])
    tray(11, count=0)[0].save(bare := folder / "11.png")
    for name, text in (("classes", "pea"), ("10", "0 0.5 0.5 0.2 0.2"), ("11", "")):
        (folder / f"{name}.txt").write_text(text)
    (table := tmp_path / "bare.csv").write_text("path,label,left,top,right,bottom\nyolo/11.png")
    for given in (folder, table):
        counting_project.teach(given)
        assert counting_project.annotation(bare) == Annotation(complete=True)
        counting_project.undo()


def test_a_side_that_is_no_number_costs_only_its_box(counting_project, tmp_path):
    table = save_trays(tmp_path / "more", [10])
    with table.open("a") as rows:
        rows.write("more/10.png,pea,0.1,0.1,,abc\n")
    lesson = counting_project.prepare(table)
    assert sum(len(group.shots[0].boxes) for group in lesson.groups) == 5
    assert [one.reason[:6] for one in lesson.skipped] == ["Line 7"]


def test_counts_are_no_lesson_and_events_hold_every_class(counting_project, tmp_path):
    save_trays(tmp_path / "inbox", [20])
    counting_project.review.sort(tmp_path / "inbox")
    counting_project.outputs.save_table(table := tmp_path / "counts.csv")
    with pytest.raises(HandfulError, match="has counts, and no boxes"):
        counting_project.teach(table)
    survey = counting_project.survey
    assert [row[::2] for row in survey.by_events().rows] == [("cherry", 3), ("pea", 2)]
    survey.count(survey.observations()[0].event, {"cherry": 4, "pea": 0})
    assert [row[::2] for row in survey.by_events().rows] == [("cherry", 4)]
