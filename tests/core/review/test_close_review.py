import numpy as np
import pytest

from handful.core.project import Project
from tests.core.project.test_close_look import holds_its_middle, part, parts, spot_of


@pytest.fixture
def line(tmp_path, tiny_backbone):
    """Four rusty parts, which were listed before anything was taught."""
    for seed in range(60, 64):
        part(seed, "rust").save(tmp_path / f"{seed}.png")
    with Project.create(tmp_path / "p.handful", backbone=tiny_backbone, look="close") as project:
        project.review.sort(sorted(tmp_path.glob("*.png")))
        project.teach(parts(), "good")
        yield project


def test_defects_listed_before_the_good_parts_were_taught_are_flagged_and_boxed(line):
    results = line.review.sort()
    assert ([one.status for one in results], results.outdated.any()) == (["unknown"] * 4, False)
    for seed, one in enumerate(results, 60):
        assert holds_its_middle(one.box, spot_of(seed))


def test_an_outdated_look_is_neither_accepted_nor_exported(line):
    line.review.sort()
    line.teach(parts("rust", 70), "rust")
    stale = next(filter(None, line.review.run(look=False)))
    assert stale.outdated.all() and not stale.settled and not len(stale.confident(0))
    results = line.review.results()
    assert results.settled and results.class_counts() == {"rust": 4}


def test_the_slider_counts_the_refusals_of_an_untaught_class(line):
    line.teach(parts("rust", 70), "rust")
    refused = line.snapshot().trade_offs[10].unseen_refused
    line.undo()
    truly = np.mean([one.label is None for one in line.classify(parts("rust", 70))])
    assert truly == 1 and refused >= 0.5  # the good parts are the other half


def test_a_corrected_part_gets_its_label_and_a_flaw_on_it_is_still_caught(line):
    line.correct(part(61, "ink"), "good")
    assert [one.label for one in line.classify([part(61, "ink"), part(0, "rust")])] == [
        "good",
        None,
    ]


def test_naming_a_region_makes_a_class_that_finds_the_others(line):
    for one in [*line.review.sort()][:2]:
        line.review.decide({"rust": one.path}, boxes=[one.box])
    assert line.review.sort().class_counts() == {"rust": 4}


def test_why_lights_the_defect(line):
    overlay = line.review.explain(part(60, "rust")).overlay
    kept = np.asarray(overlay)[..., 0] / np.asarray(part(60, "rust"))[..., 0]
    left, top, right, bottom = (round(196 * side) for side in spot_of(60))
    assert kept[top:bottom, left:right].mean() > 1.5 * kept.mean()
