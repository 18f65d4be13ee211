from html.parser import HTMLParser

from handful.core.project import Project
from tests.support.looks import JARGON

_LINKS = ("src", "href", "xlink:href")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.addresses = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in _LINKS]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_is_one_file_with_both_charts_and_names_as_text(two_colours, pile, tmp_path):
    path = tmp_path / "report.html"
    with Project.open(two_colours) as project:
        project.review.sort([pile])
        project.teach(sorted(pile.glob("blue*"))[:4], "<script>$猫$")
        project.outputs.save_report(path)
    page = Page(path)
    assert (page.tags.count("svg"), "script" in page.tags) == (2, False)
    assert page.texts.count("<script>$猫$") == 3  # both sides of the heatmap, and the class table
    assert {address[:15] for address in page.addresses if address[0] != "#"} == {"data:image/png;"}
    assert page.texts[page.texts.index("Taught by you") + 1] == "4"
    assert not JARGON.search(" ".join(page.texts))
    assert str(tmp_path) not in path.read_text(encoding="utf-8")


def test_one_class_of_one_image_has_a_report_that_says_why_there_is_no_figure(
    tmp_path, tiny_backbone, pile
):
    with Project.create(tmp_path / "one.handful", backbone=tiny_backbone) as project:
        project.teach([pile / "red 0.png"], "red")
        project.outputs.save_report(tmp_path / "report.html")
        why = project.snapshot().no_figure
    page = Page(tmp_path / "report.html")
    assert ({"red", why} <= set(page.texts), "svg" in page.tags) == (True, False)
