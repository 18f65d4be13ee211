"""Looking for trouble among the examples: wrong labels, and classes that are really several."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from handful.core.actions.answering import taught_head
from handful.core.actions.contents import Contents
from handful.core.actions.losses import described
from handful.core.actions.refitting import Fitter
from handful.core.common.arrays import TINY, Floats, Ints, blocks, unit
from handful.core.common.examples import Suspect
from handful.core.common.processor import quiet_blas
from handful.core.common.snapshots import ExampleInfo
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.learning.close.head import CloseHead
from handful.core.storage.state import ImageRow, Role, State

ODDS = 8  # how many times likelier than its own another class must be
MOST_GROUPS = 5
MOST_LINKED = 1500  # linking takes the square of this in time and memory


@quiet_blas
def suspects(store: Contents, job: Job) -> tuple[Suspect, ...]:
    """The likeliest first. Each is judged with its scene left out, where its class can spare it."""
    state, fitter = store.state, Fitter.of(store)
    images = [image for image in state.images if image.source]
    if len(state.classes) < 2 or not images:
        return ()
    # A correction is no fair test of accuracy, but it can be a slip like any other label.
    state = replace(state, images=tuple(image._replace(picked=False) for image in state.images))
    labels = np.array([state.places[image.class_id] for image in images])
    # A name alone is weak evidence against a label: "apple" fits every kind of apple.
    pictured = {image.class_id for image in state.learned}
    seen = np.array([row.carried > 0 or row.id in pictured for row in state.classes])
    best, (greatest, own) = np.zeros_like(labels), np.zeros((2, len(images)), np.float32)
    for rows, classes, chances in _chances(fitter, state, images, job):
        each, chances = np.arange(len(rows)), chances * seen[classes]
        best[rows], greatest[rows] = classes[each, chances.argmax(axis=1)], chances.max(axis=1)
        own[rows] = (chances * (classes == labels[rows, None])).sum(axis=1)
    holdings = {(image.class_id, image.digest) for image in images if image.boxes}
    return tuple(
        Suspect(
            described(store, images[row]),
            state.classes[labels[row]].name,
            state.classes[best[row]].name,
            float(greatest[row]),
        )
        for row in np.argsort(own - greatest, kind="stable")
        if greatest[row] > ODDS * own[row]
        and seen[labels[row]]
        # A picture that is marked for both classes shows both.
        and (state.classes[best[row]].id, images[row].digest) not in holdings
    )


def _chances(
    fitter: Fitter, state: State, images: list[ImageRow], job: Job
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """For some rows of `images` at a time, classes [N, R] and the chance of each."""
    refit, every = fitter.refit(state, job), np.arange(len(state.classes))
    assert refit.head is not None
    rows, shots = {image.id: row for row, image in enumerate(images)}, fitter.shots(state)
    hearing = refit.hearing(every >= 0)
    tried = np.array([rows.get(shots[shot].id, -1) for shot in hearing.rows], np.int64)
    yield tried[tried >= 0], hearing.classes[tried >= 0], hearing.chances[tried >= 0]
    untried = np.setdiff1d(np.arange(len(images)), tried)
    for some in map(untried.__getitem__, blocks(len(untried), len(every))):
        embeddings = fitter.as_seen_by(refit.head, [images[row] for row in some.tolist()])
        chances = refit.head.judge(embeddings).probabilities
        yield some, np.broadcast_to(every, chances.shape), chances


@quiet_blas
def proposed_groups(
    store: Contents, name: str, count: int | None
) -> tuple[tuple[ExampleInfo, ...], ...]:
    """The largest first, each from its most typical picture. Each has one to learn from."""
    row = store.state.named(name)
    images = [image for image in store.state.images if image.class_id == row.id and image.source]
    learned = np.flatnonzero([image.role != Role.HELD_OUT for image in images])
    if count is not None and count < 2:
        raise HandfulError("A class is split into two groups or more.")
    if len(learned) < (count or 2):
        raise HandfulError(f"'{row.name}' has too few pictures to make {count or 2} groups of.")
    head = taught_head(store)
    embeddings = Fitter.of(store).as_seen_by(head, images)
    parts = head.pools.parts(embeddings) if isinstance(head, CloseHead) else embeddings
    vectors = _differences(parts, head.chain.widths)
    linked = learned[:: -(-len(learned) // MOST_LINKED)]
    labels = cluster(vectors[linked], count)
    centres = unit(np.stack([vectors[linked[labels == at]].mean(0) for at in np.unique(labels)]))
    cosines = vectors @ centres.T
    homes = cosines.argmax(axis=1)
    homes[linked] = labels
    ranked = np.argsort(-cosines[np.arange(len(homes)), homes], kind="stable")
    groups = sorted((ranked[homes[ranked] == at] for at in range(len(centres))), key=len)[::-1]
    return tuple(tuple(described(store, images[at]) for at in group) for group in groups)


def cluster(vectors: Floats, count: int | None) -> Ints:
    """Ward's clusters, numbered from 0: `count` of them, or as many as stand apart the best."""
    from scipy.cluster.hierarchy import cut_tree, linkage

    counts = [count] if count else list(range(2, max(2, min(MOST_GROUPS, len(vectors) // 3)) + 1))
    if counts == [len(vectors)]:
        return np.arange(len(vectors))
    cuts = cut_tree(linkage(vectors, "ward"), counts).T
    distances = np.sqrt(np.maximum(2 - 2 * vectors @ vectors.T, 0))
    np.fill_diagonal(distances, 0)
    return cuts[0] if len(cuts) == 1 else max(cuts, key=lambda cut: silhouette(distances, cut))


def silhouette(distances: Floats, labels: Ints) -> float:
    """The mean silhouette coefficient. Importing scikit-learn's takes longer than the split."""
    members = labels[:, None] == np.arange(labels.max() + 1)
    sizes, sums = members.sum(axis=0), distances @ members.astype(np.float32)
    own = sums[members] / np.maximum(sizes[labels] - 1, 1)
    other = np.where(members, np.inf, sums / sizes).min(axis=1)
    return float(np.mean((sizes[labels] > 1) * (other - own) / (np.maximum(own, other) + TINY)))


def _differences(embeddings: Floats, widths: tuple[int, ...]) -> Floats:
    """Directions from the class's own middle, with an equal say for each network.

    The head's features would not do: it has learned to ignore how a class's examples differ.
    """
    parts = np.split(embeddings - embeddings.mean(axis=0), np.cumsum(widths)[:-1], axis=1)
    return unit(np.hstack([part / (np.linalg.norm(part) + TINY) for part in parts]))
