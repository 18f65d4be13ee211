from handful.app.widgets.answer_parts import MatchBars
from handful.core.common.answers import Match


def test_a_class_that_was_ruled_out_is_no_runner_up_and_a_slim_chance_is_not_none(qapp):
    bars = MatchBars()
    bars.set_matches([Match("pug", 0.99), Match("boxer", 0.002), Match("abacus", 0.0)])
    assert bars.accessibleName() == "pug 99%, boxer <1%"


def test_each_of_very_few_classes_keeps_its_key(qapp):
    bars, matches = MatchBars(numbered=True), [Match("a", 1.0), *(Match(n, 0.0) for n in "bcd")]
    bars.set_matches(matches[:2])
    assert bars.accessibleName() == "a 100%, b –"
    bars.set_matches(matches)
    assert bars.accessibleName() == "a 100%"
