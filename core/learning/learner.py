"""The product's learning, driven with bare embeddings."""

import copy
from dataclasses import replace

import numpy as np

from handful.core.common.arrays import Floats, Ints
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.base_layers import Base, fit_base
from handful.core.learning.fitting import fit_head
from handful.core.learning.head import Head
from handful.core.learning.method import Method
from handful.core.learning.support import Support
from handful.core.learning.whitening import class_means


class Learner:
    """Takes one session at a time. Labels run from 0, in the order in which classes arrive.

    `background` holds embeddings of pictures of nothing. Only the unknown rule uses it. `widths`
    and `text_part` are the backbone's, and `names` [k, T] are those of a session's new classes.
    """

    head: Head

    def __init__(
        self,
        method: Method,
        seed: int = 0,
        background: Floats | None = None,
        widths: tuple[int, ...] = (),
        text_part: int | None = None,
    ) -> None:
        self._method, self._seed, self._background = method, seed, background
        self._widths, self._text_part = widths, text_part
        self._base: Base = ()
        self._support: Support | None = None

    def fit_base(
        self,
        embeddings: Floats,
        labels: Ints,
        job: Job = UNWATCHED,
        projection: Floats | None = None,
        names: Floats | None = None,
    ) -> None:
        """Session 0. `projection`, [D, d], is one that was meta-trained with its backbone."""
        self._base = fit_base(
            self._method, embeddings, labels, self._seed, projection, job, self._widths
        )
        counts = np.bincount(labels)
        support = replace(
            _with_classes(self._nothing(embeddings), len(counts), 0, names),
            base_means=class_means(embeddings, labels),
            base_counts=counts,
        )
        self._fit(support, None, job)

    def learn(
        self, embeddings: Floats, labels: Ints, job: Job = UNWATCHED, names: Floats | None = None
    ) -> None:
        """A class may come with a name and no image."""
        known = self._support or self._nothing(embeddings)
        added = max(0, int(labels.max(initial=-1)) + 1 - known.classes)
        session = known.sessions.max(initial=0) + 1
        labels_now = np.concatenate([known.labels, labels])
        support = replace(
            _with_classes(known, added if names is None else len(names), session, names),
            shots=np.concatenate([known.shots, embeddings]),
            labels=labels_now,
            scenes=np.arange(len(labels_now)),
            picked=np.zeros(len(labels_now), np.bool_),
        )
        only_new = known.classes > 0 and (labels >= known.classes).all()
        self._fit(support, self.head if only_new else None, job)

    def fork(self) -> "Learner":
        """A learner that goes on from here by itself."""
        return copy.copy(self)

    def _nothing(self, like: Floats) -> Support:
        vectors, numbers = like[:0], np.zeros(0, np.int64)
        background = vectors if self._background is None else self._background
        empty = Support(numbers, vectors, numbers, vectors, numbers, background)
        return replace(empty, widths=self._widths, text_part=self._text_part)

    def _fit(self, support: Support, previous: Head | None, job: Job) -> None:
        self.head = fit_head(self._method, self._base, support, job, previous)
        self._support = support


def _with_classes(known: Support, added: int, session: int, names: Floats | None) -> Support:
    width = 0 if known.text_part is None else known.widths[known.text_part]
    all_names = np.zeros((known.classes + added, width), np.float32)
    all_names[: known.classes, : known.names.shape[1]] = known.names
    if names is not None:
        all_names[known.classes :] = names
    return replace(
        known,
        sessions=np.pad(known.sessions, (0, added), constant_values=session),
        base_means=np.pad(known.base_means, ((0, added), (0, 0))),
        base_counts=np.pad(known.base_counts, (0, added)),
        names=all_names,
        catch_all=np.pad(known.catch_all, (0, added)),
    )
