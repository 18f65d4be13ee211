import numpy as np
import pytest

from handful.core.errors import HandfulError
from handful.core.images.finding import ClassFolder
from handful.core.images.sources import Source
from handful.core.research.data.datasets import DataSet
from handful.core.research.data.protocol import Protocol, make_plan


def images(half, name, count):
    return tuple(Source(f"{half}/{name}/{number}") for number in range(count))


CLASSES = tuple(
    ClassFolder(name, images("train", name, 20), images("test", name, 3)) for name in "abcdefghi"
)
DATA = DataSet("letters", CLASSES, base_classes=4, ways=2)


def paths(plan, split):
    return [plan.sources[row].path for row in split.rows]


def shots(plan, draw):
    return [path for session in plan.draws[draw] for path in paths(plan, session.train)]


def test_sessions_follow_the_base_and_label_classes_in_order_of_arrival():
    plan = make_plan(DATA, Protocol())
    assert ["".join(each.names) for each in plan.sessions(0)] == ["abcd", "ef", "gh", "i"]
    assert [len(each.train.rows) for each in plan.sessions(0)] == [80, 10, 10, 5]
    for session in plan.sessions(3):
        for half, split in (("train", session.train), ("test", session.test)):
            expected = [f"{half}/{'abcdefghi'[label]}" for label in split.labels]
            assert [path.rpartition("/")[0] for path in paths(plan, split)] == expected


def test_draws_differ_from_each_other_and_repeat_with_their_seed():
    plan = make_plan(DATA, Protocol())
    assert len({tuple(shots(plan, draw)) for draw in range(5)}) == 5
    assert shots(make_plan(DATA, Protocol(draws=2)), 1) == shots(plan, 1)
    assert shots(make_plan(DATA, Protocol(seed=1)), 0) not in [shots(plan, n) for n in range(5)]


def test_validation_touches_no_test_image_and_teaches_none_that_it_scores():
    plan = make_plan(DATA, Protocol(validation=True, shots=50))
    assert all(source.path.startswith("train/") for source in plan.sources)
    for session in plan.sessions(0):
        assert not set(session.train.rows) & set(session.test.rows)
        assert len(session.test.rows) == 4 * len(session.names)


def test_a_subset_has_no_base_and_other_classes_in_each_draw():
    plan = make_plan(DATA, Protocol(classes=3, ways=3))
    assert plan.base is None
    assert len({session.names for (session,) in plan.draws}) > 1
    assert plan.draws[0][0].train.labels.tolist() == [0] * 5 + [1] * 5 + [2] * 5


def test_unequal_classes_get_from_one_to_all_shots():
    plan = make_plan(DATA, Protocol(base_classes=0, ways=9, shots=4, unequal=True, draws=20))
    counts = {int(n) for (each,) in plan.draws for n in np.bincount(each.train.labels)}
    assert counts == {1, 2, 3, 4}


def test_an_unreadable_image_is_left_out_unless_its_class_needs_it():
    plan = make_plan(DATA, Protocol(shots=2))
    rows = plan.draws[0][1].train.rows
    assert len(plan.without([rows[2]]).draws[0][1].train.rows) == 3
    with pytest.raises(HandfulError, match="Too few images of h"):
        plan.without(rows[2:].tolist())


@pytest.mark.parametrize(
    "settings",
    [{"shots": -1}, {"base_classes": 10}, {"classes": 10}, {"classes": 3, "base_classes": 2}],
)
def test_an_impossible_protocol_is_refused(settings):
    with pytest.raises(HandfulError):
        make_plan(DATA, Protocol(**settings))
