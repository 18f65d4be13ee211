import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextDocument

from handful.app.views.frame.manual import PICTURE_WIDTH
from tests.support.window import dialog_of, menu_entry


@pytest.fixture
def manual(window):
    menu_entry(window, "Manual").trigger()
    return dialog_of(window)


def test_help_opens_the_manual_with_its_pictures(manual):
    assert manual.reader.toPlainText().startswith("How to recognise things")
    kind = QTextDocument.ResourceType.ImageResource.value
    assert (
        manual.reader.document().resource(kind, QUrl("pictures/start.png")).width() == PICTURE_WIDTH
    )


def test_a_link_leads_to_its_chapter_and_heading(manual):
    manual.follow(QUrl("architecture.md#working-on-it"))
    assert manual.contents.currentItem().text() == "Architecture"
    assert manual.reader.verticalScrollBar().value() > 0


def test_searching_keeps_the_chapters_that_hold_the_words(manual):
    manual.search.setText("IMPORT-LINTER")
    assert manual.contents.isRowHidden(0)
    assert manual.reader.textCursor().selectedText() == "import-linter"
