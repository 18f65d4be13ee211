from handful.app.views.start.backbone_choice import BackboneChoice
from handful.core.backbones.catalogue import CATALOGUE
from tests.support.window import settle


def test_each_choice_states_what_is_still_to_download(window, tmp_path, monkeypatch):
    monkeypatch.setenv("HANDFUL_HOME", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    (small,) = CATALOGUE["quick"].files
    small.kept.parent.mkdir(parents=True)
    small.kept.touch()
    choice = BackboneChoice(window.controller)
    settle(window)
    assert {name: label.text() for name, label in choice.costs.items()} == {
        "fast": "22 MB download",
        "quick": "Installed",
        "default": "372 MB download",
        "accurate": "718 MB download",
    }
    assert "For names, Default needs a further 1.1 GB" in choice.note.text()
    choice.options["quick"].click()
    assert (choice.name(), choice.note.text().strip()) == ("quick", "")


def test_a_network_that_is_no_longer_listed_stays_chosen(window):
    choice = BackboneChoice(window.controller, current="dinov2-b")
    settle(window)
    assert choice.name() == "dinov2-b"


def test_without_torch_no_model_from_the_hub_is_promised(window, monkeypatch):
    monkeypatch.setattr("handful.app.views.start.backbone_choice.has_torch", lambda: False)
    choice = BackboneChoice(window.controller)
    settle(window)
    choice.options["other"].click()
    assert "need PyTorch" in choice.note.text()
