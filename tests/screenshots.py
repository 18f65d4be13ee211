"""Do each walk-through in the window, and save the manual's pictures.

    python -m tests.screenshots [JOB…]

It needs a display, and downloads the `default` backbone with its words.
"""

import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from PIL import ImageQt
from PySide6.QtCore import QPoint
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog

import main  # noqa: F401  (registers the `handful` package)
from handful.app.theme import theme
from handful.app.views.line.duty import Duty
from handful.app.window import MainWindow
from handful.core.project import Project
from tests.app.views.test_counting import answer, draw
from tests.run import CHECKOUT
from tests.support import walks
from tests.support.objects import tray
from tests.support.window import click, dialog_of, drop, settle, wait_until

SIZE = 1180, 680


def pause(seconds=1.5):
    end = time.monotonic() + seconds
    wait_until(lambda: time.monotonic() > end)


def save(window, name, shown=None):
    pause()
    settle(window)
    pause()
    window.toast.hide()
    picture = (shown or window).grab()
    for dialog in window.findChildren(QDialog):
        if dialog.isVisible() and not shown:
            with QPainter(picture) as painter:
                painter.fillRect(picture.rect(), theme.colour("text", 0.3))
                spare = (window.size() - dialog.size()) / 2
                painter.drawPixmap(QPoint(spare.width(), spare.height()), dialog.grab())
    image = ImageQt.fromqpixmap(picture).convert("RGB")
    image.save(CHECKOUT / "docs" / "pictures" / f"{name}.png", optimize=True)


def press(window, text):
    buttons = (one for one in window.findChildren(QAbstractButton) if one.isVisible())
    click([one for one in buttons if text in (one.text(), one.accessibleName())][-1])
    settle(window)


def give(window, page, *paths):
    window.show_page(page)
    drop(window, *paths)
    pause(0.5)
    settle(window)
    return window.pages.shown


def begin(window, top, name, **options):
    window.controller.create_project(top / f"{name}.handful", backbone="default", **options)
    settle(window)


def teach(window):
    click(window.pages.shown.teach_button)
    settle(window)


def recognise(window, top):
    save(window, "start")
    begin(window, top, "Toys", folder=top / "photos")
    give(window, "teach", top / "Rocket")
    save(window, "recognise-drop")
    teach(window)
    save(window, "recognise-charts")
    give(window, "classify", top / "inbox")
    save(window, "recognise-answers")


def inspect(window, top):
    begin(window, top, "Plates", look="close")
    give(window, "teach", top / "good")
    save(window, "inspect-good")
    teach(window)
    give(window, "classify", top / "inbox")
    save(window, "inspect-verdicts")
    window.show_page("line")
    (line := window.pages.shown).start(Duty(str(top / "Plates.handful"), "test"))
    wait_until(lambda: sum(line.station.counters.counts) == 6)
    line.station.showNormal()
    line.station.resize(*SIZE)
    save(window, "inspect-screen", line.station)
    click(line.station.stop_button)
    click(dialog_of(window).action_button)
    save(window, "inspect-record")


def survey(window, top):
    walks.survey(top, visits=40)
    begin(window, top, "Woods", look="close")
    give(window, "classify", top / "cards").receive_text((top / "species.txt").read_text())
    save(window, "survey-species")
    click(dialog_of(window).action_button)
    save(window, "survey-bursts")
    window.show_page("totals")
    save(window, "survey-totals")
    press(window, "Table")
    save(window, "survey-table")


def count(window, top):
    begin(window, top, "Trays", look="objects")
    bench = give(window, "teach", top / "trays" / "0.png").bench
    for name in ("cherry", "pea"):
        if name == "pea":
            click(bench.editor.new_button)
            answer(window, name)
        things = (it for it in tray(0, count=14, grid=(6, 4))[1].objects if it.name == name)
        for at, one in zip(range(2), things, strict=False):
            draw(bench.editor.canvas, one.box)
            if (name, at) == ("cherry", 0):
                answer(window, name)
    save(window, "count-boxes")
    click(bench.editor.complete)
    click(bench.teach_button)
    settle(window)
    give(window, "classify", top / "inbox")
    save(window, "count-answers")
    window.pages.shown.grid.select_only(0)
    press(window, "Correct boxes…")
    save(window, "count-correct")
    dialog_of(window).reject()


def benchmark(window, top):
    page = give(window, "benchmark", top / "data")
    page.form.data.set_folder("data")
    page.form.ways.setValue(1)
    page.form.shots.setValue(1)
    page.form.backbone.setCurrentIndex(page.form.backbone.findData("fast"))
    save(window, "benchmark-form")
    click(page.start_button)
    wait_until(page.start_button.isVisible)
    save(window, "benchmark-results")


def run():
    application = QApplication([])
    theme.install()
    with tempfile.TemporaryDirectory() as scratch:
        with Project.create(Path(scratch, "warm.handful")) as project:
            project.load_backbone()
            project.load_words()
        Project.create(Path(scratch, "fast.handful"), backbone="fast").load_backbone()
        window = MainWindow()
        window.showNormal()
        window.resize(*SIZE)
        for job in sys.argv[1:] or walks.WALKS:
            (top := Path(scratch, job)).mkdir()
            walks.WALKS[job](top)
            with chdir(top):  # a picture shows no path of this machine
                globals()[job](window, top)
        window.close_without_asking()
    application.quit()


if __name__ == "__main__":
    run()
