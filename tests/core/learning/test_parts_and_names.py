from dataclasses import replace

import numpy as np
import pytest

from handful.core.backbones.runtimes.onnx_runtime import open_session
from handful.core.common.arrays import unit
from handful.core.common.snapshots import Stage
from handful.core.export.head_graph import traced
from handful.core.learning import packing
from handful.core.learning.learner import Learner
from handful.core.learning.method import METHODS
from handful.core.learning.out_of_fold import Fit, OutOfFold
from handful.core.learning.prompts import is_catch_all, name_vector, prompts
from tests.support.two_parts import (
    CENTRES,
    CLASSES,
    NAMES,
    SEEN,
    SERIALS,
    WIDTHS,
    draw,
    taught,
)


def share_right(head, classes=range(CLASSES), noise=(2.0, 2.0)):
    embeddings, labels = draw(classes, 50, 3, noise)
    return (head.judge(embeddings).best == labels).mean()


def test_a_part_that_is_only_noise_loses_its_say():
    noise = (2.5, 50.0)
    head, even = (taught(6, None, noise=noise, part_doubt=doubt) for doubt in (0.5, 0))
    assert head.scorer.stage.shares[0] > 0.75
    assert share_right(head, noise=noise) > share_right(even, noise=noise) + 0.03


def test_names_alone_answer_and_refuse_strangers():
    head = taught(0, NAMES[:CLASSES])
    assert share_right(head) > 0.95
    assert head.judge(draw(range(CLASSES), 20, 3)[0]).known.mean() > 0.9
    assert head.judge(draw(range(20, 30), 20, 3)[0]).known.mean() < 0.1


def test_true_names_help_one_shot():
    assert share_right(taught(1, NAMES[:CLASSES])) > share_right(taught(1, None)) + 0.1


@pytest.mark.parametrize("shots", [1, 4])
@pytest.mark.parametrize(
    "names",
    [SERIALS[:CLASSES], np.roll(NAMES[:CLASSES], 1, axis=0), NAMES[[1, 0, *range(2, CLASSES)]]],
    ids=["serial numbers", "all misleading", "two swapped"],
)
def test_worthless_names_do_no_harm(names, shots):
    assert share_right(taught(shots, names)) >= share_right(taught(shots, None)) - 0.01


def test_two_swapped_names_do_not_swap_their_classes():
    head = taught(4, NAMES[[1, 0, *range(2, CLASSES)]])
    assert share_right(head, [0, 1]) > 0.85


@pytest.mark.parametrize("shots", [1, 5])
def test_classes_with_pictures_and_without_both_win_their_own(shots):
    head = taught(shots, NAMES[:CLASSES], pictured=range(0, CLASSES, 2))
    assert share_right(head, range(0, CLASSES, 2)) > 0.85
    assert share_right(head, range(1, CLASSES, 2)) > 0.85


def test_a_class_of_ones_own_wins_its_pictures_from_a_vocabulary_that_names_them():
    head = taught(5, np.vstack([SERIALS[:1], NAMES[:30]]), pictured=[0], noise=(1.5, 1.5))
    assert share_right(head, [0], noise=(1.5, 1.5)) > 0.9
    others, labels = draw(range(1, 30), 5, 3)
    assert (head.judge(others).best == labels + 1).mean() > 0.9
    assert len(head.prototypes_at(Stage.PROJECTION)) == 31


def test_a_class_whose_name_could_not_be_read_takes_nothing():
    embeddings, labels = draw(range(20), 10, 3)
    verdicts = taught(3, 0 * NAMES[:3], pictured=[0, 2]).judge(embeddings)
    assert verdicts.probabilities[:, 1].max() < 1e-6
    assert (verdicts.best[labels == 2] == 2).all()


def test_many_shots_teach_classes_that_no_prototype_can_tell_apart():
    def two_looks(count, seed):
        embeddings, looks = draw(range(4), count, seed, (0.5, 0.5))
        corners = np.float32([[1, 1], [-1, -1], [1, -1], [-1, 1]]) @ CENTRES[10:12]
        return embeddings - CENTRES[looks] * SEEN + corners[looks], looks // 2

    shares = []
    for settings in ({}, {"example_weight": 0}):
        learner = Learner(replace(METHODS["default"], **settings), widths=WIDTHS)
        learner.learn(*two_looks(30, 1))
        embeddings, labels = two_looks(50, 2)
        shares.append((learner.head.judge(embeddings).best == labels).mean())
    assert shares[0] > 0.9 > 0.65 > shares[1]


@pytest.mark.parametrize(
    ("shots", "names", "pictured"),
    [
        (0, NAMES[:6], []),
        (10, NAMES[:6], [1, 2, 4]),
        (10, 0 * NAMES[:6], range(5)),
        (2, NAMES[:6], range(6)),
    ],
    ids=["names alone", "mixed", "no names", "both"],
)
def test_a_head_answers_the_same_when_stored_and_when_exported(shots, names, pictured):
    head, embeddings = taught(shots, names, pictured), draw(range(9), 4, 3)[0]
    verdicts = head.judge(embeddings)
    stored = packing.unpack_fit(packing.pack_fit(Fit(head, OutOfFold.joined([]))), (), 6).head
    np.testing.assert_array_equal(stored.judge(embeddings).probabilities, verdicts.probabilities)

    session = open_session(traced(head, 300, 0.5).SerializeToString())
    scores, familiarity = session.run(["scores", "familiarity"], {"embeddings": embeddings})
    np.testing.assert_allclose(scores, verdicts.probabilities, atol=1e-4)
    np.testing.assert_allclose(familiarity, verdicts.familiarity, atol=1e-4)


def test_a_name_that_negates_or_means_the_rest_is_told_from_one_that_describes():
    for name in (
        "not a dog",
        "No_dog",
        "non-dog",
        "without mask",
        "Other",
        "anything else",
        "none",
    ):
        assert is_catch_all(name), name
    for name in ("No 5", "notebook", "non-stick pan", "otter", "empty shelves", "Nothing Phone"):
        assert not is_catch_all(name), name


def test_a_name_is_read_as_a_caption_and_a_description_joins_it():
    assert prompts("Granny-Smith_apple") == prompts(" Granny  Smith apple ")
    assert all("red box" in sentence for sentence in prompts("SKU 4471", "a red\nbox"))

    def embed(texts):
        return np.float32([["photo" in text, 9 * ("photo" not in text)] for text in texts])

    np.testing.assert_allclose(name_vector(embed, "cat"), unit(np.ones(2)))
