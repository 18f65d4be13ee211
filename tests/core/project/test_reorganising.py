import numpy as np
import pytest

from handful.core.actions import inspecting
from handful.core.actions.refitting import Fitter
from handful.core.common.boxes import Box
from handful.core.errors import HandfulError
from handful.core.project import Project
from tests.core.project.test_close_look import labels, part, parts
from tests.support.projects import answers, class_folders, names, picture, pictures
from tests.support.review import colour_of, write_swatches


def info(project, name):
    return next(one for one in project.snapshot().classes if one.name == name)


def label(project, colour):
    return project.classify([picture(colour, 999)])[0].matches[0].name


@pytest.fixture
def mixed(taught_project, tmp_path):
    """Beside red and green, one class of six blue pictures and four yellow."""
    blue, yellow = (
        write_swatches(tmp_path / "mixed", *of, 3) for of in (("blue", 6), ("yellow", 4))
    )
    taught_project.teach(blue + yellow, "mixed")
    return taught_project


def test_a_merge_is_one_step_that_undo_takes_back_exactly(taught_project):
    project = taught_project
    project.teach(pictures("pink", 4), "pink")
    before = answers(project), project.snapshot().sessions
    project.merge(["PINK", "red"], "warm")
    assert (info(project, "warm").examples, info(project, "warm").session) == (9, 1)
    assert [label(project, colour) for colour in ("red", "pink", "green")] == ["warm"] * 2 + [
        "green"
    ]
    assert project.snapshot().undo == "Merge into warm"
    project.undo()
    assert (answers(project), project.snapshot().sessions) == before


def test_merged_base_classes_have_the_mean_of_all_their_pictures(tmp_path, tiny_backbone):
    class_folders(tmp_path / "base", ("red", "green"), 20)
    folder = class_folders(tmp_path / "base", ("pink",), 40)
    with Project.create(tmp_path / "a.handful", folder=folder, backbone=tiny_backbone) as pictured:
        pictured.export_base(tmp_path / "base.handful")
        with Project.create(tmp_path / "b.handful", base=tmp_path / "base.handful") as carried:
            assert all(row.carried for row in carried.store.state.classes)
            means = []
            for project in (pictured, carried):
                examples = sum(info(project, name).examples for name in ("red", "pink"))
                project.merge(["pink"], "red")
                assert info(project, "red").examples == examples
                means.append(Fitter.of(project.store).support(project.store.state).base_means)
            np.testing.assert_allclose(*means, atol=1e-4)
            assert label(carried, "pink") == "red"


def test_a_picture_in_both_classes_stays_once_with_the_marks_of_both(taught_project):
    project, boxes = taught_project, [Box(0, 0, 0.5, 0.5), Box(0.5, 0.5, 1, 1)]
    project.teach([picture("red", 0), picture("pink", 0)], "pink")
    for name, box in zip(("red", "pink"), boxes, strict=True):
        project.mark(project.examples(name)[0].id, [box])
    assert project.picture(project.examples("red")[0].id).other_marks == (("pink", boxes[1]),)
    project.merge(["pink"], "red")
    assert [list(one.boxes) for one in project.examples("red")] == [boxes] + [[]] * 5


def test_merged_names_live_on_in_the_description(tmp_path, tiny_worded_backbone):
    with Project.create(tmp_path / "p.handful", backbone=tiny_worded_backbone) as project:
        project.teach_names({"lemon": "", "lime": "small and green", "kiwi": ""})
        project.merge(["lemon", "lime"], "SKU 12")
        merged = info(project, "SKU 12")
        assert (merged.examples, merged.description) == (0, "lemon, lime, small and green")
        assert len(project.classify([picture("red", 0)])[0].matches) == 2


def test_only_the_class_that_takes_the_others_in_keeps_its_code(taught_project):
    project = taught_project
    project.edit_class("red", code=" 0042 ")
    project.edit_class("green", code="7")
    project.merge(["green"], "red")
    assert info(project, "red").code == "0042"
    project.undo()
    project.merge(["red", "green"], "both")
    assert info(project, "both").code == ""


def test_a_code_changes_no_answer_and_a_long_one_is_refused(taught_project):
    before = answers(taught_project)
    taught_project.edit_class("red", code="4471")
    assert taught_project.snapshot().undo == "Edit red"
    assert [answer for answer, _ in answers(taught_project)] == [answer for answer, _ in before]
    with pytest.raises(HandfulError, match="100 characters"):
        taught_project.edit_class("red", new_name="crimson", code="9" * 101)
    assert names(taught_project) == ["red", "green"]


def test_the_proposed_groups_split_a_mixed_class(mixed):
    groups = mixed.propose_split("mixed")
    colours = [[colour_of(one.source) for one in group] for group in groups]
    assert colours == [["blue"] * 6, ["yellow"] * 4]
    mixed.split(
        "mixed", {c[0]: [one.id for one in g] for c, g in zip(colours, groups, strict=True)}
    )
    assert names(mixed) == ["red", "green", "blue", "yellow"]
    assert [label(mixed, colour) for colour in ("blue", "yellow")] == ["blue", "yellow"]
    assert len(mixed.snapshot().sessions) == 2


def test_any_number_of_groups_can_be_asked_for_up_to_the_pictures(mixed):
    for count in (3, 10):
        groups = mixed.propose_split("mixed", count)
        assert (len(groups), sum(map(len, groups))) == (count, 10)
    for count, reason in ((1, "two groups or more"), (11, "too few pictures")):
        with pytest.raises(HandfulError, match=reason):
            mixed.propose_split("mixed", count)


def test_pictures_that_are_all_alike_still_make_the_groups_asked_for():
    for count in (None, 2, 4):
        assert len(set(inspecting.cluster(np.zeros((12, 8), np.float32), count))) == (count or 2)


def test_a_split_takes_only_the_class_s_own_examples_each_once(mixed):
    own, foreign = mixed.examples("mixed")[0].id, mixed.examples("red")[0].id
    for groups, reason in (
        ({"a": [foreign]}, "not in 'mixed'"),
        ({"a": [own], "b": [own]}, "one class only"),
        ({"a": [9999]}, "no longer"),
    ):
        with pytest.raises(HandfulError, match=reason):
            mixed.split("mixed", groups)


@pytest.mark.parametrize("way", ["teach", "correct"])
def test_a_mislabelled_example_is_pointed_out_until_it_is_moved(taught_project, tmp_path, way):
    project = taught_project
    project.teach(pictures("blue", 5), "blue")
    assert project.suspects() == ()
    picture("green", 77).save(stray := tmp_path / "stray.png")
    getattr(project, way)([stray], "red")
    (suspect,) = project.suspects()
    assert (suspect.example.source, suspect.name, suspect.likelier) == (str(stray), "red", "green")
    project.move_examples({suspect.likelier: [suspect.example.id]})
    assert (project.suspects(), info(project, "green").examples) == ((), 6)


def test_a_mislabelled_founder_or_test_image_is_pointed_out(based_project):
    based_project.evaluate({"green": pictures("green", 2, 500)}, keep=True)
    examples = based_project.examples("green")
    strays = [next(one.id for one in examples if one.held_out == held) for held in (False, True)]
    based_project.move_examples({"red": strays})
    assert {one.example.id for one in based_project.suspects()} == set(strays)


def test_many_classes_go_in_one_step_or_not_at_all(mixed):
    with pytest.raises(HandfulError, match="no class called 'gren'"):
        mixed.delete(["red", "gren"])
    mixed.delete(["red", "green", "RED"])
    assert (names(mixed), mixed.snapshot().undo) == (["mixed"], "Delete 2 classes")


def test_a_name_alone_casts_no_doubt_on_a_label(tmp_path, tiny_worded_backbone):
    with Project.create(tmp_path / "p.handful", backbone=tiny_worded_backbone) as project:
        project.teach_names([f"thing {number}" for number in range(30)])
        project.teach([picture(colour, 0) for colour in ("red", "green", "blue", "pink")], "any")
        assert project.suspects() == ()


def test_a_close_look_splits_checks_and_merges_too(tmp_path, tiny_backbone):
    with Project.create(tmp_path / "p.handful", backbone=tiny_backbone, look="close") as project:
        project.teach({"good": parts(), "bad": parts("rust", 10) + parts("ink", 20)})
        rust = {one.id for one in project.examples("bad")[:5]}
        groups = [{one.id for one in group} for group in project.propose_split("bad", 2)]
        assert rust in groups
        project.split("bad", {"rust" if ids == rust else "ink": ids for ids in groups})
        assert labels(project, [part(91, "rust"), part(91, "ink")]) == ["rust", "ink"]
        project.move_examples({"ink": [min(rust)]})
        assert [(one.example.id, one.likelier) for one in project.suspects()] == [
            (min(rust), "rust")
        ]
        project.merge(["rust", "ink"], "bad")
        assert labels(project, [part(90), part(91, "rust")]) == ["good", "bad"]


def test_the_silhouette_is_scikit_learns():
    from sklearn.metrics import pairwise_distances, silhouette_score

    vectors = np.random.default_rng(0).normal(size=(20, 4))
    labels = np.r_[np.arange(19) % 3, 3]  # the last is alone
    found = inspecting.silhouette(pairwise_distances(vectors), labels)
    assert found == pytest.approx(silhouette_score(vectors, labels), abs=1e-5)
