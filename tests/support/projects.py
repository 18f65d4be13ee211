"""Small projects of coloured pictures."""

import json

import numpy as np
import pytest
from PIL import Image

from handful.core.actions import founding
from handful.core.project import Project

COLOURS = {
    "red": (210, 40, 40),
    "green": (40, 190, 60),
    "blue": (40, 60, 210),
    "yellow": (225, 215, 40),
    "grey": (90, 90, 90),
    "pink": (240, 120, 220),
}


def picture(colour, seed):
    noise = np.random.default_rng([seed, *COLOURS[colour]]).normal(0, 22, (4, 4, 3))
    coarse = (COLOURS[colour] + noise).clip(0, 255).astype(np.uint8)
    return Image.fromarray(coarse).resize((64, 64))


def pictures(colour, count, first=0):
    return [picture(colour, seed) for seed in range(first, first + count)]


def class_folders(root, colours, count, first=0):
    for colour in colours:
        (root / colour).mkdir(parents=True, exist_ok=True)
        for seed in range(first, first + count):
            picture(colour, seed).save(root / colour / f"{seed}.png")
    return root


def names(project):
    return [one.name for one in project.snapshot().classes]


def answers(project):
    """Everything that the project says about one unseen picture of each colour."""
    if not names(project):
        return []
    # Judged in one batch, whose size could otherwise move the last digit.
    predictions = project.rejudge(project.classify([picture(colour, 999) for colour in COLOURS]))
    return [(one.label, one.matches) for one in predictions]


def assert_no_worse(project, saved):
    """Than the answers stored in that folder: a right one stays, and a wrong one may be unknown."""
    for file, (label, best, _) in json.loads((saved / "answers.json").read_bytes()).items():
        (answer,) = project.classify(saved.with_name("version_1") / file)
        truth = {"yellow.png": "黄色"}.get(file, file.removesuffix(".png"))
        assert answer.best == truth or best != truth, file
        assert answer.label in {truth, label} | ({None} if label != truth else set()), file


@pytest.fixture
def empty_project(tmp_path, tiny_backbone):
    with Project.create(tmp_path / "colours.handful", backbone=tiny_backbone) as project:
        yield project


@pytest.fixture
def taught_project(empty_project):
    empty_project.teach({colour: pictures(colour, 5) for colour in ("red", "green")})
    return empty_project


@pytest.fixture
def based_project(tmp_path, tiny_backbone, monkeypatch):
    """Three base classes, large enough to learn a foundation from."""
    # A child process for every test would be slow.
    monkeypatch.setattr(
        founding, "run_in_child", lambda work, *given, stage, job: work(*given, job)
    )
    folder = class_folders(tmp_path / "base", ("red", "green", "blue"), 20)
    with Project.create(
        tmp_path / "based.handful", folder=folder, backbone=tiny_backbone
    ) as project:
        yield project
