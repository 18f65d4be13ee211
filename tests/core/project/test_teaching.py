import itertools
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageEnhance

from handful.core.common.results import Concern
from handful.core.common.snapshots import Stage
from handful.core.errors import Cancelled, HandfulError
from handful.core.jobs import Job
from handful.core.project import Project
from tests.support.projects import answers, class_folders, names, picture, pictures


def labels(project, images):
    return [one.label for one in project.classify(images)]


def concerns(project, images):
    return [(one.concern, one.shot) for one in project.advise(project.prepare(images))]


def test_one_class_of_one_image_is_a_project(empty_project):
    with pytest.raises(HandfulError, match="no classes yet"):
        empty_project.classify(picture("red", 0))
    empty_project.teach(picture("red", 0), "red")
    assert labels(empty_project, [picture("red", 1), picture("blue", 1)]) == ["red", None]
    assert empty_project.snapshot().classes[0].accuracy is None
    assert empty_project.heatmap().centred_mean is None


def test_a_lone_class_claims_no_accuracy_and_sets_no_mark_for_the_drop(empty_project):
    empty_project.teach(pictures("red", 5), "red")
    snapshot = empty_project.snapshot()
    assert (snapshot.classes[0].accuracy, snapshot.sessions[0].all) == (None, None)
    empty_project.teach(pictures("green", 5), "green")
    first, second = empty_project.snapshot().sessions
    assert (first.all, second.all.images, second.drop) == (None, 10, 0)


def test_an_unknown_image_still_shows_its_nearest_class(taught_project):
    (answer,) = taught_project.classify(picture("blue", 0))
    assert answer.label is None
    assert answer.best in ("red", "green")
    assert answer.confidence < 0.2
    taught_project.set_strictness(0)
    assert taught_project.rejudge([answer])[0].label == answer.best


def test_sessions_chart_base_and_new_classes(based_project):
    based_project.teach(pictures("yellow", 5), "yellow")
    base, later = based_project.snapshot().sessions
    assert (base.number, base.all.images, base.new, base.drop) == (0, 12, None, 0)
    assert (later.classes_seen, later.base.images, later.new.left_out) == (4, 12, 5)
    assert later.harmonic == 1


@pytest.mark.parametrize("spelling", ["RED", " red ", "Red"])
def test_a_known_name_adds_to_its_class(taught_project, spelling):
    report = taught_project.teach(pictures("red", 2, first=50), spelling)
    assert (report.created, report.extended, report.examples) == ((), ("red",), 2)


def test_unicode_forms_of_a_name_are_one_class(empty_project):
    empty_project.teach({"caf\u00e9 ☕": picture("red", 0), "CAFE\u0301 ☕": picture("red", 1)})
    assert names(empty_project) == ["café ☕"]


def test_teaching_the_same_pictures_again_changes_nothing(taught_project):
    before = taught_project.snapshot()
    report = taught_project.teach(pictures("red", 5), "red")
    assert [one.concern for one in report.advice] == [Concern.DUPLICATE] * 5
    assert taught_project.snapshot() == before


def test_an_unreadable_file_is_named_and_the_rest_go_on(empty_project, tmp_path):
    folder = class_folders(tmp_path / "in", ["red"], 3)
    (folder / "red" / "broken.jpg").write_bytes(b"")
    report = empty_project.teach(folder)
    assert report.examples == 3
    assert [one.path for one in report.skipped] == [str(folder / "red" / "broken.jpg")]
    with pytest.raises(HandfulError, match=r"broken\.jpg"):
        empty_project.teach(folder / "red" / "broken.jpg", "other")


def test_advice_finds_a_stray_a_near_duplicate_and_a_picture_in_two_classes(taught_project):
    blues = pictures("blue", 4)
    twin = ImageEnhance.Brightness(blues[0]).enhance(1.005)
    found = concerns(
        taught_project, {"blue": [*blues, picture("yellow", 0), twin, picture("red", 0)]}
    )
    assert {(Concern.STRAY, 4), (Concern.DUPLICATE, 5), (Concern.TWO_CLASSES, 6)} <= set(found)
    assert names(taught_project) == ["red", "green"]


def test_a_look_alike_class_is_foreseen_and_its_cost_reported(taught_project):
    assert (Concern.CONFUSABLE, None) not in concerns(taught_project, {"blue": pictures("blue", 5)})
    crimson = {"crimson": pictures("red", 5, first=20)}
    assert (Concern.CONFUSABLE, None) in concerns(taught_project, crimson)
    (loss,) = taught_project.teach(crimson).losses
    assert (loss.name, loss.before) == ("red", 1)
    assert loss.after < 1


def test_a_correction_moves_a_picture_without_a_new_session(taught_project):
    taught_project.correct(picture("red", 0), "green")
    snapshot = taught_project.snapshot()
    assert [one.examples for one in snapshot.classes] == [4, 6]
    assert len(snapshot.sessions) == 1


def test_a_class_keeps_its_last_example(taught_project):
    with pytest.raises(HandfulError, match="no example"):
        taught_project.remove_examples(one.id for one in taught_project.examples("red"))
    with pytest.raises(HandfulError, match="already"):
        taught_project.rename("red", "GREEN")


def cancelled_at(stop):
    steps = itertools.count(1)
    job = Job(lambda _: next(steps) == stop and job.cancel.set())
    return job


def test_cancelling_at_any_step_leaves_the_project_as_it_was(taught_project):
    before = taught_project.snapshot()
    lesson = taught_project.prepare(pictures("blue", 3), "blue")
    for stop in range(1, 100):
        try:
            taught_project.teach(lesson, job=cancelled_at(stop))
        except Cancelled:
            assert taught_project.snapshot() == before
        else:
            break
    assert stop > 3
    assert names(taught_project)[-1] == "blue"


def test_taught_pictures_never_score_the_project(empty_project, tmp_path):
    empty_project.teach(class_folders(tmp_path / "shots", ("red", "green"), 5))
    folder = class_folders(tmp_path / "tests", ("red", "green", "blue"), 8)
    result = empty_project.evaluate(folder, keep=True)
    assert (result.accuracy.images, result.foreign) == (6, ("blue",))
    assert [one.failed for one in result.skipped] == [False] * 10
    figure = empty_project.snapshot().sessions[0].all
    assert (figure.images, figure.estimated) == (6, False)
    empty_project.correct(folder / "red" / "7.png", "red")
    assert empty_project.snapshot().sessions[0].all.images == 5


def test_a_kept_test_set_rescores_earlier_sessions(taught_project):
    taught_project.teach(pictures("blue", 5), "blue")
    tests = {colour: pictures(colour, 7, 30) for colour in ("red", "green", "blue")}
    taught_project.evaluate(tests, keep=True)
    assert [one.all.images for one in taught_project.snapshot().sessions] == [14, 21]


def test_a_heatmap_goes_back_to_what_an_earlier_session_showed(based_project):
    based_project.teach(pictures("yellow", 5), "yellow")
    then = {stage: based_project.heatmap(stage) for stage in Stage}
    based_project.teach({"pink": pictures("pink", 5), "yellow": pictures("yellow", 2, 40)})
    for stage in Stage:
        again = based_project.heatmap(stage, 1)
        assert again.names == ("blue", "green", "red", "yellow")
        np.testing.assert_allclose(again.cosines, then[stage].cosines, atol=1e-5)
    row, column, cosine = again.confusable[0]
    assert cosine == again.cosines[row, column] == again.cosines[~np.eye(4, dtype=bool)].max()


def test_a_base_model_gives_the_same_answers_without_pictures_or_paths(based_project, tmp_path):
    based_project.teach(class_folders(tmp_path / "secret-folder", ["yellow"], 5))
    thumbnail = based_project.examples("yellow")[0].thumbnail
    based_project.export_base(base := tmp_path / "shared.handful")
    assert b"secret-folder" not in base.read_bytes()
    assert thumbnail[-200:] not in base.read_bytes()
    with Project.create(tmp_path / "theirs.handful", base=base) as theirs:
        assert answers(theirs) == answers(based_project)
        assert [one.number for one in theirs.snapshot().sessions] == [0]
        before = answers(theirs)
        theirs.teach(pictures("pink", 3), "pink")
        assert [label for label, _ in answers(theirs)[:4]] == [label for label, _ in before[:4]]
        assert theirs.evaluate(tmp_path / "base").accuracy is None  # it learned from them all
        with pytest.raises(HandfulError, match="no pictures for another backbone"):
            theirs.change_backbone("fast")
    with Project.open(base) as frozen, pytest.raises(HandfulError, match="never changes"):
        frozen.rename("red", "rose")


def test_another_backbone_reads_the_stored_pictures(based_project, tmp_path):
    from tests.support.backbones import save_tiny_dinov2

    based_project.teach(pictures("yellow", 5), "yellow")
    based_project.delete("yellow")
    lesson = based_project.prepare(pictures("pink", 2), "pink")
    shutil.rmtree(tmp_path / "base")
    based_project.change_backbone(str(save_tiny_dinov2(tmp_path / "other", width=32, seed=1)))
    based_project.undo()
    assert based_project.head.means.shape[1] == based_project.backbone_spec.width < 192
    assert labels(based_project, [picture("red", 99), picture("yellow", 99)]) == ["red", "yellow"]
    with pytest.raises(HandfulError, match="backbone has changed"):
        based_project.teach(lesson)


def test_a_cumulative_projection_comes_back_with_undo(tmp_path, tiny_backbone):
    from handful.core.learning.method import METHODS

    method = replace(METHODS["eprc"], tuning_steps=30)
    with Project.create(tmp_path / "p.handful", backbone=tiny_backbone, method=method) as project:
        for colour in ("red", "green", "blue"):
            project.teach(pictures(colour, 3), colour)
        before = answers(project)
        project.undo()
        project.redo()
        assert answers(project) == before
