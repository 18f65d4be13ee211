from PySide6.QtWidgets import QLabel

from handful.app.cli.main import main
from tests.support.window import dialog_of, settle


def test_a_conflict_copy_is_named_by_the_window_and_by_commands(window, two_colours, capsys):
    (copy := two_colours.with_stem(f"{two_colours.stem} (conflicted copy)")).touch()
    window.controller.open_project(two_colours)
    settle(window)
    assert any(copy.name in label.text() for label in dialog_of(window).findChildren(QLabel))
    assert main(["info", str(two_colours)]) == 0
    assert capsys.readouterr().err.count(copy.name) == 1
