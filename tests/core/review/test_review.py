import shutil

import numpy as np
import pytest
from PIL import Image

from handful.core.errors import Cancelled, HandfulError
from handful.core.jobs import Job
from handful.core.project import Project
from handful.core.review import review as review_module
from handful.core.review.results import Status
from tests.support.backbones import save_tiny_dinov2
from tests.support.review import EACH, colour_of, write_swatches


@pytest.fixture
def project(two_colours):
    with Project.open(two_colours) as opened:
        yield opened


@pytest.fixture
def embedded(monkeypatch):
    """The paths that the review reads, four to a batch, each batch saved at once."""
    paths, embed_sources = [], review_module.embed_sources

    def spy(backbone, sources, job):
        for start in range(0, len(sources), 4):
            paths.extend(source.path for source in sources[start : start + 4])
            yield from embed_sources(backbone, sources[start : start + 4], job)

    monkeypatch.setattr(review_module, "embed_sources", spy)
    monkeypatch.setattr(review_module, "SAVE_SECONDS", 0)
    return paths


def labels(results, colour):
    return {result.label for result in results if colour_of(result.path) == colour}


def test_sorting_agrees_with_classifying(project, pile):
    results = project.review.sort([pile])
    expected = project.classify([pile])
    assert [(r.path, r.label, r.best, r.error) for r in results] == [
        (p.path, p.label, p.best, p.error) for p in expected
    ]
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


def test_results_and_decisions_survive_a_restart(two_colours, pile):
    with Project.open(two_colours) as project:
        project.review.sort([pile])
        project.correct([pile / "blue 0.png"], "sky")
        before = list(project.review.results())
    shutil.rmtree(pile)
    with Project.open(two_colours) as project:
        assert list(project.review.results()) == before


def test_a_correction_updates_the_rest_without_reading_and_undo_takes_it_back(
    project, pile, embedded
):
    before = list(project.review.sort([pile]))
    embedded.clear()
    project.correct([pile / f"blue {number}.png" for number in range(5)], "blue")
    results = project.review.sort()
    assert (labels(results, "blue"), results.count(Status.DECIDED)) == ({"blue"}, 5)
    project.undo()
    assert (list(project.review.sort()), embedded) == (before, [])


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
    assert list(results) == list(project.review.results())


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
    with pytest.raises(HandfulError, match="image files"):
        project.review.add([Image.fromarray(np.zeros((4, 4), np.uint8))])
