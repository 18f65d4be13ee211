"""One unmarked class needs only the patches, and nothing else may suffer for it."""

from dataclasses import replace

import numpy as np
import pytest

from handful.core.actions.looks import as_settings, spec_in
from handful.core.backbones.catalogue import CATALOGUE, resolve
from handful.core.backbones.close.spec import CloseSpec
from handful.core.errors import HandfulError
from handful.core.project import Project
from handful.core.review import discovery
from tests.core.project.test_close_look import labels, part, parts, spot_of, verdicts


@pytest.fixture
def line(tmp_path, tiny_worded_backbone):
    path = tmp_path / "p.handful"
    with Project.create(path, backbone=tiny_worded_backbone, look="close") as project:
        project.teach(parts(), "good")
        yield project


def test_only_the_short_network_runs(line, monkeypatch):
    backbone = line.load_backbone()
    monkeypatch.setattr(backbone.sheet_network, "outputs", None)
    monkeypatch.setattr(backbone.networks[0], "outputs", None)
    assert labels(line, [part(50), part(51, "rust")]) == ["good", None]
    assert line.patch_map(part(52, "ink")).max() == 1
    assert line.propose_box(part(53, "ink"))


def test_an_answer_is_the_same_after_the_picture_was_seen_in_full(line):
    (short,) = line.classify([part(60, "rust")], cache=False)
    line.prepare([part(60, "rust")], "rust")
    (full,) = line.classify([part(60, "rust")])
    assert np.array_equal(short.embedding, full.embedding)


@pytest.mark.parametrize("edit", ["a class", "a name", "a mark"])
def test_anything_more_brings_the_whole_sheet_back(line, edit):
    (before,), wholes = line.classify([part(70, "rust")]), sum(line.store.spec.wholes)
    if edit == "a class":
        line.teach(parts("rust", 10), "rust")
    elif edit == "a name":
        line.teach_names(["rust"])
    else:
        line.mark(line.examples("good")[0].id, [spot_of(0)])
    assert line.head.close.outdated(before.embedding[None]).all()
    (after,) = line.classify([part(70, "rust")])
    assert not before.embedding[:wholes].any() and after.embedding[:wholes].all()
    line.undo()
    assert np.array_equal(line.classify([part(70, "rust")])[0].embedding, before.embedding)


def test_words_still_find_pictures(line, tmp_path, tiny_worded_backbone):
    for seed, defect in enumerate((None, "rust", "ink", "mould")):
        part(seed + 20, defect).save(tmp_path / f"{seed}.png")
    with Project.create(tmp_path / "whole.handful", backbone=tiny_worded_backbone) as whole:
        found = []
        for project in (line, whole):
            project.review.sort(sorted(tmp_path.glob("*.png")))
            found.append({one.path: score for one, score in project.review.find(text="a spot")})
    assert len(set(found[0].values())) == 4
    assert found[0] == pytest.approx(found[1], abs=0.002)


def test_why_still_shows_the_nearest_good_parts(line):
    assert {one.name for one in line.review.explain(part(50)).neighbours} == {"good"}


def test_a_good_part_that_was_taught_is_boxed_by_attention(line, tmp_path, tiny_worded_backbone):
    with Project.create(tmp_path / "whole.handful", backbone=tiny_worded_backbone) as whole:
        whole.configure(look="close")
        assert line.propose_box(part(0)) == whole.propose_box(part(0))


def test_a_group_still_gets_the_name_of_its_pictures(line, tmp_path, monkeypatch):
    for seed in range(8):
        part(seed + 20, "rust", box=spot_of(0)).save(tmp_path / f"{seed}.png")
    asked = []
    monkeypatch.setattr(discovery, "group_alike", lambda count, *_: [np.arange(count)])
    monkeypatch.setattr(line, "propose_names", lambda typical: asked.append(typical) or ["rust"])
    line.review.sort(sorted(tmp_path.glob("*.png")))
    assert [group.proposal for group in line.review.discover()] == ["rust"]
    assert asked[0][0, : line.store.spec.wholes[0]].all()


def test_a_project_keeps_the_recipe_of_its_sheets(tmp_path, tiny_worded_backbone):
    path, first = (
        tmp_path / "p.handful",
        replace(CloseSpec.of(resolve(tiny_worded_backbone)), recipe=2),
    )
    base = tmp_path / "base.handful"
    with Project.create(path, backbone=first, look="close") as project:
        project.teach(parts(), "good")
        project.export_base(base)
        answers = verdicts(project)
        assert not project.head.close.lens.patches_only
    with Project.create(
        tmp_path / "next.handful", base=base, backbone=tiny_worded_backbone
    ) as follower:
        assert (follower.store.spec, verdicts(follower)) == (first, answers)
    with Project.open(path) as project:
        project.configure(backbone=tiny_worded_backbone, look="close")
        assert (project.store.spec, verdicts(project)) == (first, answers)
        project.configure(look="whole")
        project.configure(look="close")
        assert project.head.close.lens.patches_only
        assert labels(project, [part(50), part(51, "rust")]) == ["good", None]


def test_settings_that_name_no_recipe_mean_the_first():
    settings = as_settings(CloseSpec.of(CATALOGUE["default"]))
    assert spec_in(settings).recipe == settings.pop("sheets") == 4
    assert spec_in(settings).recipe == 2
    # Format 2 stored its sheets under this.
    assert CloseSpec.of(CATALOGUE["quick"]).fingerprint == "d1f83b9cd62ccb640bf1"
    with pytest.raises(HandfulError, match="newer Handful"):
        spec_in(settings | {"sheets": 99})
