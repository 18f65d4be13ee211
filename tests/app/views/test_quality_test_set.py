import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from tests.support.review import colour_of, write_swatches
from tests.support.window import click, drop, settle


@pytest.fixture
def page(window, two_colours):
    window.controller.open_project(two_colours)
    settle(window)
    window.show_page("quality/tests")
    return window.pages.page("quality").part("tests")


@pytest.fixture
def labelled(tmp_path):
    for seed, (name, colour, count) in enumerate(
        [("red", "red", 3), ("red", "green", 1), ("green", "green", 4), ("blue", "blue", 1)]
    ):
        write_swatches(tmp_path / "labelled" / name, colour, count, 100 + seed)
    return tmp_path / "labelled"


def test_a_cell_opens_its_images(window, page, labelled):
    drop(window, labelled)
    settle(window)
    assert page.headline.text() == "87.5%"
    assert [(s.name, s.precision, s.recall) for s in page.scores.items] == [
        ("red", 1, 0.75),
        ("green", 0.8, 1),
    ]
    assert "“blue”" in page.banner.label.text()
    red, green = (page.table()[0].index(f"as {name}") - 4 for name in ("red", "green"))
    matrix = page.matrix
    spot = matrix.mapFromScene(matrix.getViewBox().mapViewToScene(QPointF(green + 0.5, red + 0.5)))
    QTest.mouseClick(matrix.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    assert page.caption.text() == "red\n1 taken for green"
    assert [colour_of(path) for path, _, _ in page.images.items] == ["green"]


def test_the_folder_can_be_kept_behind_the_chart(window, page, labelled):
    drop(window, labelled)
    settle(window)
    click(page.keep_button)
    settle(window)
    assert [one.test_images for one in window.controller.snapshot.classes] == [4, 4]
    assert page.headline.text() == "87.5%"


def test_a_folder_of_no_known_class_says_so(window, page, labelled):
    notices = []
    window.controller.notice.connect(lambda text, *_: notices.append(text))
    drop(window, labelled / "blue")
    settle(window)
    assert len(notices) == 1
    assert not page.keep_button.isVisible()
