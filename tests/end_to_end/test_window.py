"""The main job, in the window, on the default backbone."""

from handful.app.settings import settings
from handful.app.views.review.cards import verdict
from tests.support.window import class_names, click, dialog_of, drop, settle


def test_the_sample_takes_a_newcomer_through_teaching_and_classifying(quick_backbone, window):
    click(window.start_page.ways_in["sample"])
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
        assert len(page.charts.heatmap.plot.image.image) == 41 + 5 * session

    def classified(window):
        window.show_page("classify")
        drop(
            window,
            *(p for name in products for p in sorted((grocery / "test" / name).iterdir())[:2]),
        )
        settle(window)
        return [answer.prediction.best for answer in window.pages.page("classify").grid.items]

    answers, taught = classified(window), window.controller.snapshot
    assert sum(answer == products[index // 2] for index, answer in enumerate(answers)) >= 10
    window.close()

    window = open_window()
    click(window.start_page.recent.itemAt(0).widget())
    settle(window)
    assert window.controller.snapshot.classes == taught.classes
    assert window.controller.snapshot.sessions == taught.sessions
    assert classified(window) == answers
