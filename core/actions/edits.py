"""Changes to a project's rows, as pure functions from one state to the next."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, count

import numpy as np

from handful.core.common.boxes import Box, checked
from handful.core.common.names import ByName, clean_name, name_key, tidy
from handful.core.common.overlaps import ious
from handful.core.common.results import Group, Shot
from handful.core.common.verdicts import FAIL, means_good
from handful.core.errors import HandfulError
from handful.core.storage.state import ClassRow, ImageRow, Role, State

LONGEST_DESCRIPTION = 500
LONGEST_CODE = 100
SAME_BOX = 0.9  # the IoU, since an export rounds it


def with_groups(state: State, groups: Sequence[Group], session: int, *, correcting: bool) -> State:
    """Add each group to the class of its name, making the class if need be.

    A correction learns from every image, and takes it away from any other class.
    """
    ids = count(state.next_id)
    classes = ByName(state.by_key.items())
    digests = {shot.digest for group in groups for shot in group.shots + group.tests}
    earlier = _without_renamed([it for it in state.images if it.digest in digests], groups, state)
    images = {(row.class_id, row.digest): row for row in earlier}
    corrected: dict[bytes, int] = {}
    given: set[tuple[int, bytes]] = set()  # rows that take the place of their picture's others

    def add(row: ClassRow, shots: Iterable[Shot], role: Role) -> None:
        for shot in shots:
            present, boxes = images.get((row.id, shot.digest)), tuple(map(checked, shot.boxes))
            if present is None or (correcting and present.role == Role.HELD_OUT != role):
                present = ImageRow(next(ids), row.id, session, role, shot.source, shot.digest)
                present = present._replace(picked=correcting)
            if shot.replaces:
                present = present._replace(boxes=(), complete=False, rejected=())
                given.add((row.id, shot.digest))
            images[row.id, shot.digest] = present._replace(
                boxes=tuple(dict.fromkeys(boxes if shot.complete else present.boxes + boxes)),
                complete=present.complete or shot.complete,
                rejected=present.rejected + tuple(map(checked, shot.rejected)),
            )

    for group in groups:
        key = name_key(group.name)
        if key not in classes and (group.shots or group.by_name):
            by_name = not group.shots
            classes[key] = ClassRow(next(ids), clean_name(group.name), session, by_name=by_name)
            # A survey's first species is no good part, though it is the only class.
            if 2 * sum(it.sighted for it in group.shots) > len(group.shots) and not means_good(
                group.name
            ):
                classes[key] = classes[key]._replace(verdict=FAIL)
        if (row := classes.get(key)) is None:
            continue
        if description := one_line(group.description, "description", LONGEST_DESCRIPTION):
            classes[key] = row._replace(description=description)
        if code := one_line(group.code, "code", LONGEST_CODE):
            classes[key] = classes[key]._replace(code=code)
        if correcting:
            corrected |= dict.fromkeys((shot.digest for shot in group.shots), row.id)
        add(row, group.shots, Role.SHOT)
        add(row, group.tests, Role.HELD_OUT)

    # One picture may hold marks of several classes, so a correction leaves those be.
    kept = [row for row in state.images if row.digest not in digests]
    replaced = {digest for _, digest in given}
    kept += [images[key] for key in given]
    kept += [
        row
        for row in images.values()
        if row.digest not in replaced
        and (
            corrected.get(row.digest, row.class_id) == row.class_id
            or (row.boxes and images[corrected[row.digest], row.digest].boxes)
        )
    ]
    state = replace(
        state, classes=tuple(classes.values()), images=tuple(sorted(kept)), next_id=next(ids)
    )
    return every_class_stocked(_without_taught_tests(state))


def _without_renamed(
    rows: Sequence[ImageRow], groups: Sequence[Group], state: State
) -> Iterator[ImageRow]:
    """A box that is given again under another name leaves its old class."""
    given = defaultdict[bytes, list[tuple[ClassRow | None, Box]]](list)
    for group in groups if rows else ():
        home = state.by_key.get(name_key(group.name))
        for shot in group.shots:
            given[shot.digest] += [(home, box) for box in shot.boxes]
    for row in rows:
        others = [box for home, box in given[row.digest] if not home or home.id != row.class_id]
        if not (row.boxes and others):
            yield row
            continue
        stays = ious(np.array(row.boxes), np.array(others)).max(axis=1) < SAME_BOX
        if stays.any():
            yield row._replace(boxes=tuple(compress(row.boxes, stays)))


def one_line(text: str, field: str, longest: int) -> str:
    if len(line := tidy(text)) > longest:
        raise HandfulError(f"A class's {field} can have {longest} characters at most. Shorten it.")
    return line


def marked(state: State, example: int, boxes: Iterable[Box]) -> State:
    if not any(image.id == example for image in state.images):
        raise HandfulError("That example is no longer in the project. Choose again.")
    marks = tuple(dict.fromkeys(map(checked, boxes)))
    rows = (row._replace(boxes=marks) if row.id == example else row for row in state.images)
    return replace(state, images=tuple(rows))


def _without_taught_tests(state: State) -> State:
    taught = state.learned_digests
    if not (spoiled := {row.id for row in state.having(Role.HELD_OUT) if row.digest in taught}):
        return state
    return replace(state, images=tuple(row for row in state.images if row.id not in spoiled))


def every_class_stocked(state: State) -> State:
    if bare := state.without_examples():
        raise HandfulError(
            f"That would leave '{bare[0].name}' with no example to learn from. "
            "Keep at least one, or delete the class."
        )
    return state


def without_images(state: State, ids: set[int]) -> State:
    kept = tuple(image for image in state.images if image.id not in ids)
    if len(kept) + len(ids) != len(state.images):
        raise HandfulError("Some of those examples are no longer in the project. Choose again.")
    return every_class_stocked(replace(state, images=kept))
