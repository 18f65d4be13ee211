"""The list stays true as files move, go, change and come back."""

import shutil
from pathlib import Path

import pytest

from handful.core.review.filters import LATEST
from handful.core.review.results import Filter, Status
from tests.support.review import EACH, write_swatches

ALL = 4 * EACH + 1


def by_name(results):
    return {Path(one.path).name: (one.label, one.status, one.batch) for one in results}


def renamed(pile):
    return pile.rename(pile.with_name("moved"))


def copied_to_another_disk(pile):
    moved = shutil.copytree(pile, pile.with_name("moved"), copy_function=shutil.copy)
    shutil.rmtree(pile)
    return moved


def zipped(pile):
    moved = shutil.make_archive(pile.with_name("moved"), "zip", pile)
    shutil.rmtree(pile)
    return moved


@pytest.mark.parametrize("move", [renamed, copied_to_another_disk, zipped])
def test_a_moved_folder_added_again_is_listed_once_with_its_decisions(project, pile, move):
    project.review.sort(pile)
    project.review.accept(0, project.review.results().where(Filter(name="red")))
    project.review.ignore(pile / "blue 0.png")
    before = by_name(project.review.results())
    project.review.sort(move(pile))
    results = project.review.results()
    assert by_name(results) == before
    assert len(results.paths) == ALL
    assert all("moved" in path for path in results.paths)


def test_a_renamed_file_is_followed_without_being_classified_again(project, pile, embedded):
    project.review.sort(pile)
    embedded.clear()
    (pile / "red 0.png").rename(pile / "best.png")
    assert by_name(project.review.sort(pile))["best.png"] == ("red", "predicted", 1)
    assert (len(project.review.results().paths), embedded) == (ALL, [str(pile / "broken.jpg")])


def test_another_picture_under_the_same_name_is_not_taken_for_a_move(project, pile, tmp_path):
    project.review.sort(pile / "red 0.png")
    (pile / "red 0.png").unlink()
    other = (pile / "green 0.png").rename(tmp_path / "red 0.png")
    assert by_name(project.review.sort(other)) == {"red 0.png": ("green", "predicted", 2)}


def test_a_missing_folder_is_left_out_until_it_is_located_or_comes_back(project, pile, embedded):
    before = by_name(project.review.sort(pile))
    embedded.clear()
    moved = renamed(pile)
    results = project.review.sort()
    assert (len(results), results.class_counts(), len(results.missing())) == (0, {}, ALL)
    assert results.common_folder(results.missing()) == str(pile)
    assert {(r.label, r.status) for r in results.where(Filter((Status.MISSING,)))} == {
        (None, "missing")
    }
    moved.rename(pile)
    assert by_name(project.review.sort()) == before
    write_swatches(renamed(pile) / "others", "red", 2, 90)
    assert project.review.locate(moved) == ALL
    assert (by_name(project.review.sort()), embedded) == (before, [])


def test_a_folder_that_moves_before_it_is_read_is_followed_too(project, pile):
    project.review.add(pile)
    assert len(project.review.sort(renamed(pile))) == len(project.review.results().paths) == ALL


def test_a_file_that_goes_during_a_run_is_missing_and_not_unreadable(project, pile):
    project.review.add(pile)
    (pile / "red 0.png").unlink()
    *_, results = filter(None, project.review.run(look=False))
    assert (results.count(Status.UNREADABLE), len(results.missing())) == (1, 1)


def test_a_deleted_file_leaves_the_list_even_if_it_was_taught(project, pile):
    project.review.sort(pile)
    project.review.confirm(pile / "red 0.png")
    for name in ("red 0.png", "red 1.png"):
        (pile / name).unlink()
    assert project.review.results().class_counts() == {"red": EACH - 2, "green": EACH}


def test_a_copy_is_listed_and_then_stands_in_for_its_deleted_original(project, pile):
    project.review.sort(pile)
    project.review.sort(shutil.copytree(pile, pile.with_name("copy")))
    assert len(project.review.results()) == 2 * ALL
    shutil.rmtree(pile)
    results = project.review.results()
    assert (len(results), len(results.missing())) == (ALL, 0)


@pytest.mark.parametrize("decide", ["confirm", "ignore", "sort"])
def test_an_overwritten_file_never_keeps_its_old_answer(project, pile, decide):
    project.review.sort(pile)
    getattr(project.review, decide)(pile / "red 0.png")
    shutil.copy(pile / "green 0.png", pile / "red 0.png")
    (waiting,) = project.review.results().only([str(pile / "red 0.png")])
    assert (waiting.status, waiting.label, waiting.best) == ("waiting", None, None)
    assert by_name(project.review.sort())["red 0.png"] == ("green", "predicted", 2)


@pytest.mark.parametrize("noticed_first", [False, True])
def test_a_card_that_is_filled_again_is_a_new_batch(project, tmp_path, noticed_first):
    card = write_swatches(tmp_path / "card", "red", 2, 1)[0].parent
    project.review.sort(card)
    write_swatches(card, "red", 3, 2)
    if noticed_first:
        project.review.sort()
    project.review.sort(card)
    assert len(project.review.results().where(Filter(batch=LATEST))) == 3
