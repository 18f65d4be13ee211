import shutil

import pytest

from handful.core.jobs import Job
from handful.core.review import agenda, intake
from handful.core.review.results import Status
from tests.support.review import EACH, write_swatches
from tests.support.windows import needs_links


@pytest.fixture(autouse=True)
def small_lots(monkeypatch):
    monkeypatch.setattr(intake, "FIRST_LOT", 3)
    monkeypatch.setattr(agenda, "SOON", 2)


def test_lots_make_the_list_that_one_go_makes(project, pile, tmp_path):
    more = write_swatches(tmp_path / "more", "red", 2, 9)[0].parent
    given = [tmp_path / "nowhere.jpg", pile, more]
    lots = [*filter(None, project.review.adding(given))]
    in_lots = project.review.results()
    project.review.clear()
    assert [*map(len, lots)] == [3, 24, 9]
    assert [path for lot in lots for path in lot] == project.review.add(given)
    whole = project.review.results()
    assert in_lots.paths == whole.paths
    assert [one.name for one in in_lots.batches] == [one.name for one in whole.batches]


def test_even_on_a_slow_disk_the_first_lot_comes_before_other_work(project, pile, monkeypatch):
    monkeypatch.setattr(intake, "TURN_SECONDS", -1)
    first, *rest = project.review.adding(pile)
    assert len(first) == 3
    assert None in rest


def test_what_is_new_in_a_late_lot_opens_a_batch(project, pile):
    project.review.add(pile)
    write_swatches(pile / "z", "red", 1, 9)
    list(project.review.adding(pile))
    assert project.review.results().batch.tolist() == [1] * (4 * EACH + 1) + [2]


def test_a_stopped_drop_leaves_the_list_as_it_was(project, pile):
    before = project.review.add(pile / "blue 1.png")
    lots = project.review.adding(pile)
    assert len(next(filter(None, lots))) == len(project.review.results()) == 3
    lots.close()
    assert [*project.review.results().paths] == before


def test_a_run_turns_to_what_comes_into_view_even_if_listed_later(project, pile, embedded):
    project.review.add([*pile.glob("red*"), *pile.glob("green*")])
    in_view = [[]]
    run = project.review.run(first=lambda: in_view[0])
    next(results for results in run if results and results.count(Status.PREDICTED))
    project.review.add(pile)
    in_view[0] = [str(pile / "yellow 7.png"), str(pile / "blue 3.png")]
    *_, last = filter(None, run)
    assert embedded[4:6] == in_view[0]
    assert (len(embedded), last.count(Status.WAITING)) == (4 * EACH + 1, 0)


def test_a_runs_progress_never_jumps_back(project, pile):
    project.load_backbone()
    project.review.add(pile)
    steps = []
    list(project.review.run(Job(steps.append), look=False))
    assert {step.total for step in steps} == {4 * EACH + 1}
    assert [step.done for step in steps] == sorted(step.done for step in steps)


@pytest.fixture
def link(pile, tmp_path):
    try:
        (tmp_path / "link").symlink_to(pile, target_is_directory=True)
    except OSError:
        pytest.skip("this account may not make links")
    return tmp_path / "link"


@needs_links
def test_a_folder_added_again_through_a_link_is_listed_once(project, pile, link, embedded):
    project.review.sort(pile)
    shutil.copy(pile / "green 0.png", pile / "red 0.png")
    embedded.clear()
    results = project.review.sort(link)
    assert len(results) == len(results.paths) == 4 * EACH + 1
    assert sorted(embedded) == [str(link / "broken.jpg"), str(link / "red 0.png")]
    assert [one.label for one in results.only([str(link / "red 0.png")])] == ["green"]


@needs_links
def test_a_folder_and_its_link_in_one_drop_are_listed_once(project, pile, link):
    assert len(project.review.add([pile, link])) == 4 * EACH + 1
