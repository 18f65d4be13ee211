"""A class as it is being put together, before it is taught."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from handful.core.common.names import clean_name, name_key
from handful.core.common.results import Advice, Group, Lesson, Shot
from handful.core.errors import HandfulError


@dataclass(eq=False)
class Draft:
    name: str
    backbone: str = ""  # the fingerprint of the one that embedded its first shots
    shots: list[Shot] = field(default_factory=list)
    tests: list[Shot] = field(default_factory=list)
    advice: list[tuple[Shot | None, str]] = field(default_factory=list)
    look_alike: str = ""  # the class that it may be confused with

    def group(self, known: Collection[str]) -> Group:
        """Until it has a usable name it goes by a stand-in, so that it can be advised on."""
        name = "Unnamed" if self.name_problem(known) else self.name
        return Group(name, tuple(self.shots), tuple(self.tests))

    def name_problem(self, known: Collection[str]) -> str:
        """`known` holds the keys of the project's classes."""
        if not name_key(self.name):
            return "Every class needs a name."
        try:
            if name_key(self.name) not in known:
                clean_name(self.name)
        except HandfulError as error:
            return str(error)
        return ""

    def add(self, group: Group) -> None:
        """A file that is dropped twice counts once, and keeps the marks that it came with last."""
        for mine, theirs in ((self.shots, group.shots), (self.tests, group.tests)):
            places = {(shot.source, shot.digest): place for place, shot in enumerate(mine)}
            for shot in theirs:
                if (place := places.get((shot.source, shot.digest))) is None:
                    mine.append(shot)
                elif shot.boxes:
                    mine[place] = shot

    def advice_on(self, shot: Shot) -> list[str]:
        return [message for about, message in self.advice if about is shot]


def lesson_of(drafts: Sequence[Draft], known: Collection[str]) -> Lesson:
    return Lesson(tuple(draft.group(known) for draft in drafts), backbone=drafts[0].backbone)


def hand_out(advice: Sequence[Advice], lesson: Lesson, drafts: Sequence[Draft]) -> None:
    for draft in drafts:
        draft.advice, draft.look_alike = [], ""
    for one in advice:
        draft = drafts[one.group]
        shot = None if one.shot is None else lesson.groups[one.group].shots[one.shot]
        draft.advice.append((shot, one.message))
        if shot is None and one.other:
            draft.look_alike = one.other
