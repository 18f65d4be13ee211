"""The samples and a bundled base, in the window, on the real backbones."""

from collections import Counter
from pathlib import Path

from handful.app.settings import settings
from handful.app.views.charts.empty_states import why_no_accuracy
from handful.app.views.review.cards import verdict
from handful.app.widgets.progress import stage_in_words
from tests.support.looks import JARGON
from tests.support.window import class_names, click, dialog_of, drop, settle


def test_the_sample_takes_a_newcomer_through_teaching_and_classifying(quick_backbone, window):
    stages, worker = set(), window.controller.worker
    worker.activity.connect(lambda: stages.update(map(stage_in_words, worker.tasks)))
    click(window.start_page.sample_card)
    settle(window)
    assert "Rocket" not in class_names(window)
    teach = window.pages.page("teach").teach_button
    for press in (window.guide.banner.offer_button, teach, window.guide.banner.offer_button):
        click(press)
        settle(window)
    answers = list(map(verdict, window.pages.page("classify").grid.shown()))
    assert answers == ["Rocket", "Fish", "Unknown", "Rocket", "House", "Boat"]
    click(window.guide.banner.offer_button)
    assert window.start_page.isVisible()
    assert len(stages) > 3
    assert list(filter(JARGON.search, stages)) == []


def test_the_inspection_finds_defects_from_good_parts_and_then_learns_one(quick_backbone, window):
    def press(button):
        click(button)
        settle(window)

    def answers():
        found = list(window.pages.shown.results)
        assert all(bool(one.box) == (one.verdict != "pass") for one in found)
        good = Counter(one.verdict for one in found if one.path[-5] in "136")
        assert good["pass"] >= 2 and not good["fail"]
        assert window.pages.shown.summary.text().endswith(", 3 fail")
        return Counter(verdict(one) for one in found if one.path[-5] not in "136")

    press(window.start_page.inspection_card)
    assert why_no_accuracy(window.controller.snapshot).startswith("Of 100 good parts")
    press(window.guide.banner.offer_button)
    assert answers() == {"Fail: New defect": 3}
    press(window.guide.banner.offer_button)
    press(window.pages.shown.teach_button)
    press(window.guide.banner.offer_button)
    assert answers() == {"Fail: Scratch": 2, "Fail: New defect": 1}
    assert not window.offers.isVisible()


def test_ten_products_join_the_grocery_base_and_are_there_after_a_restart(
    default_backbone, open_window, real_data, tmp_path
):
    grocery = real_data("grocery")
    products = (grocery / "class_order.txt").read_text().split()[41:51]
    settings().setValue("projects", str(tmp_path))
    window = open_window()
    click(window.start_page.base_cards["grocery"])
    click(dialog_of(window).action_button)
    settle(window)
    page = window.pages.page("teach")
    for session, names in enumerate((products[:5], products[5:]), start=1):
        for name in names:
            drop(window, *sorted((grocery / "train" / name).iterdir())[::3][:5])
        settle(window)
        click(page.teach_button)
        settle(window)
        assert len(page.charts.accuracy.plot.curves["all"].getData()[0]) == session + 1
        assert page.charts.heatmap.plot.heatmap.sessions[-1] == session
        assert f" of {41 + 5 * session} classes" in page.charts.which.text()

    def classified(window):
        window.show_page("classify")
        drop(
            window,
            *(p for name in products for p in sorted((grocery / "test" / name).iterdir())[:2]),
        )
        settle(window)
        return {Path(one.path): one.best for one in window.pages.shown.results}

    answers, taught = classified(window), window.controller.snapshot
    assert sum(best == path.parent.name for path, best in answers.items()) >= 10
    window.close()

    window = open_window()
    click(window.start_page.recent.itemAt(0).widget())
    settle(window)
    assert window.controller.snapshot.classes == taught.classes
    assert window.controller.snapshot.sessions == taught.sessions
    assert classified(window) == answers
