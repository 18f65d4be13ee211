from handful.app.widgets.answer_parts import MatchBars
from handful.core.common.answers import Match


def test_a_class_that_was_ruled_out_is_no_runner_up_and_a_slim_chance_is_not_none(qapp):
    bars = MatchBars()
    bars.set_matches([Match("pug", 0.99), Match("boxer", 0.002), Match("abacus", 0.0)])
    assert bars.accessibleName() == "pug 99%, boxer <1%"
