"""Seeded sequences of edits, checked against a plain model that foresees every refusal."""

import copy
import random
from collections import Counter
from dataclasses import dataclass, field

import pytest

from handful.core.common.boxes import Box
from handful.core.errors import HandfulError
from handful.core.learning import updating
from handful.core.project import Project
from tests.support.projects import COLOURS, answers, picture

NAMES = ["red", "=1+1", "<b>", "../x", "青", "it's"]
BOXES = [Box(0, 0, 0.5, 0.5), Box(0.25, 0.25, 1, 1)]
REFUSALS = {
    "absent": "no class called",
    "taken": "already",
    "unknown": "can't be called",
    "bare": "no example to learn from",
    "alone": "two classes or more",
    "whole": "in one piece",
    "wordless": "knows pictures only",
}


class Refused(Exception):
    """Its argument is a key of `REFUSALS`."""


@dataclass
class Known:
    marks: dict = field(default_factory=dict)  # of each picture, by its source
    description: str = ""
    code: str = ""
    by_name: bool = field(default=False, compare=False)


class Model(dict):
    """Each class by its name."""

    def __missing__(self, name):
        raise Refused("absent")

    def made(self, name):
        if name == "Unknown":
            raise Refused("unknown")
        return self.setdefault(name, Known())

    def give(self, marks, name):
        held = self.made(name).marks
        for source, boxes in marks.items():
            held[source] = held.get(source, frozenset()) | boxes

    def check(self):
        if not all(known.marks or known.by_name for known in self.values()):
            raise Refused("bare")


class Edits:
    """Each edit first yields its call on the project, and then does the same to the model."""

    def __init__(self, project, model, rng):
        self.project, self.model, self.rng = project, model, rng

    def present(self):
        return self.rng.choice(
            list(self.model) if self.model and self.rng.random() < 0.9 else NAMES
        )

    def any_name(self):
        return self.rng.choice([*NAMES, "Unknown"])

    def some_examples(self, name):
        examples = self.project.examples(name) if name in self.model else ()
        return self.rng.sample(examples, self.rng.randint(min(1, len(examples)), len(examples)))

    def lesson(self, name):
        colours = self.rng.choices([*COLOURS], k=self.rng.randint(1, 3))
        lesson = self.project.prepare([picture(c, self.rng.randrange(2)) for c in colours], name)
        return lesson, {shot.source: frozenset() for shot in lesson.groups[0].shots}

    def teach(self):
        lesson, marks = self.lesson(name := self.rng.choice(NAMES))
        yield lambda: self.project.teach(lesson)
        self.model.give(marks, name)

    def correct(self):
        lesson, marks = self.lesson(name := self.rng.choice(NAMES))
        yield lambda: self.project.correct(lesson)
        self.model.give(marks, name)
        own = self.model[name].marks
        for other in (known.marks for key, known in self.model.items() if key != name):
            for source in marks.keys() & other.keys():
                if not (other[source] and own[source]):
                    del other[source]

    def teach_name(self):
        name = self.any_name()
        yield lambda: self.project.teach_names(name)
        if name not in self.model:
            self.model.made(name).by_name = True
            if self.project.backbone_spec.words is None:
                raise Refused("wordless")

    def rename(self):
        name, new_name = self.present(), self.any_name()
        yield lambda: self.project.rename(name, new_name)
        known = self.model[name]
        del self.model[name]
        if new_name in self.model:
            raise Refused("taken")
        self.model.made(new_name)
        self.model[new_name] = known

    def describe(self):
        name, (words, code) = self.present(), self.rng.choices(["", "007"], k=2)
        yield lambda: self.project.edit_class(name, description=words, code=code)
        self.model[name].description, self.model[name].code = words, code

    def delete(self):
        names = [self.present() for _ in range(self.rng.choice([1, 1, 2]))]
        yield lambda: self.project.delete(names)
        for name in {name: self.model[name] for name in names}:
            del self.model[name]

    def merge(self):
        names, into = [self.present(), self.present()], self.any_name()
        yield lambda: self.project.merge(names, into)
        members = {name: self.model[name] for name in [into] * (into in self.model) + names}
        if len(members) < 2:
            raise Refused("alone")
        whole, pictureless = self.model.made(into), [n for n in members if not members[n].marks]
        for shared in ("description", "code") if into not in members else ():
            values = {getattr(known, shared) for known in members.values()}
            setattr(whole, shared, values.pop() if len(values) == 1 else "")
        words = [whole.description]
        for name in pictureless:
            words += [name] * (name != into) + [members[name].description]
        whole.description = ", ".join(dict.fromkeys(filter(None, words)))
        whole.by_name = any(known.by_name for known in members.values())
        for name in members.keys() - {into}:
            self.model.give(self.model.pop(name).marks, into)

    def split(self):
        examples = self.some_examples(name := self.present())
        groups = {self.any_name(): examples[::2], self.any_name(): examples[1::2]}
        ids = {into: [one.id for one in group] for into, group in groups.items()}
        yield lambda: self.project.split(name, ids)
        before, held = copy.deepcopy(self.model), self.model[name].marks
        takers = {into: group for into, group in groups.items() if group}
        for into, group in takers.items():
            self.model.give({one.source: held.pop(one.source) for one in group}, into)
        if self.model == before or (not held and len(takers) == 1):
            raise Refused("whole")
        if not held:
            del self.model[name]

    def move(self):
        examples, into = self.some_examples(name := self.present()), self.any_name()
        yield lambda: self.project.move_examples({into: [one.id for one in examples]})
        if examples:
            held = self.model[name].marks
            self.model.give({one.source: held.pop(one.source) for one in examples}, into)

    def remove(self):
        examples = self.some_examples(name := self.present())
        yield lambda: self.project.remove_examples(one.id for one in examples)
        for example in examples:
            del self.model[name].marks[example.source]

    def mark(self):
        examples = self.some_examples(name := self.present())[:1]
        boxes = BOXES[: self.rng.randint(0, 2)]
        changed = [one for one in examples if set(one.boxes) != set(boxes)]
        yield lambda: [self.project.mark(one.id, boxes) for one in changed]
        for example in examples:
            self.model[name].marks[example.source] = frozenset(boxes)


KINDS = ["teach", "teach", "teach", "correct", "teach_name", "rename", "describe", "delete"]
KINDS += ["merge", "split", "split", "move", "remove", "mark"]


def edit(project, model, rng, seen):
    """Make one random change to the project, and return the model that it should now match."""
    after, kind = copy.deepcopy(model), rng.choice(KINDS)
    steps = getattr(Edits(project, after, rng), kind)()
    call = next(steps)
    try:
        next(steps, None)
        after.check()
    except Refused as refusal:
        seen[refusal.args[0]] += 1
        with pytest.raises(HandfulError, match=REFUSALS[refusal.args[0]]):
            call()
        return model
    call()
    seen[kind] += after != model
    return after


def holdings(project):
    return {
        one.name: Known(
            {image.source: frozenset(image.boxes) for image in project.examples(one.name)},
            one.description,
            one.code,
        )
        for one in project.snapshot().classes
    }


def play(path, backbone, seed, seen):
    rng, project = random.Random(seed), Project.create(path, backbone=backbone)
    history, now = [(Model(), [], ())], 0
    for _ in range(90):
        move = rng.choice(["edit"] * 12 + ["undo", "undo", "redo", "redo", "reopen"])
        if move == "reopen":
            project.close()
            project = Project.open(path)
        elif move == "edit":
            if (model := edit(project, history[now][0], rng, seen)) != history[now][0]:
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


def test_any_sequence_leaves_a_consistent_project(tmp_path, tiny_backbone, tiny_worded_backbone):
    seen = Counter()
    for seed, backbone in enumerate([tiny_backbone, tiny_worded_backbone] * 2):
        play(tmp_path / f"{seed}.handful", backbone, seed, seen)
    assert set(+seen) == {*KINDS, *REFUSALS}


def test_so_does_any_sequence_of_updates(
    tmp_path, tiny_backbone, tiny_worded_backbone, large_above, monkeypatch
):
    large_above(3)
    monkeypatch.setattr(updating, "CHANGE_DUE", 3)
    monkeypatch.setattr("handful.core.learning.terms.examples.FEWEST_SCENES", 2)
    for seed, backbone in enumerate([tiny_backbone, tiny_worded_backbone]):
        play(tmp_path / f"{seed}.handful", backbone, seed, Counter())
