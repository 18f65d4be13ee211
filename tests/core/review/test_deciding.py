import pytest

from handful.core.errors import HandfulError
from handful.core.project import Project
from handful.core.review.results import Filter, Status
from tests.support.review import EACH, colour_of, write_swatches


@pytest.fixture
def review(project, pile):
    project.review.sort(pile)
    return project.review


def examples(project):
    return {one.name: one.examples for one in project.snapshot().classes}


def accepted(review):
    return review.results().where(Filter((Status.ACCEPTED,))).class_counts()


def test_confirming_never_teaches_an_unknown_picture(project, review, pile):
    report = review.confirm(pile)
    assert examples(project) == {"red": 6 + EACH, "green": 6 + EACH}
    assert {colour_of(one.path) for one in report.skipped} == {"blue", "yellow", "broken"}
    with pytest.raises(HandfulError, match="by name"):
        review.confirm(pile / "blue 0.png")


def test_accepting_takes_what_the_threshold_says_and_teaches_nothing(project, review):
    results, head = review.results(), project.head
    chances = sorted(one.row()["confidence"] for one in results if one.label)
    least = chances[5]
    taken = [chance for chance in chances if chance >= least]
    wrong = review.outlook(least).wrong
    assert wrong == pytest.approx(len(taken) - sum(taken), abs=0.001)
    assert review.accept(least) == len(taken)
    assert [one.decided_by for one in review.results()].count("bulk") == len(taken)
    assert (examples(project), project.head) == ({"red": 6, "green": 6}, head)


def test_an_accepted_answer_outlasts_the_model_a_rename_and_a_restart(project, review, two_colours):
    review.accept(0)
    project.set_strictness(1)
    project.rename("red", "scarlet")
    with Project.open(two_colours) as again:
        assert accepted(again.review) == {"scarlet": EACH, "green": EACH}


def test_undo_takes_back_accepting_and_a_later_change_does_not_revive_it(project, review):
    review.accept(0)
    assert project.snapshot().undo == f"Accept {2 * EACH} answers"
    project.undo()
    assert accepted(review) == {}
    project.redo()
    assert accepted(review) == {"red": EACH, "green": EACH}
    project.undo()
    project.rename("red", "scarlet")
    assert accepted(review) == {}


def test_accepted_answers_lapse_with_their_class(project, review):
    review.accept(0)
    project.delete("red")
    assert accepted(review) == {"green": EACH}
    project.undo()
    assert accepted(review) == {"red": EACH, "green": EACH}


def test_accepted_answers_follow_their_class_into_a_merge(project, review):
    review.accept(0)
    project.merge(["red", "green"], "fruit")
    assert accepted(review) == {"fruit": 2 * EACH}
    project.undo()
    assert accepted(review) == {"red": EACH, "green": EACH}


def test_a_correction_outranks_an_accepted_answer(review, pile):
    review.accept(0)
    review.decide({"green": pile / "red 0.png"})
    (one,) = review.results().only([str(pile / "red 0.png")])
    assert (one.label, one.status, one.decided_by) == ("green", "decided", "user")


def test_ignored_pictures_are_left_out_until_they_are_reopened(review, pile):
    blues = sorted(pile.glob("blue*"))
    assert review.ignore([*blues, pile / "broken.jpg"]) == EACH + 1
    assert {colour_of(one.path) for one in review.results().where(Filter())} == {
        "red",
        "green",
        "yellow",
    }
    assert "blue" not in {colour_of(path) for group in review.discover() for path in group.paths}
    assert review.reopen(blues[:3]) == 3
    assert review.results().count(Status.IGNORED) == EACH + 1 - 3


def test_a_spot_check_scores_the_answers_as_they_were_drawn(project, review, two_colours):
    assert review.spot_check() is None
    paths = review.start_spot_check(count=10, seed=1).paths
    assert len(set(paths)) == 10
    assert {*map(colour_of, paths)} == {"red", "green"}
    review.accept(0)
    review.confirm(paths[:7])
    review.decide({"plum": paths[7:9]})
    assert (review.spot_check().left, review.spot_check().accuracy) == (paths[9:], None)
    review.ignore(paths[9])
    with Project.open(two_colours) as again:
        figure = again.review.spot_check().accuracy
    assert (figure.value, figure.images) == (0.7, 10)
    assert figure.low < 0.45 < 0.85 < figure.high


def test_a_finished_spot_check_outweighs_the_models_confidence(review, tmp_path):
    hopeful, check = review.outlook(0), review.start_spot_check(count=6, seed=1)
    review.ignore(check.paths[:3])
    assert review.outlook(0).checked == 0
    review.confirm(check.paths[3:])
    outlook = review.outlook(0)
    assert (outlook.taken, outlook.checked, outlook.faults) == (2 * EACH - 6, 6, 3)
    assert hopeful.wrong < 1 < 3 < outlook.wrong < 5
    later = review.sort(write_swatches(tmp_path / "later", "red", 2, 80))
    assert review.outlook(0, later).checked == 0


def test_without_a_figure_only_a_spot_check_founds_an_estimate(project, review, pile):
    assert review.outlook(0).founded
    project.delete("red")
    project.delete("green")
    review.decide({colour: sorted(pile.glob(f"{colour}*"))[:2] for colour in ("red", "green")})
    outlook = review.outlook(0)
    assert outlook.taken
    assert not outlook.founded
    assert "can't tell" in outlook.estimate
    review.confirm(review.start_spot_check(count=2, seed=1).paths)
    assert review.outlook(0).founded


def test_a_spot_check_draws_only_from_the_models_answers(review, pile):
    review.confirm(sorted(pile.glob("red*")))
    assert [*map(colour_of, review.start_spot_check().paths)] == ["green"] * EACH
    with pytest.raises(HandfulError, match="no answer"):
        review.start_spot_check(review.results().where(Filter(name="red")))
