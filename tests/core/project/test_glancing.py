"""One network is spared for easy pictures, and no answer shows it."""

import itertools

import numpy as np
import pytest

from handful.core.backbones import embedding, reading
from handful.core.project import Project
from tests.support.projects import class_folders, picture, pictures

TAUGHT = ("red", "green", "blue")
FIRST_SEEDS = itertools.count(1000, 10)


@pytest.fixture
def project(tmp_path, tiny_worded_backbone):
    with Project.create(tmp_path / "worded.handful", backbone=tiny_worded_backbone) as project:
        project.teach({colour: pictures(colour, 6) for colour in TAUGHT})
        yield project


@pytest.fixture
def inbox(tmp_path):
    # Pictures of this test's own, since the embedding cache is shared.
    return class_folders(tmp_path / "inbox", (*TAUGHT, "pink"), 6, next(FIRST_SEEDS))


def assert_alike(predictions, others):
    assert [(a.label, a.best) for a in predictions] == [(b.label, b.best) for b in others]
    ours, theirs = ([(a.confidence, a.familiarity) for a in it] for it in (predictions, others))
    np.testing.assert_allclose(ours, theirs, atol=1e-3)  # a review keeps 16 bits


def test_every_way_of_asking_agrees_though_classify_spares_a_network(project, inbox, monkeypatch):
    slower, seen = project.load_backbone().networks[0], []
    embed = slower.embed
    monkeypatch.setattr(slower, "embed", lambda x, **how: seen.extend(x) or embed(x, **how))
    first = project.classify(inbox)
    assert 0 < len(seen) < 18
    assert_alike(first, [project.classify(one.path, cache=False)[0] for one in first])
    assert_alike(first, project.classify(inbox, glance=False))
    assert_alike(first, project.classify(inbox))
    reviewed = {one.path: one for one in project.review.sort(inbox)}
    assert_alike(first, [reviewed[one.path] for one in first])


def test_a_review_spares_it_too_and_reads_again_what_an_edit_unsettles(project, inbox):
    results = project.review.sort(inbox)
    assert not project.review._runner.embeddings(results.ids)[:, :8].any(axis=1).all()
    project.teach_names("pink")
    stale = next(filter(None, project.review.run(look=False)))
    assert not stale.settled and not stale.outdated[stale.confident(0)].any()
    results = project.review.results()
    assert results.settled
    assert_alike(results, project.classify(list(results.paths)))


def test_a_second_pass_decodes_nothing(project, inbox, monkeypatch):
    first = project.classify(inbox)
    monkeypatch.delattr(reading.decoding, "decode")
    assert_alike(first, project.classify(inbox))


def test_an_edit_between_batches_sends_glanced_pictures_back(project, inbox, monkeypatch):
    monkeypatch.setattr(embedding, "LARGEST_BATCH", 1)
    batches = project.stream(inbox)
    earlier = next(batches)
    project.teach_names("pink")
    assert project.head.first_part is None
    later = [one for batch in batches for one in batch]
    assert_alike(later, project.classify(inbox)[len(earlier) :])


def test_a_glanced_picture_is_not_judged_again_on_half_an_embedding(project):
    answers = project.classify(pictures("red", 8, 50), cache=False)
    glanced = [one for one in answers if not one.embedding[:8].any()]
    project.teach_names("pink")
    assert {one.best for one in project.rejudge(glanced)} == {None}
    assert project.review.explain(picture("red", 50), regions=False).prediction.embedding[:8].any()


def test_names_alone_never_need_the_network_without_words(project, inbox, monkeypatch):
    project.delete(TAUGHT)
    project.teach_names(TAUGHT)
    with monkeypatch.context() as patch:
        patch.setattr(project.load_backbone().networks[1], "embed", None)
        first = project.classify(inbox)
    assert_alike(first, project.classify(inbox, glance=False))
