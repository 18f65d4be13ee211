from types import SimpleNamespace

import pytest

from handful.core.common.findings import findings
from handful.core.common.snapshots import Accuracy, ClassInfo, SessionInfo


def figure(value):
    return None if value is None else Accuracy(value, 0, 1, 5, 0)


def said(before, old, new):
    """Of a session that adds the classes with the figures `new`."""
    classes = [
        ClassInfo(0, "mango", session, 5, 0, figure(value), None)
        for session, values in enumerate((old, new))
        for value in values
    ]
    sessions = [
        SessionInfo(number, (), 0, figure(value), None, None, None, None)
        for number, value in enumerate((before, 0.5))
    ]
    found = findings(SimpleNamespace(classes=classes, sessions=sessions))
    return [(one.sentence, one.grade) for one in found]


@pytest.mark.parametrize(
    ("now", "verb", "grade"),
    [
        (0.95, "improved", "good"),
        (0.89, "held", "good"),
        (0.86, "mostly held", "fair"),
        (0.8, "lost ground", "poor"),
    ],
)
def test_old_classes_are_judged_against_the_session_before(now, verb, grade):
    assert said(0.9, [now - 0.05, now + 0.05, None], []) == [(f"The 2 old classes {verb}", grade)]


@pytest.mark.parametrize(
    ("new", "sentence", "grade"),
    [
        ([0.8], "“mango” was learned", "good"),
        ([1, 0.2], "The 2 new classes were partly learned", "fair"),
        ([0.4, 0.2, None], "The 2 new classes that could be tested were barely learned", "poor"),
        ([None], "“mango” can’t be tested yet", "none"),
    ],
)
def test_new_classes_are_judged_only_where_they_were_tested(new, sentence, grade):
    assert said(None, [None], new) == [(sentence, grade)]


def test_without_an_earlier_figure_nothing_is_said_to_have_held():
    assert said(None, [1], [1])[0] == ("The old class", "none")
