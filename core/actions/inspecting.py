"""Looking for trouble among the examples: wrong labels, and classes that are really several."""

from dataclasses import replace

import numpy as np

from handful.core.actions.answering import taught_head
from handful.core.actions.contents import Contents
from handful.core.actions.losses import described
from handful.core.actions.refitting import Fitter
from handful.core.common.arrays import TINY, Floats, Ints, rows_of, unit
from handful.core.common.examples import Suspect
from handful.core.common.processor import quiet_blas
from handful.core.common.snapshots import ExampleInfo
from handful.core.errors import HandfulError
from handful.core.jobs import Job
from handful.core.learning.out_of_fold import OutOfFold, of_tests
from handful.core.storage.state import Role

ODDS = 8  # how many times likelier than its own another class must be
MOST_GROUPS = 5
MOST_LINKED = 1500  # linking takes the square of this in time and memory


@quiet_blas
def suspects(store: Contents, job: Job) -> tuple[Suspect, ...]:
    """The likeliest first. Each is judged with its scene left out, where its class can spare it."""
    state, fitter = store.state, Fitter.of(store)
    images = [image for image in state.images if image.source]
    if len(state.classes) < 2 or not images or fitter.finds_objects:
        return ()
    # A correction is no fair test of accuracy, but it can be a slip like any other label.
    state = replace(state, images=tuple(image._replace(picked=False) for image in state.images))
    labels = np.array([state.places[image.class_id] for image in images])
    # A name alone is weak evidence against a label: "apple" fits every kind of apple.
    pictured = {image.class_id for image in state.learned}
    seen = np.array([row.carried > 0 or row.id in pictured for row in state.classes])
    fit, ids = fitter.refit(state, job).fit, np.array([image.id for image in images])
    assert fit is not None
    rest = ~np.isin(ids, fit.answers.ids)
    others = of_tests(fit.head, ids[rest], labels[rest], fitter.by_id(images, fit.head))
    answers = OutOfFold.joined([fit.answers, *others])
    answers = answers.only(rows_of(answers.ids, ids))
    best, greatest, own = answers.rival, answers.rival_chance * seen[answers.rival], answers.chance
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
    parts = head.close.pooled(embeddings) if head.close else embeddings
    vectors = _differences(parts, head.widths)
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
