import os
from datetime import date, datetime
from pathlib import Path

import pytest

from handful.core.review.filters import LATEST, Filter, Status
from tests.support.review import write_swatches


@pytest.fixture
def results(project, tmp_path):
    first = write_swatches(tmp_path / "card" / "site", "red", 2, 1)
    write_swatches(tmp_path / "card" / "site 2", "green", 1, 2)
    os.utime(first[0], (datetime(2020, 5, 31, 23, 59).timestamp(),) * 2)
    (blue,) = write_swatches(tmp_path / "later", "blue", 1, 3)
    blue.rename(blue.with_name("Blue [É].png"))
    project.review.sort(tmp_path / "card")
    project.review.sort(tmp_path / "card")
    project.review.sort(tmp_path / "later")
    return project.review.results()


def test_each_part_of_a_filter_narrows_the_list(results, tmp_path):
    def kept(**parts):
        return [Path(one.path).stem for one in results.where(Filter(**parts))]

    reds, blue = ["red 0", "red 1"], ["Blue [É]"]
    assert kept(folder=str(tmp_path / "card" / "site")) == kept(name="RED") == reds
    assert kept(folder=f"{tmp_path}/card/") == kept(batch=1) == [*reds, "green 0"]
    assert kept(batch=LATEST) == kept(batch=2) == kept(statuses=(Status.UNKNOWN,)) == blue
    assert kept(until=date(2020, 5, 31)) == ["red 0"]
    assert kept(since=date(2020, 6, 1), name="red") == ["red 1"]
    assert kept(file_name="[é]") == kept(file_name="b*.PNG") == blue
    assert kept(file_name="site") == []
    chance = results.at(3).row()["confidence"]
    assert kept(most=chance) == kept(least=chance, most=chance) == blue
    assert kept(least=chance + 0.001) == [*reds, "green 0"]


def test_batches_and_subfolders_come_from_what_was_added(project, results, tmp_path):
    assert [batch[:2] for batch in results.batches] == [(1, "card"), (2, "Blue [É].png")]
    assert [str(results.subfolder(row)) for row in range(4)] == ["site", "site", "site 2", "."]
    more = write_swatches(tmp_path / "later" / "deep", "red", 1, 4)
    project.review.add(more, batch="card", within=tmp_path / "later")
    results = project.review.results()
    assert (results.at(4).batch, str(results.subfolder(4))) == (1, "deep")
