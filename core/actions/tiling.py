"""An inspection sees large pictures in tiles. Its first good part says how many."""

from collections.abc import Mapping
from dataclasses import replace

from handful.core.actions import moving
from handful.core.actions.contents import Contents
from handful.core.backbones.close.spec import CloseSpec, tiles_for
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.results import Lesson
from handful.core.images.decoding import decode
from handful.core.images.sources import Source
from handful.core.jobs import Job

UNREDUCED = 100_000  # pixels along a side


def tiled(
    store: Contents, spec: BackboneSpec, job: Job, held: Mapping[bytes, Source]
) -> BackboneSpec:
    """Tiles need every good part's original. `held` has those that are in no file."""
    if not isinstance(spec, CloseSpec) or store.lacks_pictures():
        return spec
    if not (good := [row for row in store.state.learned if row.class_id in store.state.passing]):
        return replace(spec, tiles=(1, 1))
    if first := moving.originals_of(good[:1], job, held).get(good[0].digest):
        (width, height), frame = decode(first.read(), UNREDUCED).size, spec.frame
        tiles = tiles_for(width * (frame.right - frame.left), height * (frame.bottom - frame.top))
        wanted = replace(spec, tiles=tiles)
        if wanted == store.spec or not wanted.tiled:
            return wanted
        if moving.originals_of(good, job, held).keys() == {row.digest for row in good}:
            return wanted
    return spec if spec == store.spec else replace(spec, tiles=(1, 1))


def retile(store: Contents, job: Job, held: Mapping[bytes, Source]) -> None:
    """After an edit that may have begun an inspection, or ended one."""
    if (spec := tiled(store, store.spec, job, held)) != store.spec:
        move = moving.plan(store, spec, None, job, held)
        job.step("Saving")
        store.save(move.change, move.outcome)


def held_by(lesson: Lesson) -> dict[bytes, Source]:
    shots = (shot for group in lesson.groups for shot in group.shots)
    return {shot.digest: Source(shot.source, shot.original) for shot in shots if shot.original}
