"""Making project files, copies of them, and base models."""

import dataclasses
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from handful.core.actions.committing import finish_migration
from handful.core.actions.contents import Contents
from handful.core.actions.embeddings import picture_keys, words_key
from handful.core.actions.looks import as_settings
from handful.core.actions.networks import Networks
from handful.core.actions.objects.features import keys_of
from handful.core.actions.objects.taught import taught_pictures
from handful.core.actions.recent_heads import Outcome
from handful.core.actions.refitting import CARRIED, Fitter
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.files import written_whole
from handful.core.common.paths import reachable, refuse_device
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.learning.familiarity import DEFAULT_STRICTNESS
from handful.core.learning.method import METHODS, Method
from handful.core.storage.bases import SUFFIX, is_base_model
from handful.core.storage.database import plain_failures
from handful.core.storage.state import ClassRow, ImageRow, State
from handful.core.storage.store import Change, create_file


def opened(path: Path, networks: Networks) -> Contents:
    store = Contents(reachable(path), networks)
    try:
        store.latest(finish_migration)
    except BaseException:
        store.close()
        raise
    return store


def refuse_existing(path: Path) -> None:
    refuse_device(path)
    if os.path.lexists(reachable(path)):
        raise HandfulError(f"{path} exists already, and is left as it is. Choose another name.")


def export_target(path: str | os.PathLike[str], suffix: str) -> Path:
    """An export may replace an earlier export, but never a project or a picture."""
    path = Path(path).expanduser()
    refuse_device(path)
    if path.suffix.lower() != suffix or (suffix == SUFFIX and not is_base_model(path)):
        refuse_existing(path)
    return path


@contextmanager
def new_file(
    path: Path,
    networks: Networks,
    spec: BackboneSpec,
    method: Method,
    credit: str,
    *,
    is_base_model: bool,
) -> Iterator[Contents]:
    """A store to fill. It appears at `path` whole, or not at all."""
    settings = {
        **as_settings(spec),
        "method": dataclasses.asdict(method),
        "credit": credit,
        "base_model": is_base_model,
        "strictness": DEFAULT_STRICTNESS,
    }
    with written_whole(path) as scratch, plain_failures(path):
        scratch.touch()  # so that a missing or closed folder is reported under the user's path
        create_file(scratch, settings)
        with closing(Contents(scratch, networks, path)) as store:
            yield store
        if not is_base_model:
            refuse_existing(path)


def save_copy(store: Contents, path: Path) -> None:
    refuse_existing(path)
    with written_whole(path) as scratch:
        scratch.touch()
        store.copy_to(scratch, path)
        refuse_existing(path)


def copy_as_base(
    source: Contents,
    path: Path,
    method: Method | None,
    job: Job,
    *,
    is_base_model: bool,
    covers: bool,
) -> None:
    """Put all that `source` knows into session 0 of a new file, without pictures or paths.

    With `covers` each class takes one thumbnail along.
    """
    if not source.state.classes:
        raise HandfulError(f"{source.path.name} has no classes to make a base of. Teach it first.")
    method = method or source.method
    if method.name == source.method.name:  # the settings that its head was fitted with
        method = source.method if method == METHODS.get(method.name) else method
    if method not in (source.method, METHODS["cosine"]):
        raise HandfulError(
            f"That base model uses the method '{source.method.name}', and has no pictures "
            f"to learn '{method.name}' from. Build the base from its folder of images."
        )
    fitter, spec = Fitter.of(source), source.spec
    state = _as_base(fitter, covers)
    keys = [key for image in state.images for key in picture_keys(spec, image.digest)]
    keys += filter(None, (words_key(spec, row) for row in state.classes))
    keys += keys_of(spec, state) if isinstance(spec, ObjectsSpec) else []
    change = Change(
        state=state,
        settings={"strictness": source.strictness, "older_bases": _older_bases(source, state)},
        arrays={name: source.array(name) for name in ("weights", "background")},
        embeddings=source.vectors(keys),
    )
    if method == source.method:
        change.arrays["foundation"] = source.array("foundation")
        fit = source.fit()
        assert fit
        recall, ids = fit.head.recall, [image.id for image in state.images]
        recall = recall.relabelled(np.where(np.isin(recall.ids, ids), recall.labels, -1))
        outcome = Outcome(replace(fit, head=replace(fit.head, recall=recall)), source.scorecard)
    else:
        outcome = replace(fitter, method=method, base=()).refit(state, job)
    with new_file(
        path, source.networks, spec, method, source.credit, is_base_model=is_base_model
    ) as target:
        target.save(change, outcome)


def _older_bases(source: Contents, state: State) -> list[list[int]]:
    """By their new ids, the classes of its own base, and of that one's: each stays a family."""
    pairs = list(zip(source.state.classes, state.classes, strict=True))
    bases = [*source.settings.get("older_bases", ()), source.state.places]
    older = (
        [new.id for old, new in pairs if old.id in ids and not old.session]
        for ids in map(set, bases)
    )
    return [ids for ids in older if 0 < len(ids) < len(pairs)]


def _as_base(fitter: Fitter, covers: bool) -> State:
    """Founders travel only as each class's mean, and their digests."""
    old = fitter.store.state
    learned: dict[int, list[ImageRow]] = defaultdict(list)
    for image in old.learned:
        learned[image.class_id].append(image)

    def cover(row: ClassRow) -> bytes:
        pictured = next((image for image in learned[row.id] if image.source), None)
        return fitter.store.thumbnail(pictured.digest) if pictured else row.cover

    # Within one session classes are in order of id, and the head's order must stay.
    ids = dict(zip(old.places, sorted(old.places), strict=True))
    founders, classes = set(fitter.founders(old)), []
    for row, mean in zip(old.classes, fitter.support(old).base_means, strict=True):
        own = (image.digest for image in learned[row.id] if image in founders)
        digests = row.carried_digests + b"".join(own)
        classes.append(
            row._replace(
                id=ids[row.id],
                session=0,
                carried_mean=mean.astype(CARRIED).tobytes() if digests else b"",
                carried_digests=digests,
                cover=cover(row) if covers else b"",
            )
        )
    # Without the founders' rows, nothing would show that an image of their scene is no test.
    founded = {image.scene for image in founders}
    # In one session, a picture would pass for complete in classes that came after it.
    pictures = taught_pictures(old) if fitter.finds_objects else {}
    lacking = {
        digest for digest, one in pictures.items() if len(one.boxes) and not one.complete.all()
    }
    images = (
        row._replace(
            complete=row.complete and not (row.boxes and row.digest in lacking),
            class_id=ids[row.class_id],
            session=0,
            source="",
            picked=row.picked or row.scene in founded,
        )
        for row in old.images
        if row not in founders
    )
    return State(tuple(classes), tuple(images), (), old.next_id)
