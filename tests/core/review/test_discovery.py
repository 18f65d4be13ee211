import numpy as np
import pytest

from handful.core.review import discovery
from handful.core.review.discovery import group_alike


def blobs(sizes, offset=0.0):
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    vectors = random.normal(size=(len(sizes), 64))[labels] + random.normal(
        0, 0.4, (len(labels), 64)
    )
    return (vectors + offset).astype(np.float32), labels


@pytest.mark.parametrize("offset", [0, 10])
def test_groups_are_found_at_any_scale_and_loners_are_left_out(offset):
    vectors, labels = blobs([10, 30, 20, 1, 1, 2], offset)
    groups = group_alike(len(vectors), vectors.__getitem__)
    assert [labels[group].tolist() for group in groups] == [[1] * 30, [2] * 20, [0] * 10]


def test_past_the_sample_the_rest_join_their_groups(monkeypatch):
    monkeypatch.setattr(discovery, "MOST_LINKED", 60)
    vectors, labels = blobs([900, 800, 700])
    groups = group_alike(len(vectors), vectors.__getitem__)
    assert [set(labels[group]) for group in groups] == [{0}, {1}, {2}]
    assert sum(map(len, groups)) > 0.99 * len(vectors)


def test_too_few_make_no_group_and_copies_make_one():
    assert group_alike(3, np.ones((3, 8), np.float32).__getitem__) == []
    assert len(group_alike(9, np.ones((9, 8), np.float32).__getitem__)) == 1
