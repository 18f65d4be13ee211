"""The review of a project that finds objects."""

import sqlite3
from contextlib import closing

import pytest

from handful.core.common.detections import Annotation
from handful.core.errors import HandfulError
from handful.core.project import Project
from handful.core.review.filters import Filter, Status
from tests.support.objects import save_trays, tray


@pytest.fixture
def inbox(tmp_path):
    """Cherries and peas; only peas; nothing."""
    save_trays(tmp_path / "inbox", [20])
    save_trays(tmp_path / "inbox", [21], names=("pea",), count=3)
    save_trays(tmp_path / "inbox", [30], count=0)
    return tmp_path / "inbox"


def answers(results):
    return [(one.found, one.label, one.best, one.confidence) for one in results]


def standing(review):
    """The first results of a run, before any picture is read again."""
    with closing(review.run()) as updates:
        return next(one for one in updates if one is not None)


def test_it_answers_as_classify_does_and_counts_objects(counting_project, inbox):
    results = counting_project.review.sort(inbox)
    assert results.finds_objects and results.settled
    assert answers(results) == answers(counting_project.classify(inbox))
    assert [one.counts for one in results] == [{"cherry": 3, "pea": 2}, {"pea": 3}, {}]
    assert results.count(Status.PREDICTED) == len(results.where(Filter(least=0.01))) == 3
    assert results.class_counts() == {"cherry": 3, "pea": 5}
    assert results.where(Filter(name="Pea")).rows().tolist() == [0, 1]
    assert results.where(Filter(name="cherry")).class_counts() == {"cherry": 3, "pea": 2}
    order = results.confidence[results.least_certain_first(results.rows())].tolist()
    assert order == sorted(order)


def test_neither_a_restart_nor_the_slider_reads_a_picture(counting_project, inbox):
    before = answers(counting_project.review.sort(inbox))
    with Project(counting_project.store.path) as again:
        again.load_backbone = None
        assert answers(again.review.results()) == before
        again.set_strictness(1)
        assert again.review.results().class_counts() == {}
        again.set_strictness(0.5)
        assert answers(again.review.results()) == before


def test_answers_stand_in_and_then_follow_a_correction_undo_and_redo(counting_project, inbox):
    review, (wrong, *right) = counting_project.review, tray(20)[1].objects
    before = answers(review.sort(inbox))
    review.annotate(inbox / "20.png", Annotation(tuple(right), (wrong.box,)))
    meanwhile = standing(review)
    assert not meanwhile.settled and answers(meanwhile)[1:] == before[1:]
    assert (meanwhile.at(0).status, meanwhile.at(0).counts) == ("decided", {"pea": 2, "cherry": 2})
    after = review.results()
    assert after.settled and answers(after) == answers(counting_project.classify(inbox))
    assert after.confirmable(after.rows()).tolist() == [0, 1, 2]  # it was not called complete
    counting_project.undo()
    assert answers(standing(review))[1:] == answers(after)[1:]
    assert answers(review.results()) == before
    counting_project.redo()
    assert answers(review.results()) == answers(after)


def test_confirming_teaches_the_counted_boxes_as_complete(counting_project, inbox):
    review, pasted = counting_project.review, tray(22)[0]
    results = review.sort([inbox / "30.png", pasted])
    review.confirm(results.paths)
    assert counting_project.annotation(inbox / "30.png") == Annotation(complete=True)
    taught = counting_project.annotation(pasted)
    assert taught.complete
    assert set(taught.objects) == {(one.label, one.box) for one in results.at(1).objects}
    assert review.results().count(Status.DECIDED) == 2
    with pytest.raises(HandfulError, match="waits to be confirmed"):
        review.confirm(results.paths)


def test_pictures_wait_for_the_first_boxes(tmp_path, tiny_backbone, inbox):
    with Project.create(tmp_path / "p.handful", backbone=tiny_backbone, look="objects") as project:
        image, truth = tray(3, count=8)
        results = project.review.sort([inbox / "21.png", image])
        assert answers(results) == [(None,) * 4] * 2 and results.class_counts() == {}
        project.review.annotate(results.paths[1], truth)
        assert [one.counts for one in project.review.results()] == [
            {"pea": 3},
            {"cherry": 4, "pea": 4},
        ]
        project.undo()
        assert answers(project.review.results()) == answers(results)


def test_a_picture_of_only_a_deleted_class_is_unknown_meanwhile(counting_project, inbox):
    counting_project.review.sort(inbox)
    counting_project.delete("pea")
    results = standing(counting_project.review)
    assert [one.status for one in results] == ["predicted", "unknown", "predicted"]
    assert results.class_counts() == {"cherry": 3}


def test_what_needs_one_class_for_a_picture_is_refused(counting_project, inbox):
    review, picture = counting_project.review, inbox / "20.png"
    review.sort(inbox)
    revision = counting_project.snapshot().revision
    for ask in (
        lambda: review.decide({"pea": picture}),
        lambda: review.find(like=picture),
        lambda: review.explain(picture),
        review.accept,
        review.outlook,
        review.discover,
        review.start_spot_check,
    ):
        with pytest.raises(HandfulError, match="This project finds objects"):
            ask()
    assert counting_project.snapshot().revision == revision
    assert review.find_bursts().burst.tolist() == [0, 1, 2]
    assert review.ignore(picture) == 1 and review.results().class_counts() == {"pea": 3}


def test_damaged_boxes_are_reported_and_clearing_mends_it(counting_project, inbox):
    counting_project.review.sort(inbox)
    with closing(sqlite3.connect(counting_project.store.path)) as database, database:
        database.execute("UPDATE review_objects SET boxes = x'0102'")
    with Project(counting_project.store.path) as again:
        with pytest.raises(HandfulError, match="damaged"):
            again.review.results()
        again.review.clear()
        assert again.review.sort(inbox).class_counts() == {"cherry": 3, "pea": 5}
