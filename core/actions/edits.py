"""Changes to a project's rows, as pure functions from one state to the next."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from handful.core.common.names import clean_name, name_key
from handful.core.common.results import Group, Shot
from handful.core.errors import HandfulError
from handful.core.storage.state import ClassRow, ImageRow, Role, State

LARGE_CLASS = 15  # from this many images, a class can spare some for scoring
MOST_SET_ASIDE = 25


def with_groups(state: State, groups: Sequence[Group], session: int, *, correcting: bool) -> State:
    """Add each group to the class of its name, making the class if need be.

    A correction learns from every image, and takes it away from any other class.
    """
    ids = count(state.next_id)
    classes = dict(state.by_key)
    images = {(image.class_id, image.digest): image for image in state.images}
    scored = {image.class_id for image in state.having(Role.HELD_OUT)}
    corrected: dict[bytes, int] = {}

    def add(row: ClassRow, shots: Iterable[Shot], role: Role) -> None:
        for shot in shots:
            present = images.get((row.id, shot.digest))
            if present is None or (correcting and present.role == Role.HELD_OUT != role):
                images[row.id, shot.digest] = ImageRow(
                    next(ids), row.id, session, role, shot.source, shot.digest
                )

    for group in groups:
        key = name_key(name := clean_name(group.name))
        if key not in classes and group.shots:
            classes[key] = ClassRow(next(ids), name, session)
        if (row := classes.get(key)) is None:
            continue
        if correcting:
            corrected |= dict.fromkeys((shot.digest for shot in group.shots), row.id)
        elif not group.tests and row.id not in scored:
            add(row, _share_to_set_aside(group.shots), Role.HELD_OUT)
        add(row, group.shots, Role.SHOT)
        add(row, group.tests, Role.HELD_OUT)

    kept = [
        row for row in images.values() if corrected.get(row.digest, row.class_id) == row.class_id
    ]
    state = replace(
        state, classes=tuple(classes.values()), images=tuple(sorted(kept)), next_id=next(ids)
    )
    return _every_class_stocked(_without_taught_tests(state))


def _share_to_set_aside(shots: Sequence[Shot]) -> list[Shot]:
    """A fifth of a large class. Digests put them in an order that owes nothing to their names."""
    distinct = {shot.digest: shot for shot in shots}
    share = min(len(distinct) // 5, MOST_SET_ASIDE) if len(distinct) >= LARGE_CLASS else 0
    return [distinct[digest] for digest in sorted(distinct)[:share]]


def _without_taught_tests(state: State) -> State:
    taught = state.learned_digests
    honest = (row for row in state.images if row.role != Role.HELD_OUT or row.digest not in taught)
    return replace(state, images=tuple(honest))


def _every_class_stocked(state: State) -> State:
    if bare := state.without_examples():
        raise HandfulError(
            f"That would leave '{bare[0].name}' with no example to learn from. "
            "Keep at least one, or delete the class."
        )
    return state


def renamed(state: State, name: str, new_name: str) -> State:
    row, new_name = state.named(name), clean_name(new_name)
    if (holder := state.by_key.get(name_key(new_name), row)) is not row:
        raise HandfulError(f"There is a class called '{holder.name}' already. Choose another name.")
    classes = (one._replace(name=new_name) if one is row else one for one in state.classes)
    return replace(state, classes=tuple(classes))


def without_images(state: State, ids: set[int]) -> State:
    kept = tuple(image for image in state.images if image.id not in ids)
    if len(kept) + len(ids) != len(state.images):
        raise HandfulError("Some of those examples are no longer in the project. Choose again.")
    return _every_class_stocked(replace(state, images=kept))
