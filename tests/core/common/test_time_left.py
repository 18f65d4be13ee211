from handful.core.common.time_left import TimeLeft
from handful.core.jobs import Progress


def test_time_left_follows_the_recent_pace_of_the_stage():
    timer = TimeLeft()
    assert timer.text(Progress("Pre-training", 0, 1000), now=0) == ""
    assert timer.text(Progress("Pre-training", 1, 1000), now=40) == "11 h left"
    timer.text(Progress("Pre-training", 50, 1000), now=45)
    assert timer.text(Progress("Pre-training", 101, 1000), now=50) == "90 s left"
    assert timer.text(Progress("Mix-up", 200, 1000), now=51) == ""
