"""Classes from their names, on a tiny backbone whose words have random meanings."""

import pytest

from handful.core.actions import networks
from handful.core.common.boxes import Box
from handful.core.common.names import name_key
from handful.core.errors import HandfulError
from handful.core.project import Project
from tests.support.backbones import save_tiny_dinov2
from tests.support.projects import answers, names, picture, pictures


@pytest.fixture
def worded(tmp_path, tiny_worded_backbone):
    with Project.create(tmp_path / "worded.handful", backbone=tiny_worded_backbone) as project:
        yield project


def test_a_class_from_its_name_answers_and_takes_pictures_later(worded):
    report = worded.teach_names({"red": "a red thing", "green": ""})
    assert (report.session, report.created, report.examples) == (1, ("red", "green"), 0)
    red, _ = worded.snapshot().classes
    assert (red.examples, red.description, red.accuracy) == (0, "a red thing", None)
    assert worded.classify(picture("red", 9))[0].best in ("red", "green")
    before = answers(worded)
    worded.teach({colour: pictures(colour, 5) for colour in ("red", "green")})
    assert [one.label for one in worded.classify([picture("red", 9), picture("green", 9)])] == [
        "red",
        "green",
    ]
    worded.remove_examples(one.id for one in worded.examples("red"))
    worded.undo()
    worded.undo()
    assert answers(worded) == before


def test_a_name_that_is_there_already_changes_nothing(worded):
    worded.teach_names("red")
    before = worded.snapshot()
    assert worded.teach_names(["RED"]).created == ()
    assert worded.snapshot() == before


def test_names_travel_in_a_base_model_that_needs_no_words(worded, tmp_path, monkeypatch):
    worded.teach_names(["red", "green", "blue"])
    worded.export_base(base := tmp_path / "base.handful")
    monkeypatch.delattr(networks, "load_words")
    with Project.create(tmp_path / "theirs.handful", base=base) as theirs:
        assert answers(theirs) == answers(worded)
        theirs.delete("blue")
        assert names(theirs) == ["red", "green"]


def test_pictures_are_taught_without_the_words_and_names_join_later(worded, monkeypatch):
    def offline(*_, **__):
        raise HandfulError("Could not download.")

    with monkeypatch.context() as patch:
        patch.setattr(networks, "load_words", offline)
        worded.teach({colour: pictures(colour, 3) for colour in ("red", "green")})
        with pytest.raises(HandfulError, match="Could not download"):
            worded.teach_names("blue")
    assert names(worded) == ["red", "green"]
    before = worded.snapshot()
    worded.load_words()
    with worded.store.reading() as database:
        count = "SELECT count(*) FROM embeddings WHERE view = 'words'"
        assert database.execute(count).fetchone() == (2,)
        assert worded.snapshot().undo == before.undo
    worded.delete("red")
    worded.clear_history()
    with worded.store.reading() as database:
        assert database.execute(count).fetchone() == (1,)


def test_only_a_new_class_may_fetch_the_words(worded, monkeypatch):
    asked = []

    def absent(spec, job, *, may_download):
        asked.append(may_download)
        raise HandfulError("Not here.")

    monkeypatch.setattr(networks, "load_words", absent)
    worded.store.networks.may_download = True
    worded.teach({colour: pictures(colour, 3) for colour in ("red", "green")})
    worded.rename("red", "rose")
    worded.teach(picture("green", 9), "green")
    assert asked == [True, False, False]


def test_a_backbone_without_words_refuses_names(taught_project, worded, tiny_backbone):
    with pytest.raises(HandfulError, match="knows pictures only"):
        taught_project.teach_names("blue")
    worded.teach_names("blue")
    with pytest.raises(HandfulError, match="knows pictures only"):
        worded.change_backbone(tiny_backbone)
    worded.teach(pictures("blue", 2), "blue")
    with pytest.raises(HandfulError, match="Clear the history"):
        worded.change_backbone(tiny_backbone)
    worded.clear_history()
    worded.change_backbone(tiny_backbone)
    assert worded.classify(picture("blue", 9))[0].label == "blue"


def test_comparing_backbones_changes_nothing_and_foretells_the_move(taught_project, tmp_path):
    taught_project.teach(pictures("red", 5, 20), "crimson")
    other, before = str(save_tiny_dinov2(tmp_path / "other", seed=1)), taught_project.snapshot()
    now, then = taught_project.compare_backbone(other)
    assert (now, taught_project.snapshot()) == (before.sessions[-1].all, before)
    taught_project.change_backbone(other)
    assert taught_project.snapshot().sessions[-1].all == then


def test_settings_change_together_or_not_at_all(taught_project, tiny_worded_backbone):
    before = taught_project.snapshot()
    for strictness, backbone in ((0.9, "no such/backbone"), (9, tiny_worded_backbone)):
        with pytest.raises(HandfulError):
            taught_project.configure(strictness=strictness, backbone=backbone)
        assert taught_project.snapshot() == before
    taught_project.configure(strictness=0.9, backbone=tiny_worded_backbone)
    assert (taught_project.snapshot().strictness, len(taught_project.backbone_spec.widths)) == (
        0.9,
        2,
    )


def test_marks_are_kept_checked_and_undone(taught_project):
    first, box = taught_project.examples("red")[0], Box(0.1, 0.2, 0.5, 1.0)
    taught_project.mark(first.id, [box])
    with pytest.raises(HandfulError, match="shares from 0 to 1"):
        taught_project.mark(first.id, [Box(10, 20, 50, 60)])
    with Project.open(taught_project.store.path) as reopened:
        assert reopened.examples("red")[0].boxes == (box,)
    taught_project.undo()
    assert taught_project.examples("red")[0] == first


def test_a_name_and_a_folder_that_joins_its_words_otherwise_are_one_class(worded):
    worded.teach_names(["Granny Smith", "granny_smith", "A", "A-", "1-2", "1 2"])
    assert worded.teach(pictures("green", 2), "Granny-Smith").extended == ("Granny Smith",)
    assert names(worded) == ["Granny Smith", "A", "A-", "1-2", "1 2"]
    with pytest.raises(HandfulError, match="'Granny Smith' already"):
        worded.rename("A", "Granny_Smith")
    worded.rename("granny_smith", "Granny-Smith")
    assert names(worded)[0] == "Granny-Smith"


def test_a_project_that_holds_both_spellings_keeps_both(worded, monkeypatch):
    both = ["Granny Smith", "Granny-Smith"]
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("handful.core.common.names.loose_key", name_key)
        worded.teach({both[0]: pictures("green", 2), both[1]: pictures("red", 3)})
    with Project.open(worded.snapshot().path) as project:
        project.teach({both[0]: pictures("green", 1, 9), both[1]: pictures("red", 2, 9)})
        assert names(project) == both
        assert [len(project.examples(name)) for name in both] == [3, 5]
        project.merge(both[1], into=both[0])
        assert (names(project), len(project.examples(both[1]))) == (both[:1], 8)


def test_bare_names_withhold_the_headline_unless_they_are_a_bases(worded, tmp_path):
    worded.teach_names(["one", "two", "three", "four"])
    worded.delete([one.name for one in worded.snapshot().classes if one.examples])
    worded.export_base(tmp_path / "names.handful")
    with Project.create(tmp_path / "on names.handful", base=tmp_path / "names.handful") as based:
        for project in (worded, based):
            project.teach(pictures("pink", 4), "pink")
        assert worded.snapshot().sessions[-1].all is None
        assert based.snapshot().sessions[-1].all.images == 4
