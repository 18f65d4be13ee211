"""A close look, on a tiny backbone: grey surfaces, with a coloured spot for a defect."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from handful.core.common.boxes import Box
from handful.core.common.results import Concern
from handful.core.common.sheets import PATCH_STEP
from handful.core.errors import HandfulError
from handful.core.project import Project
from handful.core.storage.review_table import Arrival, Outcome, ReviewTable
from tests.support.projects import picture, pictures

SPOTS = {"rust": (220, 60, 20), "ink": (20, 40, 230), "mould": (20, 220, 40)}


def spot_of(seed):
    left, top = np.random.default_rng(seed).integers(0, 6, 2) / 7
    return Box(left, top, left + 2 / 7, top + 2 / 7)


def part(seed, defect=None, size=(196, 196), box=None):
    grain = np.random.default_rng([seed, 1]).normal(128, 10, (24, 24)).astype(np.uint8)
    image = Image.fromarray(grain).resize(size).convert("RGB")
    if defect:
        corners = np.multiply(box or spot_of(seed), size * 2)
        ImageDraw.Draw(image).rectangle(corners.tolist(), SPOTS[defect])
    return image


def parts(defect=None, first=0, count=5):
    return [part(seed, defect) for seed in range(first, first + count)]


def holds_its_middle(box, true):
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    return true.left < x < true.right and true.top < y < true.bottom


def labels(project, images):
    return [one.label for one in project.classify(images)]


def verdicts(project):
    asked = [part(90), *(part(91, defect) for defect in SPOTS)]
    return [(one.label, one.matches, one.familiarity, one.box) for one in project.classify(asked)]


@pytest.fixture
def inspection(tmp_path, tiny_backbone):
    with Project.create(tmp_path / "p.handful", backbone=tiny_backbone, look="close") as project:
        project.teach(parts(), "good")
        yield project


def test_good_parts_alone_flag_a_defect_and_box_it(inspection):
    assert labels(inspection, parts(first=50)).count("good") >= 4
    for seed, answer in enumerate(inspection.classify(parts("rust", 60)), 60):
        assert (answer.label, answer.best) == (None, "good")
        assert holds_its_middle(answer.box, spot_of(seed))


def test_a_taught_defect_is_named_and_the_next_new_one_still_caught(inspection):
    before = inspection.classify([part(70, "rust")])
    inspection.teach(parts("rust", 10), "rust")
    assert labels(inspection, [part(70, "rust"), part(71, "ink"), part(72)]) == [
        "rust",
        None,
        "good",
    ]
    assert inspection.rejudge(before)[0].label == "rust"
    assert inspection.head.close.outdated(before[0].embedding[None]).all()


def test_a_false_alarm_stops_once_it_is_corrected(inspection):
    stamped = [part(seed, "ink", box=spot_of(0)) for seed in (20, 21, 22)]
    earlier = inspection.classify(stamped[2:])
    assert earlier[0].label is None
    inspection.correct(stamped[:2], "good")
    assert labels(inspection, [stamped[2], part(23, "rust")]) == ["good", None]
    assert inspection.head.close.outdated(earlier[0].embedding[None]).any()


def test_undo_reopening_and_a_base_model_give_the_same_answers(inspection, tmp_path):
    inspection.teach({"rust": parts("rust", 10), "ink": parts("ink", 20)})
    taught = verdicts(inspection)
    inspection.mark(inspection.examples("rust")[0].id, [spot_of(10)])
    marked = verdicts(inspection)
    assert marked != taught
    inspection.export_base(tmp_path / "base.handful")
    with Project.create(tmp_path / "next.handful", base=tmp_path / "base.handful") as follower:
        assert (follower.snapshot().look, verdicts(follower)) == ("close", marked)
        follower.teach(parts("mould", 30), "mould")
        assert labels(follower, [part(80, "mould"), part(81, "ink")]) == ["mould", "ink"]
    with Project.open(inspection.store.path) as again:
        assert verdicts(again) == marked
        again.undo()
        assert verdicts(again) == taught


def test_the_figures_and_the_heatmap_cover_every_session(inspection):
    inspection.teach(parts("rust", 10), "rust")
    inspection.teach(parts("ink", 20), "ink")
    sessions = inspection.snapshot().sessions
    assert sessions[0].all is None
    assert min(session.all.value for session in sessions[1:]) > 0.8
    assert inspection.heatmap(session=2).names == ("good", "rust")
    assert inspection.heatmap().cosines.shape == (3, 3)


def test_one_picture_holds_marks_of_two_classes(inspection, tmp_path):
    left, right, rows = Box(0, 0, 2 / 7, 2 / 7), Box(4 / 7, 4 / 7, 6 / 7, 6 / 7), []
    for seed in range(3):
        both = part(seed + 10, "rust", box=left)
        both.paste(SPOTS["ink"], [round(196 * side) for side in right])
        both.save(tmp_path / f"{seed}.png")
        rows += [(f"{seed}.png", "rust", *left), (f"{seed}.png", "ink", *right)]
    lines = [("path", "label", "left", "top", "right", "bottom"), *rows]
    (tmp_path / "marks.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
    report = inspection.teach(tmp_path / "marks.csv")
    assert Concern.TWO_CLASSES not in [one.concern for one in report.advice]
    answers = inspection.classify([part(40, "rust"), part(41, "ink")])
    assert [one.best for one in answers] == ["rust", "ink"]


@pytest.mark.parametrize("size", [(4000, 3000), (5000, 120), (120, 5000)])
def test_a_large_or_long_picture_is_boxed_in_its_own_shares(tmp_path, tiny_backbone, size):
    true = Box(4 / 7, 0, 5 / 7, 1) if size[0] > size[1] else Box(0, 4 / 7, 1, 5 / 7)
    with Project.create(tmp_path / "p.handful", backbone=tiny_backbone, look="close") as project:
        for seed in range(3):
            part(seed, "rust" if seed == 2 else None, size, true).save(tmp_path / f"{seed}.jpg")
        project.teach([tmp_path / "0.jpg", tmp_path / "1.jpg"], "good")
        (answer,) = project.classify(tmp_path / "2.jpg")
        assert answer.label is None
        assert holds_its_middle(answer.box, true)
        heat = project.patch_map(tmp_path / "2.jpg")
        assert (heat.shape[0] < heat.shape[1]) == (size[0] > size[1])


def test_a_box_is_proposed_on_what_differs(inspection):
    assert holds_its_middle(inspection.propose_box(part(33, "ink")), spot_of(33))


def test_the_look_is_offered_and_changed_from_the_originals(tmp_path, tiny_backbone):
    for seed in range(4):
        part(seed, size=(900, 900)).save(tmp_path / f"{seed}.jpg")
    with Project.create(tmp_path / "p.handful", backbone=tiny_backbone) as project:
        project.teach(sorted(tmp_path.glob("*.jpg")), "good")
        assert project.snapshot().offered_look is None
        assert project.classify([part(9)])[0].box is project.patch_map(part(9)) is None
        example = project.examples("good")[0].id
        project.mark(example, [project.propose_box(tmp_path / "0.jpg")])
        assert "marked" in project.snapshot().offered_look
        (tmp_path / "3.jpg").unlink()

        project.configure(look="close")
        snapshot = project.snapshot()
        assert (snapshot.look, snapshot.offered_look) == ("close", None)
        assert "For 3.jpg the original is gone" in snapshot.look_note
        project.undo()
        assert labels(project, [part(9, "rust")]) == [None]

        # The larger copies now stand in for the originals.
        (tmp_path / "2.jpg").unlink()
        project.configure(look="whole")
        assert project.classify([part(9)])[0].box is None
        project.configure(look="close")
        assert "For 3.jpg" in project.snapshot().look_note


def test_a_look_that_cannot_be_had_changes_nothing(taught_project, tmp_path):
    with pytest.raises(HandfulError, match="whole, close"):
        taught_project.configure(look="near", strictness=0.9)
    assert taught_project.snapshot().strictness == 0.5
    with pytest.raises(HandfulError, match="DINOv2"):
        Project.create(tmp_path / "fast.handful", backbone="fast", look="close")
    taught_project.export_base(tmp_path / "base.handful")
    with pytest.raises(HandfulError, match="no pictures"):
        Project.create(tmp_path / "new.handful", base=tmp_path / "base.handful", look="close")


def test_a_class_from_a_name_alone_lives_beside_pictures(tmp_path, tiny_worded_backbone):
    path = tmp_path / "p.handful"
    with Project.create(path, backbone=tiny_worded_backbone, look="close") as project:
        project.teach_names(["fox", "deer"])
        (answer,) = project.classify([part(1)])
        assert answer.best in ("fox", "deer")
        assert answer.box is not None
        project.teach(parts(), "empty")
    with Project.open(path) as project:
        assert project.classify([part(2)])[0].best == "empty"


def test_a_review_keeps_real_glimpses_two_to_a_page(empty_project):
    random, table = np.random.default_rng(0), ReviewTable(empty_project.store)
    patches = random.normal(0, 26, 6 * 384).round() * PATCH_STEP
    glimpse = np.r_[random.normal(size=768 + 384 + 2 * 384 + 11), patches].astype(np.float16)
    paths, before = [f"{number}.jpg" for number in range(200)], empty_project.store.path.stat()
    table.add([Arrival(path, "1", None, None, None) for path in paths], "card", None)
    table.record([Outcome(path, "1", b"d", glimpse, None, None) for path in paths], "close")
    assert empty_project.store.path.stat().st_size - before.st_size < 200 * 10_000
    assert (table.embeddings(np.array([1, 200]), len(glimpse)) == glimpse).all()


def test_a_project_with_a_learned_base_can_look_closely(based_project, tmp_path):
    based_project.configure(look="close")
    based_project.teach(pictures("pink", 3), "pink")
    based_project.export_base(tmp_path / "close.handful")
    asked = [picture(colour, 999) for colour in ("red", "blue", "pink")]
    with Project.create(tmp_path / "next.handful", base=tmp_path / "close.handful") as follower:
        follower.teach(pictures("yellow", 3), "yellow")
        assert [one.best for one in follower.classify(asked)] == ["red", "blue", "pink"]
        assert follower.snapshot().sessions[0].all.value > 0.9
