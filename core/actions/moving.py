"""Moving a project to another backbone, by embedding its stored pictures again."""

from dataclasses import dataclass
from typing import NoReturn

from handful.core.actions.contents import Contents
from handful.core.actions.embeddings import keyed, networks_of
from handful.core.actions.founding import fit_afresh, fresh_fitter
from handful.core.actions.lessons import read_lesson
from handful.core.actions.naming import read_names
from handful.core.actions.refitting import Refit
from handful.core.backbones.spec import BackboneSpec
from handful.core.errors import HandfulError
from handful.core.images.finding import ClassFolder
from handful.core.images.sources import Source
from handful.core.jobs import Job
from handful.core.storage.store import Change


@dataclass(frozen=True)
class Move:
    """A change of backbone that is worked out, but not saved."""

    spec: BackboneSpec
    change: Change
    refit: Refit
    stamp: int  # of the project that it was worked out for


def refuse_other_backbone(spec: BackboneSpec) -> NoReturn:
    raise HandfulError(
        f"The base model was built on {spec.title}, and has no pictures for another backbone to "
        "look at. Make a new project with that backbone, empty or from a folder of images."
    )


def plan(store: Contents, spec: BackboneSpec, earlier: Move | None, job: Job) -> Move:
    """An `earlier` plan for the same move, and the same project, is as good."""
    if earlier is not None and (earlier.spec, earlier.stamp) == (spec, store.stamp):
        return earlier
    if store.lacks_pictures():
        refuse_other_backbone(store.spec)
    backbone = store.networks.backbone(spec, None, job)
    change = Change(
        settings={"backbone": spec.to_record()},
        arrays={"weights": None},
        networks=networks_of(spec),
    )
    fitter = fresh_fitter(store, change, backbone, None, job)
    read_names(fitter, store.every_class(), job)

    sources = tuple(Source(digest.hex(), store.picture(digest)) for digest in store.pictured())
    lesson = read_lesson(backbone, [ClassFolder("", sources)], job, pictures=False)
    if lesson.skipped:
        raise HandfulError(f"A stored picture could not be read. {lesson.skipped[0].reason}")
    for shot in lesson.groups[0].shots:
        embeddings = keyed(spec, bytes.fromhex(shot.source), shot.embedding)
        # What a network that stays made of the original is better than what it makes of a copy.
        stored = store.vectors(embeddings)
        change.embeddings |= {key: one for key, one in embeddings.items() if key not in stored}
    return Move(spec, change, fit_afresh(fitter, store.state, None, job), store.stamp)
