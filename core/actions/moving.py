"""Moving a project to another backbone or look, by embedding its pictures again."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import NoReturn

from handful.core.actions.contents import Contents
from handful.core.actions.embeddings import keyed, networks_of
from handful.core.actions.founding import fit_afresh, fresh_fitter
from handful.core.actions.lessons import read_lesson
from handful.core.actions.looks import as_settings, look_of, through
from handful.core.actions.naming import read_names
from handful.core.actions.rebasing import rebased
from handful.core.actions.recent_heads import Outcome
from handful.core.backbones.spec import BackboneSpec
from handful.core.errors import HandfulError
from handful.core.images.decoding import COPY_SIDE, decode
from handful.core.images.finding import ClassFolder
from handful.core.images.sources import Source, source_at
from handful.core.images.sources import digest as digest_of
from handful.core.jobs import Job
from handful.core.storage.state import ImageRow, State
from handful.core.storage.store import Change, Picture

NONE_HELD: Mapping[bytes, Source] = MappingProxyType({})  # by digest, originals in memory


@dataclass(frozen=True)
class Move:
    """A change of backbone that is worked out, but not saved."""

    spec: BackboneSpec
    change: Change
    outcome: Outcome
    stamp: int  # of the project that it was worked out for


def refuse_other_backbone(spec: BackboneSpec) -> NoReturn:
    raise HandfulError(
        f"The base model was built on {spec.title} with the look '{look_of(spec)}', and has no "
        "pictures for another backbone or look. Make a new project for that, empty or from a "
        "folder of images."
    )


def plan(
    store: Contents,
    spec: BackboneSpec,
    earlier: Move | None,
    job: Job,
    held: Mapping[bytes, Source] = NONE_HELD,
) -> Move:
    """An `earlier` plan for the same move, and the same project, is as good."""
    if earlier is not None and (earlier.spec, earlier.stamp) == (spec, store.stamp):
        return earlier
    if look_of(store.spec) == "objects" != look_of(spec) and store.state.images:
        raise HandfulError(
            "This project's pictures hold several objects each, so they can't be given one class. "
            "Make a new project for that."
        )
    change = Change(
        settings=as_settings(spec),
        arrays={"weights": None},
        networks=networks_of(spec),
    )
    base = None
    if store.lacks_pictures() and (base := rebased(store, spec, change)) is None:
        refuse_other_backbone(store.spec)
    state = change.recast.applied(store.state) if change.recast else store.state
    if spec.words is None:
        state = _by_pictures_alone(store, state, spec)
    backbone = through(store.networks.backbone(spec, None, job))
    fitter = fresh_fitter(store, change, backbone, None, job)
    fitter = replace(fitter, base=base or fitter.base)
    if spec.words is not None:
        read_names(fitter, store.every_class(), job, fetch=True)

    detailed = not fitter.has_base_layers
    originals = originals_of(store.state.images, job, held) if detailed else {}
    digests = store.pictured()
    sources = tuple(originals.get(one) or Source(one.hex(), store.picture(one)) for one in digests)
    lesson = read_lesson(backbone, [ClassFolder("", sources)], job, pictures=detailed)
    if lesson.skipped:
        raise HandfulError(f"A stored picture could not be read. {lesson.skipped[0].reason}")
    taken, small = store.capture_times(), []
    for digest, shot in zip(digests, lesson.groups[0].shots, strict=True):
        if digest in originals:
            larger = Picture(store.thumbnail(digest), shot.picture, taken.get(digest))
            change.pictures[digest] = larger
        elif fitter.close and _is_small_copy(shot.picture):
            small.append(digest.hex())
        embeddings = keyed(spec, digest, shot)
        # What a network that stays made of the original is better than what it makes of a copy.
        stored = store.vectors(embeddings)
        change.embeddings |= {key: one for key, one in embeddings.items() if key not in stored}
    change.settings["small_copies"] = small
    return Move(spec, change, fit_afresh(fitter, state, None, job), store.stamp)


def _by_pictures_alone(store: Contents, state: State, spec: BackboneSpec) -> State:
    """For a backbone without words. No revision may hold a class that has only its name."""
    if not (named := [row for row in store.every_class() if row.by_name]):
        return state
    state = replace(state, classes=tuple(row._replace(by_name=False) for row in state.classes))
    if bare := state.without_examples():
        remedy = f"'{bare[0].name}' has only its name. Give it pictures, or delete it."
    elif store.undo_label or store.redo_label:
        remedy = (
            f"undo could bring back '{named[0].name}' as a name alone. Clear the history first."
        )
    else:
        return state
    raise HandfulError(f"{spec.title} knows pictures only, and {remedy}")


def originals_of(
    images: Sequence[ImageRow], job: Job, held: Mapping[bytes, Source]
) -> dict[bytes, Source]:
    """The examples' own files, where they are as they were: a close look wants their detail."""
    found = {}
    for done, image in enumerate(images):
        job.step("Looking for the originals", done, len(images))
        with suppress(HandfulError):
            source = held.get(image.digest) or source_at(image.source)
            if digest_of(source.read()) == image.digest:
                found[image.digest] = source
    return found


def _is_small_copy(picture: bytes) -> bool:
    """A copy of any other size was kept for a close look, or is as large as its original."""
    return min(decode(picture, COPY_SIDE + 1).size) == COPY_SIDE
