from PySide6.QtCore import Qt

from handful.app import licences
from handful.app.cli.main import main
from handful.core.backbones.catalogue import NETWORKS, WORDS
from handful.core.storage.bases import bundled_bases
from tests.support.window import dialog_of, menu_entry


def test_every_network_and_base_on_offer_has_its_notice():
    texts = {(notice.kind, notice.name): notice.text for notice in licences.notices()}
    weights = "".join(text for (kind, _), text in texts.items() if kind == "Weights")
    assert [s.repo for s in (*NETWORKS.values(), *WORDS.values()) if s.repo not in weights] == []
    for base in bundled_bases():
        assert base.credit in texts["Base", base.title]


def test_the_command_lists_them_and_prints_a_text(capsys):
    assert main(["licences"]) == 0
    assert ["Weights", "DINOv2-S", "Apache-2.0"] in map(
        str.split, capsys.readouterr().out.split("\n")
    )
    assert main(["licenses", "grocery"]) == 0
    text = capsys.readouterr().out
    assert "Permission is hereby granted" in text
    assert "Apache" not in text
    assert main(["licences", "nobody"]) == 1
    assert "Nothing is named “nobody”" in capsys.readouterr().err


def test_help_shows_the_text_of_the_one_chosen(window):
    menu_entry(window, "Licences").trigger()
    dialog = dialog_of(window)
    assert "Apache License" in dialog.reader.toPlainText()
    (grocery,) = dialog.contents.findItems("Base: Grocery", Qt.MatchFlag.MatchExactly)
    dialog.contents.setCurrentItem(grocery)
    assert "Klasson" in dialog.reader.toPlainText()
