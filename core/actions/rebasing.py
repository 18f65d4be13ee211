"""Swapping the bundled base model under a project for its build on another backbone.

A base has no pictures to embed again, but its two builds learned from the same files.
"""

from collections import defaultdict
from contextlib import closing

from handful.core.actions.contents import Contents
from handful.core.actions.embeddings import picture_keys, words_key
from handful.core.actions.networks import Networks
from handful.core.actions.reorganising import carried_by
from handful.core.backbones.spec import BackboneSpec
from handful.core.learning.base_layers import Base
from handful.core.storage.bases import BundledBase, bundled_bases
from handful.core.storage.history import Recast
from handful.core.storage.state import ClassRow, Role
from handful.core.storage.store import Change


def other_build(store: Contents, backbone: str) -> BundledBase | None:
    """The bundled base on `backbone` that seems to be the project's own. Quick to find."""
    if any(image.role != Role.HELD_OUT for image in store.images_without_pictures()):
        return None
    alike = (one for one in bundled_bases() if one.credit == store.credit)
    return next((one for one in alike if one.backbone == backbone), None)


def rebased(store: Contents, spec: BackboneSpec, change: Change) -> Base | None:
    """Put the other build's classes and tests into `change`. None if it lacks some class."""
    if (listed := other_build(store, spec.name)) is None:
        return None
    with closing(Contents(listed.path, Networks(may_download=False))) as base:
        if base.spec.fingerprint != spec.fingerprint or base.method.name != store.method.name:
            return None
        homes = {digest: row for row in base.state.classes for digest in row.founders}
        rows = [row for row in store.every_class() if row.carried]
        # A merged class has several.
        twins = {
            row: list(dict.fromkeys(filter(None, map(homes.get, row.founders)))) for row in rows
        }
        if not all(twins.values()):
            return None
        tests = _tests(store, base, {row.id: found for row, found in reversed(twins.items())})
        keys = [
            key for digest in filter(None, tests.values()) for key in picture_keys(spec, digest)
        ]
        keys += filter(None, (words_key(spec, row) for row in base.state.classes))
        change.embeddings |= base.vectors(keys)
        classes = {row.carried_digests: carried_by(found) for row, found in twins.items()}
        change.recast = Recast(classes, tests)
        return base.base()


def _tests(
    store: Contents, base: Contents, twins: dict[int, list[ClassRow]]
) -> dict[bytes, bytes | None]:
    """For each test image of the old build, one of the new build's, while they last."""
    taught, spare = set(store.pictured()), defaultdict(list)
    for image in base.state.having(Role.HELD_OUT):
        if image.digest not in taught:
            spare[image.class_id].append(image.digest)
    tests: dict[bytes, bytes | None] = {}
    for image in store.images_without_pictures():
        if image.digest not in tests:
            left = (spare[row.id] for row in twins.get(image.class_id, []) if spare[row.id])
            tests[image.digest] = next((some.pop() for some in left), None)
    return tests
