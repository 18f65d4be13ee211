"""Saving each edit of classes and examples as one step of undo, and returning what it cost."""

from collections.abc import Collection, Mapping, Sequence

from handful.core.actions import edits, reorganising
from handful.core.actions.committing import revise
from handful.core.actions.contents import Contents
from handful.core.actions.looks import look_of
from handful.core.common.results import Loss
from handful.core.errors import HandfulError
from handful.core.jobs import Job

Losses = tuple[Loss, ...]


def edit_class(
    store: Contents,
    name: str,
    new_name: str | None,
    description: str | None,
    code: str | None,
    verdict: str | None,
    job: Job,
) -> Losses:
    row = store.state.named(name)
    state = reorganising.edited(store.state, name, new_name, description, code, verdict)
    if verdict and look_of(store.spec) != "close":
        raise HandfulError("Only a close look gives verdicts. Set the project's look to close.")
    verb = "Edit" if state.classes[state.places[row.id]].name == row.name else "Rename"
    return revise(store, f"{verb} {row.name}", state, job)


def delete(store: Contents, names: Sequence[str], job: Job) -> Losses:
    rows = {store.state.named(name) for name in names}
    what = min(rows).name if len(rows) == 1 else f"{len(rows):,} classes"
    return revise(store, f"Delete {what}", store.state.without_classes({r.id for r in rows}), job)


def merge(store: Contents, names: Sequence[str], into: str, job: Job) -> Losses:
    state = reorganising.merged(store.state, names, into)
    return revise(store, f"Merge into {state.named(into).name}", state, job)


def split(store: Contents, name: str, groups: Mapping[str, Collection[int]], job: Job) -> Losses:
    state = reorganising.split(store.state, name, groups)
    return revise(store, f"Split {store.state.named(name).name}", state, job)


def move_examples(store: Contents, groups: Mapping[str, Collection[int]], job: Job) -> Losses:
    count = len({number for ids in groups.values() for number in ids})
    label = "Move an example" if count == 1 else f"Move {count:,} examples"
    return revise(store, label, reorganising.moved(store.state, groups), job)


def remove_examples(store: Contents, ids: set[int], job: Job) -> Losses:
    label = "Remove an example" if len(ids) == 1 else f"Remove {len(ids):,} examples"
    return revise(store, label, edits.without_images(store.state, ids), job)
