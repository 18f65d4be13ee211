import os
import shutil

import pytest

from handful.core.backbones.embedding import embed_sources
from handful.core.common.answers import COLUMNS
from handful.core.errors import Cancelled, HandfulError
from handful.core.images.sources import Source
from handful.core.jobs import Job
from handful.core.project import Project
from handful.core.review import running
from handful.core.review.ledger import Ledger
from handful.core.review.results import Status
from tests.support.backbones import save_tiny_dinov2
from tests.support.review import EACH, colour_of, write_swatches


def answers(results):
    """The last digits depend on how many were judged at once."""
    return [(r.path, r.label, r.best, r.status, round(r.confidence or 0, 2)) for r in results]


def labels(results, colour):
    return {result.label for result in results if colour_of(result.path) == colour}


def test_sorting_agrees_with_classifying(project, pile):
    results = project.review.sort([pile])
    expected = project.classify([pile])
    for result, prediction in zip(results, expected, strict=True):
        assert result.row(COLUMNS) == pytest.approx(prediction.row(), abs=0.01)
    assert results.class_counts() == {"red": EACH, "green": EACH}
    assert (results.count(Status.UNKNOWN), results.count(Status.UNREADABLE)) == (2 * EACH, 1)


def test_an_interrupted_run_resumes_where_it_stood(two_colours, pile, embedded):
    with Project.open(two_colours) as project:
        project.review.add([pile])
        job = Job()
        with pytest.raises(Cancelled):
            for results in project.review.run(job):
                if results is not None and results.count(Status.WAITING) < 20:
                    job.cancel.set()
        left = project.review.results().count(Status.WAITING)
    embedded.clear()
    with Project.open(two_colours) as project:
        assert project.review.sort().count(Status.WAITING) == 0
    assert 0 < len(embedded) == left < 20


def test_results_and_decisions_survive_a_restart(two_colours, pile, embedded):
    with Project.open(two_colours) as project:
        project.review.sort([pile])
        project.correct([pile / "blue 0.png"], "sky")
        before = answers(project.review.results())
    embedded.clear()
    with Project.open(two_colours) as project:
        assert (answers(project.review.sort()), embedded) == (before, [])


def test_a_correction_updates_the_rest_without_reading_and_undo_takes_it_back(
    project, pile, embedded
):
    before = answers(project.review.sort([pile]))
    embedded.clear()
    project.correct([pile / f"blue {number}.png" for number in range(5)], "blue")
    results = project.review.sort()
    assert (labels(results, "blue"), results.count(Status.DECIDED)) == ({"blue"}, 5)
    project.undo()
    assert (answers(project.review.sort()), embedded) == (before, [])


def test_a_decision_outranks_the_model_and_follows_its_class(project, pile):
    odd = str(pile / "red 0.png")
    shutil.copy(odd, pile / "copy.png")
    project.review.sort([pile])
    project.correct([odd], "green")
    project.review.confirm([odd, str(pile / "red 1.png")])
    project.rename("green", "=lime")
    results = project.review.sort([pile])
    decided = {colour_of(r.path) + r.label for r in results if r.status == "decided"}
    assert decided == {"red=lime", "copy=lime", "redred"}
    project.correct([odd], "red")
    assert labels(project.review.results(), "red") == {"red"}


def test_teaching_during_a_run_reaches_every_answer(project, pile, embedded):
    project.review.add([pile])
    run = project.review.run()
    while len(embedded) < 12:
        next(run)
    project.teach(write_swatches(pile.parent / "more", "blue", 6, 50), "blue")
    *_, results = run
    assert labels(results, "blue") == {"blue"}
    assert answers(results) == answers(project.review.results())


def test_only_changed_and_unreadable_files_are_read_again(project, pile, embedded):
    project.review.sort([pile])
    embedded.clear()
    shutil.copy(pile / "green 1.png", pile / "red 0.png")
    shutil.copy(pile / "green 2.png", pile / "broken.jpg")
    results = project.review.sort([pile])
    assert sorted(map(colour_of, embedded)) == ["broken", "red"]
    assert results.class_counts() == {"red": EACH - 1, "green": EACH + 2}


def test_another_process_is_noticed(project, two_colours, pile):
    assert len(project.review.results()) == 0
    with Project.open(two_colours) as other:
        other.review.sort([pile])
        assert len(project.review.results()) == 4 * EACH + 1
        other.review.clear()
    assert len(project.review.results()) == 0
    assert str(pile).encode() not in two_colours.read_bytes()


def test_a_new_backbone_reads_the_images_again(project, pile, tmp_path):
    project.review.sort([pile])
    project.change_backbone(str(save_tiny_dinov2(tmp_path / "narrow", width=32)))
    assert project.review.results().count(Status.WAITING) == 4 * EACH
    assert labels(project.review.sort(), "red") == {"red"}


def test_the_order_puts_doubt_first_and_decisions_last(project, pile):
    project.review.sort([pile])
    project.review.confirm([str(pile / "red 0.png")])
    results = project.review.results()
    ordered = [results.at(row) for row in results.least_certain_first(results.rows())]
    assert ordered[0].status == "unknown"
    assert [result.status for result in ordered[-3:]] == ["predicted", "decided", "unreadable"]


def test_discovery_finds_the_untaught_colours(project, pile):
    project.review.sort([pile])
    groups = sorted([*map(colour_of, group.paths)] for group in project.review.discover())
    assert groups == [["blue"] * EACH, ["yellow"] * EACH]


def test_discovery_finds_a_class_that_passes_for_a_known_one(project, pile):
    project.set_strictness(0)
    assert project.review.sort([pile]).count(Status.UNKNOWN) == 0
    assert {*map(colour_of, project.review.discover()[0].paths)} <= {"blue", "yellow"}


def test_an_empty_project_can_begin_with_discovery(tmp_path, tiny_backbone, pile):
    with Project.create(tmp_path / "empty.handful", backbone=tiny_backbone) as project:
        assert project.review.sort([pile]).count(Status.UNKNOWN) == 4 * EACH
        groups = project.review.discover()
    assert sorted(len({*map(colour_of, group.paths)}) for group in groups) == [1] * 4


def test_sorting_one_folder_returns_only_its_images(project, pile, tmp_path):
    project.review.sort([pile])
    write_swatches(tmp_path / "later", "red", 2, 60)
    assert (
        len(project.review.sort([shutil.make_archive(tmp_path / "z", "zip", tmp_path / "later")]))
        == 2
    )
    assert len(project.review.results()) == 4 * EACH + 3


def test_what_cannot_be_reviewed_is_refused(project, tmp_path):
    (tmp_path / "none").mkdir()
    with pytest.raises(HandfulError, match="No images"):
        project.review.add([tmp_path / "none"])


def test_a_pasted_picture_is_kept_in_the_project_until_the_list_is_cleared(two_colours, pile):
    content = (pile / "blue 0.png").read_bytes()
    with Project.open(two_colours) as project:
        project.review.add([Source("Pasted image 1", content)])
    with Project.open(two_colours) as project:
        results = project.review.sort()
        assert [(one.status, one.folder) for one in results] == [("unknown", None)]
        assert results.source(0).read() == content
        assert project.review.explain("Pasted image 1", regions=False).prediction.best
        project.review.decide({"sky": ["Pasted image 1"]})
        assert project.review.results().class_counts() == {"sky": 1}
        project.review.clear()
    assert content not in two_colours.read_bytes()


def test_a_project_that_is_read_only_still_classifies(two_colours, pile, monkeypatch):
    with Project.open(two_colours) as project:
        project.review.sort(pile / "red 0.png")
    before = two_colours.read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    with Project.open(two_colours) as project:
        project.review.sort(pile / "green 0.png")
        assert project.review.results().class_counts() == {"red": 1, "green": 1}
    assert two_colours.read_bytes() == before


def test_words_find_the_pictures_that_lie_closest_to_them(
    tmp_path, tiny_worded_backbone, pile, monkeypatch
):
    with Project.create(tmp_path / "worded.handful", backbone=tiny_worded_backbone) as project:
        project.review.sort(pile)
        assert len([*project.review.find(text="sky", limit=5)]) == 5
        # The tiny network's words mean nothing, so let them mean what a blue picture does.
        ((blue,),) = embed_sources(project.load_backbone(), [Source(str(pile / "blue 0.png"))])
        meaning = blue.embedding[None, : project.backbone_spec.widths[0]]
        monkeypatch.setattr(project, "embed_words", lambda *_: meaning)
        found = project.review.find(text="sky", limit=EACH)
        assert [colour_of(result.path) for result, _ in found] == ["blue"] * EACH
        with pytest.raises(HandfulError, match="what to look for"):
            project.review.find(text=" ")


def test_outdated_looks_are_taken_again_those_in_view_first(project, pile, embedded, monkeypatch):
    project.review.sort([pile])
    answer = Ledger.answer

    def outdating(ledger, rows, embeddings):
        answer(ledger, rows, embeddings)
        ledger._outdated[rows] = True

    monkeypatch.setattr(Ledger, "answer", outdating)
    project.review.confirm(pile / "red 1.png")
    project.set_strictness(0.79)
    embedded.clear()
    list(project.review.run(first=lambda: [str(pile / "red 0.png")]))
    assert (embedded[0], len(embedded)) == (str(pile / "red 0.png"), 4 * EACH - 1)
    assert colour_of(embedded[1]) in ("blue", "yellow")


def test_in_a_long_list_a_correction_reaches_what_is_in_view_first(project, pile, monkeypatch):
    project.review.sort([pile])
    monkeypatch.setattr(running, "CHUNK", 2)
    project.correct([pile / f"blue {number}.png" for number in range(5)], "blue")
    in_view = str(pile / "blue 7.png")
    early, *_, late = filter(None, project.review.run(first=lambda: [in_view]))
    assert [one.label for one in early.only([in_view, str(pile / "blue 6.png")])] == [None, "blue"]
    assert (early.settled, late.settled, labels(late, "blue")) == (False, True, {"blue"})
