"""Reading classes' names into the space of the pictures, and finding names for pictures."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.actions.embeddings import words_key
from handful.core.actions.networks import Networks
from handful.core.actions.refitting import Fitter
from handful.core.backbones.spec import BackboneSpec, WordsSpec
from handful.core.backbones.words import Words
from handful.core.common.arrays import Floats, pack_vectors, unit
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.learning.prompts import name_vector
from handful.core.storage.bases import bundled_bases
from handful.core.storage.state import ClassRow

VOCABULARY = "everyday"  # the bundled base whose classes are names of everyday things


def read_names(fitter: Fitter, classes: Sequence[ClassRow], job: Job, *, fetch: bool) -> None:
    """Add to the fitter's unsaved change the words of those `classes` that lack them.

    A class made from its name must have them. Others go without, until they can be had: only with
    `fetch` is a download started for their sake.
    """
    spec, store = fitter.spec, fitter.store
    if spec.words is None:
        if named := next((row for row in classes if row.by_name), None):
            raise HandfulError(
                f"'{named.name}' is to be known by its name, but {spec.title} knows pictures "
                "only. Names need the backbone default or accurate."
            )
        return
    rows = {key: row for row in classes if (key := words_key(spec, row))}
    have = fitter.vectors(rows)
    if not (lacking := {key: row for key, row in rows.items() if key not in have}):
        return
    words: Words | None
    if any(row.by_name for row in lacking.values()):
        words = store.networks.words(spec, job)
    elif (words := store.networks.words_if_possible(spec, job, fetch=fetch)) is None:
        return
    embed = partial(words.embed, job=replace(job, on_progress=None))
    for done, (key, row) in enumerate(lacking.items()):
        job.step("Reading names", done, len(lacking))
        vector = name_vector(embed, row.name, row.description)
        fitter.unsaved.embeddings[key] = pack_vectors(vector)


def proposed_names(spec: BackboneSpec, embeddings: Floats) -> tuple[str | None, ...]:
    """For each embedding the everyday thing that it is most like, if the backbone knows words."""
    base = next((one.path for one in bundled_bases() if one.name == VOCABULARY), None)
    if spec.words is None or spec.worded is None or base is None:
        return (None,) * len(embeddings)
    words, names, vectors = _vocabulary(base)
    if words is None or words.fingerprint != spec.words.fingerprint:
        return (None,) * len(embeddings)
    part = np.split(embeddings, np.cumsum(spec.widths)[:-1], axis=1)[spec.worded]
    best = (unit(part) @ vectors.T).argmax(axis=1).tolist()
    return tuple(names[at] if one.any() else None for at, one in zip(best, part, strict=True))


@cache
def _vocabulary(base: Path) -> tuple[WordsSpec | None, list[str], Floats]:
    """The base carries its names' embeddings, so this needs no download."""
    with closing(Contents(base, Networks(may_download=False))) as store:
        names = [row.name for row in store.state.classes]
        return store.spec.words, names, Fitter.of(store).names(store.state)
