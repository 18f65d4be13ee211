"""The manual's commands run, and its links lead somewhere."""

import re
import shlex

import pytest

from handful.app.cli.main import main
from tests.run import CHECKOUT
from tests.support.walks import WALKS

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
LAST_PRINTS = {
    "recognise": "picture 6.jpg",
    "inspect": "shift",
    "survey": "Old oak",
    "count": "cherry",
    "benchmark": "cosine",
}


@pytest.mark.parametrize("job", WALKS)
def test_a_walk_through_runs(job, tmp_path, monkeypatch, capsys, tiny_worded_backbone):
    monkeypatch.chdir(tmp_path)
    WALKS[job](tmp_path)
    page = (CHECKOUT / "docs" / f"how-to-{job}.md").read_text("utf-8")
    for line in re.findall(r"^handful (.*)", page, re.MULTILINE):
        command = shlex.split(line, comments=True)
        if command[0] in ("new", "benchmark") and "--backbone" not in command:
            command += ["--backbone", tiny_worded_backbone]
        capsys.readouterr()
        assert main(command) == 0, line
    assert LAST_PRINTS[job] in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}

    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    targets = [(page.parent / file if file else page, anchor) for file, anchor in links]
    broken = [
        (path.name, anchor)
        for path, anchor in targets
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []
