"""A large project's head is updated by each edit, and fitted in full only now and then."""

import shutil
import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import pytest

from handful.core.actions.refitting import Fitter
from handful.core.errors import HandfulError
from handful.core.jobs import UNWATCHED
from handful.core.learning import calibration, packing, updating
from handful.core.project import Project
from tests.support.large import embeddings, invented
from tests.support.projects import COLOURS, answers, class_folders, names, picture, pictures

CLASSES = 30


def updates(project):
    return project.store.fit().budget.updates


def ids(project, name):
    return [one.id for one in project.examples(name)]


EDITS = {
    "correct": lambda it: [it.correct(invented(it, [n], [50])) for n in range(12)],
    "teach more": lambda it: it.teach(invented(it, range(6), range(50, 53))),
    "teach classes": lambda it: it.teach(invented(it, [30, 31, 32], range(5))),
    "rename": lambda it: it.rename("class 3", "green"),
    "delete": lambda it: it.delete(["class 0", "class 7"]),
    "merge": lambda it: it.merge(["class 1"], "class 2"),
    "split": lambda it: it.split("class 4", {"half": ids(it, "class 4")[:2]}),
    "move": lambda it: it.move_examples({"class 6": ids(it, "class 5")[:1]}),
    "remove": lambda it: it.remove_examples(ids(it, "class 8")[:3] + ids(it, "class 9")[:1]),
}


with_and_without_kernel_ridge = pytest.mark.parametrize("shots", [9, 5])


@pytest.fixture
def shots():
    return 9


@pytest.fixture(scope="module")
def original(tmp_path_factory, tiny_worded_backbone):
    @cache
    def made(shots):
        path = tmp_path_factory.mktemp("large") / "original.handful"
        with Project.create(path, backbone=tiny_worded_backbone) as project:
            project.teach(invented(project, range(CLASSES - 1), range(shots)))
            project.teach(invented(project, [CLASSES - 1], range(5)))
        return path

    return made


@pytest.fixture
def small(original, shots, tmp_path):
    with Project.open(shutil.copy(original(shots), tmp_path)) as project:
        yield project


@pytest.fixture
def large(small, large_above):
    large_above(100)
    small.correct(invented(small, [0], [49]))
    assert updates(small) == 0
    return small


@pytest.fixture
def coloured(tmp_path, tiny_worded_backbone, large_above, monkeypatch):
    """Of real pictures, and updated since its full fit."""
    monkeypatch.setattr(updating, "CHANGE_DUE", 1)
    large_above(20)
    with Project.create(tmp_path / "coloured.handful", backbone=tiny_worded_backbone) as project:
        project.teach({name: pictures(name, 2 if name == "pink" else 9) for name in COLOURS})
        project.teach(picture("pink", 2), "pink")
        project.correct(picture("red", 70), "red")
        assert updates(project) == 2
        yield project


def all_of(project):
    """Every bit of the head, and all that is said about it."""
    snapshot = project.snapshot()
    fit = packing.pack_fit(project.store.fit())
    return fit, snapshot.classes, snapshot.sessions, snapshot.trade_offs


def reopened(project):
    with Project.open(project.store.path) as other:
        return all_of(other)


def assert_as_good_as_a_full_fit(project, large_above):
    large_above(10**6)
    store = project.store
    full = Fitter.of(store).refit(store.state, UNWATCHED)
    unseen = np.vstack([embeddings(project, n, range(100, 130)) for n in range(CLASSES + 6)])
    truth = np.repeat([f"class {n}" for n in range(CLASSES + 6)], 30)

    def figures(head, scorecard):
        verdicts = head.judge(unseen)
        claimed = scorecard.tally(np.ones(head.classes, bool)).accuracy().value
        right = np.array(names(project))[verdicts.best] == truth
        return right.mean(), claimed, verdicts.confidence.mean(), verdicts.known.mean()

    ours, theirs = figures(project.head, store.scorecard), figures(full.fit.head, full.scorecard)
    assert 0.5 < theirs[1] < 0.99
    np.testing.assert_array_less(np.abs(np.subtract(ours, theirs)), [0.02, 0.04, 0.025, 0.025])
    assert set(store.scorecard.answers[:, 0]) == set(full.scorecard.answers[:, 0])


def test_weights_from_a_sample_of_the_shots_do_as_well(large, large_above, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(calibration, "CALIBRATED_CELLS", 150 * large.backbone_spec.width)
        large.correct(invented(large, [1], [50]))
        large.refit()
    assert_as_good_as_a_full_fit(large, large_above)


@with_and_without_kernel_ridge
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_an_update_that_undo_takes_back(large, edit, full_fits, large_above):
    before, start = all_of(large), large.store.revision
    EDITS[edit](large)
    after, steps = all_of(large), large.store.revision - start
    assert after != before and reopened(large) == after
    for travel, expected in ((Project.undo, before), (Project.redo, after)):
        with Project.open(large.store.path) as other:
            for _ in range(steps):
                travel(other)
            assert all_of(other) == expected
        assert all_of(large) == expected
    assert not full_fits
    assert_as_good_as_a_full_fit(large, large_above)


def test_a_correction_writes_a_small_part_of_the_head(large, monkeypatch):
    def written():
        with closing(sqlite3.connect(large.store.path)) as database:
            return database.execute("SELECT sum(length(data)) FROM fit_rows").fetchone()[0]

    monkeypatch.setattr(packing, "BLOCK", 512)
    large.teach(invented(large, range(CLASSES), range(60, 63)))
    before = written()
    large.correct(invented(large, [1], [50]))
    assert updates(large) == 1
    assert 0 < written() - before < packing.size_of(large.store.fit()) / 8


def test_a_corrected_picture_gets_its_label_at_once(large):
    lesson = invented(large, [2], [70], "class 1")
    large.correct(lesson)
    verdicts = large.head.judge(lesson.groups[0].shots[0].embedding[None], strictness=1)
    assert updates(large) and (names(large)[verdicts.best[0]], verdicts.known[0]) == (
        "class 1",
        True,
    )


def test_a_full_fit_falls_due_and_every_step_can_still_be_undone(large, full_fits):
    history = [all_of(large)]
    for seed in range(50, 57):
        large.teach(invented(large, range(20), [seed]))
        history.append(all_of(large))
    assert 2 <= len(full_fits) <= 3
    full_fits.clear()
    for expected in reversed(history[:-1]):
        with Project.open(large.store.path) as other:
            other.undo()
        assert all_of(large) == expected
    assert not full_fits


def test_after_a_refit_the_order_of_edits_has_left_no_trace(large, tmp_path):
    lessons = [invented(large, [number], [50]) for number in (1, 2)]
    with Project.open(shutil.copy(large.store.path, tmp_path / "twin.handful")) as twin:
        for project, order in ((large, lessons), (twin, lessons[::-1])):
            for lesson in order:
                project.correct(lesson)
        updated = all_of(large)
        assert large.refit() and twin.refit() and not twin.refit()
        unseen = embeddings(large, 1, range(100, 120))
        ours, theirs = (one.head.judge(unseen).probabilities for one in (large, twin))
    np.testing.assert_allclose(ours, theirs, atol=0.01)
    large.undo()
    assert all_of(large) == updated


def test_crossing_the_threshold_both_ways(small, large_above):
    large_above(len(small.examples()) + 2)
    history = [all_of(small)]
    for edit, is_large in (
        (lambda: small.teach(invented(small, [30], range(4))), True),
        (lambda: small.correct(invented(small, [1], [50])), True),
        (lambda: small.edit_class("class 1", code="007"), True),
        (lambda: small.delete([f"class {n}" for n in range(2, 12)]), False),
        (lambda: small.teach(invented(small, range(31, 42), range(9))), True),
    ):
        edit()
        assert bool(small.store.fit().budget) == is_large
        history.append(all_of(small))
    for travel, states in ((Project.undo, history[-2::-1]), (Project.redo, history[1:])):
        for expected in states:
            with Project.open(small.store.path) as other:
                travel(other)
            assert all_of(small) == expected


def test_clearing_the_history_keeps_the_head_and_drops_the_rest(large):
    large.delete("class 3")
    large.refit()
    before, size = all_of(large), large.store.path.stat().st_size
    large.clear_history()
    assert reopened(large) == before and large.store.path.stat().st_size < size
    large.correct(invented(large, [1], [50]))
    large.undo()
    assert reopened(large) == before


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE fit_rows SET data = zeroblob(length(data)) WHERE kind = '/head/means'",
        "DELETE FROM fit_rows WHERE kind = '/head/means' AND id = 0",
        "DELETE FROM fit_rows WHERE kind = 'layout'",
        "DELETE FROM fit_rows",
    ],
)
def test_harm_to_the_rows_is_reported(large, harm):
    with closing(sqlite3.connect(large.store.path)) as database, database:
        database.execute(harm)
    with pytest.raises(HandfulError, match="damaged"):
        reopened(large)


@pytest.mark.parametrize("is_large", [False, True])
def test_a_base_gives_the_same_answers_whatever_the_order_of_its_classes(
    small, large_above, is_large, tmp_path
):
    large_above(100 if is_large else 1000)
    small.teach(invented(small, [30], range(5)))
    EDITS["split"](small)  # the newest class, but not of the latest session
    small.export_base(tmp_path / "base.handful")
    with Project.create(tmp_path / "new.handful", base=tmp_path / "base.handful") as new:
        assert names(new) == names(small)
        assert all_of(new)[0] == all_of(small)[0]
        new.correct(invented(new, [30], [50]))
        assert new.head.judge(embeddings(new, 30, [50])).best == names(new).index("class 30")


def test_a_wrong_label_is_found_among_the_kept_rivals(large):
    large.teach(invented(large, [2], range(60, 64), "class 1"))
    assert "2-6" in "".join(one.example.source for one in large.suspects()[:4])


def test_a_correction_overrules_an_early_exit(coloured):
    (answer,) = coloured.classify(odd := picture("red", 80), cache=False)
    assert answer.label == "red" and not answer.embedding[:8].any()
    coloured.correct(odd, "pink")
    assert updates(coloured) == 3 and coloured.classify(odd, cache=False)[0].label == "pink"


def test_a_class_of_a_name_alone_ends_the_glance_and_can_be_given_pictures(coloured):
    coloured.delete("grey")
    coloured.refit()
    coloured.teach_names("grey")
    assert updates(coloured) == 0 and coloured.head.first_part is None
    coloured.undo()
    assert coloured.head.first_part is not None
    coloured.redo()
    coloured.teach_names("white")
    coloured.teach(pictures("grey", 3), "grey")
    coloured.delete("white")
    assert updates(coloured) == 3
    assert [label for label, _ in answers(coloured)] == list(COLOURS)


def test_a_large_base_takes_corrections_as_updates_but_not_its_first_new_class(
    based_project, monkeypatch
):
    monkeypatch.setattr("handful.core.learning.updating.MOST_CELLS", 1)
    monkeypatch.setattr(updating, "CHANGE_DUE", 0.4)
    for seed in range(70, 74):
        based_project.correct(picture("red", seed), "red")
    assert updates(based_project) == 3
    based_project.teach(pictures("pink", 3), "pink")
    assert updates(based_project) == 0


def test_kept_tests_are_scored_after_an_update(coloured, tmp_path):
    coloured.evaluate(class_folders(tmp_path / "tests", ["red", "pink"], 4, 200), keep=True)
    coloured.merge("pink", "red")
    red = coloured.snapshot().classes[0]
    assert updates(coloured) and (red.accuracy.images, red.test_images) == (8, 8)


def test_an_exported_model_agrees_with_an_updated_head(coloured, tmp_path):
    coloured.delete("green")
    assert updates(coloured)
    assert coloured.export_onnx(tmp_path / "model.onnx") > 0  # it refuses if they disagree


def test_another_backbone_is_a_full_fit_at_every_step(coloured, tiny_backbone):
    coloured.change_backbone(tiny_backbone)
    for _ in range(2):
        assert updates(coloured) == 0 and answers(coloured)[0][0] == "red"
        coloured.undo()
