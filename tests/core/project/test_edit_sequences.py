"""Seeded sequences of edits, checked against a plain model of what the project should hold."""

import copy
import random

import pytest

from handful.core.errors import HandfulError
from handful.core.project import Project
from tests.support.projects import COLOURS, answers, picture

NAMES = ["red", "=1+1", "<b>", "../x", "青", "it's"]


def holdings(project):
    classes = project.snapshot().classes
    return {one.name: {image.source for image in project.examples(one.name)} for one in classes}


def edit(project, model, rng):
    """Make one random change to both. Raises where the project refuses it."""
    name, action = (
        rng.choice(NAMES),
        rng.choice(["teach", "teach", "correct", "rename", "delete", "remove"]),
    )
    if action in ("teach", "correct"):
        images = [
            picture(rng.choice([*COLOURS]), rng.randrange(3)) for _ in range(rng.randint(1, 3))
        ]
        lesson = project.prepare(images, name)
        sources = {shot.source for shot in lesson.groups[0].shots}
        getattr(project, action)(lesson)
        for other in model.values() if action == "correct" else ():
            other -= sources
        model.setdefault(name, set()).update(sources)
    elif action == "rename":
        project.rename(name, new_name := rng.choice(NAMES))
        model[new_name] = model.pop(name)
    elif action == "delete":
        project.delete(name)
        del model[name]
    else:
        example = rng.choice(project.examples(name))
        project.remove_examples([example.id])
        model[name].remove(example.source)


@pytest.mark.parametrize("seed", range(8))
def test_any_sequence_leaves_a_consistent_project(tmp_path, tiny_backbone, seed):
    rng, path = random.Random(seed), tmp_path / "p.handful"
    project = Project.create(path, backbone=tiny_backbone)
    history, now = [({}, [], ())], 0
    for _ in range(60):
        move = rng.choice(["edit"] * 5 + ["undo", "undo", "redo", "reopen"])
        if move == "reopen":
            project.close()
            project = Project.open(path)
        elif move == "edit":
            model = copy.deepcopy(history[now][0])
            try:
                edit(project, model, rng)
            except HandfulError:
                model = history[now][0]
            if model != history[now][0]:
                now += 1
                history[now:] = [(model, answers(project), project.snapshot().sessions)]
        elif 0 <= (then := now + (1 if move == "redo" else -1)) < len(history):
            getattr(project, move)()
            now = then
        else:
            with pytest.raises(HandfulError, match=f"nothing to {move}"):
                getattr(project, move)()
        assert (holdings(project), answers(project), project.snapshot().sessions) == history[now]
    project.close()
    assert len(history) > 3
