"""Editing, merging and splitting classes, as pure functions from one state to the next."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from handful.core.actions.edits import (
    LONGEST_CODE,
    LONGEST_DESCRIPTION,
    every_class_stocked,
    one_line,
)
from handful.core.actions.refitting import CARRIED
from handful.core.common.names import clean_name, name_key
from handful.core.common.verdicts import FAIL, PASS
from handful.core.errors import HandfulError
from handful.core.storage.state import ClassRow, ImageRow, Role, State


def edited(
    state: State,
    name: str,
    new_name: str | None = None,
    description: str | None = None,
    code: str | None = None,
    verdict: str | None = None,
) -> State:
    """None leaves a field as it is."""
    row = state.named(name)
    if new_name is not None and new_name != row.name:
        if (holder := state.by_key.get(name_key(new_name), row)) is not row:
            raise HandfulError(
                f"There is a class called '{holder.name}' already. "
                "Choose another name, or merge the two."
            )
        row = row._replace(name=clean_name(new_name))
    if description is not None:
        row = row._replace(description=one_line(description, "description", LONGEST_DESCRIPTION))
    if code is not None:
        row = row._replace(code=one_line(code, "code", LONGEST_CODE))
    if verdict not in (None, PASS, FAIL):
        raise HandfulError(f"A class's verdict is {PASS} or {FAIL}.")
    row = row._replace(verdict=verdict or row.verdict)
    return _with_class(state, row)


def merged(state: State, names: Iterable[str], into: str) -> State:
    """`into` is a new name, or a class that takes the others in and keeps its code and words."""
    taker = state.by_key.get(name_key(into))
    members = list(dict.fromkeys([*filter(None, [taker]), *map(state.named, names)]))
    if len(members) < 2:
        raise HandfulError("Merging takes two classes or more. To change one's name, rename it.")
    row = taker or members[0]._replace(
        name=clean_name(into),
        description=_shared(one.description for one in members),
        code=_shared(one.code for one in members),
    )
    mean, digests = carried_by(members)
    row = row._replace(
        session=min(one.session for one in members),
        description=_described(row, members, state),
        carried_mean=mean,
        carried_digests=digests,
        by_name=any(one.by_name for one in members),
        cover=next((one.cover for one in members if one.cover), b""),
    )
    gone = {one.id for one in members} - {row.id}
    homes = {image.id: row.id for image in state.images if image.class_id in gone}
    return _rehomed(_with_class(state, row), homes).without_classes(gone)


def moved(state: State, groups: Mapping[str, Collection[int]]) -> State:
    """Give each group of examples to the class named, which is made if need be."""
    return every_class_stocked(_moved(state, groups))


def split(state: State, name: str, groups: Mapping[str, Collection[int]]) -> State:
    """Give groups of a class's examples to the classes named. Left with nothing, the class goes."""
    row = state.named(name)
    listed = [number for ids in groups.values() for number in ids]
    if any(image.class_id != row.id for image in _chosen(state, listed)):
        raise HandfulError(f"Some of those examples are not in '{row.name}'. Choose again.")
    after = _moved(state, groups)
    if listed and not row.carried and all(image.class_id != row.id for image in after.images):
        after = after.without_classes({row.id})
        if len({name_key(into) for into, ids in groups.items() if ids}) == 1:
            after = state
    if after == state:
        raise HandfulError(f"That leaves '{row.name}' in one piece. Give the groups other names.")
    return every_class_stocked(after)


def _moved(state: State, groups: Mapping[str, Collection[int]]) -> State:
    homes: dict[int, int] = {}
    for into, ids in groups.items():
        if not (images := _chosen(state, ids)):
            continue
        if not homes.keys().isdisjoint(ids):
            raise HandfulError("An example can go to one class only. Choose again.")
        if (row := state.by_key.get(name_key(into))) is None:
            # Nothing new is taught, so no session opens: the class is as old as its pictures.
            session = min(state.classes[state.places[one.class_id]].session for one in images)
            row = ClassRow(state.next_id, clean_name(into), session)
            state = replace(_with_class(state, row), next_id=state.next_id + 1)
        homes |= dict.fromkeys(ids, row.id)
    return _rehomed(state, homes)


def _chosen(state: State, ids: Iterable[int]) -> list[ImageRow]:
    wanted = set(ids)
    images = [image for image in state.images if image.id in wanted]
    if len(images) < len(wanted):
        raise HandfulError("Some of those examples are no longer in the project. Choose again.")
    return images


def _with_class(state: State, row: ClassRow) -> State:
    rows = [row, *(one for one in state.classes if one.id != row.id)]
    return replace(state, classes=tuple(sorted(rows, key=lambda one: (one.session, one.id))))


def _rehomed(state: State, homes: Mapping[int, int]) -> State:
    """A picture that comes to be in a class twice stays once, with the marks of both."""
    kept: dict[tuple[int, bytes], ImageRow] = {}
    # Of two, the one that stays is a founder if either is, since that can never be a trial.
    for image in sorted(state.images, key=lambda one: (one.role != Role.FOUNDER, one.id in homes)):
        if (home := homes.get(image.id, image.class_id)) != image.class_id:
            image = image._replace(class_id=home, scene=0)
        if (twin := kept.get((home, image.digest))) is not None:
            boxes = tuple(dict.fromkeys(twin.boxes + image.boxes))
            image = twin._replace(boxes=boxes, rejected=twin.rejected + image.rejected)
        kept[home, image.digest] = image
    return replace(state, images=tuple(sorted(kept.values())))


def carried_by(rows: Sequence[ClassRow]) -> tuple[bytes, bytes]:
    """The mean and the digests of these classes' founders, taken together."""
    if not (carriers := [row for row in rows if row.carried]):
        return b"", b""
    means = [np.frombuffer(row.carried_mean, CARRIED) for row in carriers]
    mean = np.average(means, 0, [row.carried for row in carriers])
    return mean.astype(CARRIED).tobytes(), b"".join(row.carried_digests for row in carriers)


def _described(row: ClassRow, members: Sequence[ClassRow], state: State) -> str:
    """All that a class without pictures knows is its words, so the merged class keeps them."""
    pictured = {image.class_id for image in state.learned}
    words = [row.description]
    for one in members:
        if not one.carried and one.id not in pictured:
            words += [one.name] * (one.name != row.name) + [one.description]
    return ", ".join(dict.fromkeys(filter(None, words)))[:LONGEST_DESCRIPTION]


def _shared(texts: Iterable[str]) -> str:
    distinct = set(texts)
    return distinct.pop() if len(distinct) == 1 else ""
