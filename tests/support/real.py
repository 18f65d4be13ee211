"""Heads fitted on stored embeddings of real pictures. docs/results.md credits the data."""

from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.actions.networks import Networks
from handful.core.actions.refitting import Fitter
from handful.core.learning.fitting import fit_head
from handful.core.learning.method import METHODS
from handful.core.learning.prompts import is_catch_all
from handful.core.learning.support import Support
from handful.core.storage.bases import find_base

WIDTHS = 768, 1152


@cache
def stored():
    return dict(np.load(Path(__file__).with_name("embeddings.npz")))


def classes_of(name):
    return stored()[f"{name}/classes"].tolist()


@cache
def half(name, which):
    low, step = stored()[f"{name}/{which}/scale"]
    labels = np.array(classes_of(name))[stored()[f"{name}/{which}/labels"]]
    return low + step * stored()[f"{name}/{which}"], labels


def pictures_of(name, count, seed=0):
    """Training pictures of the class `name`, whichever set has it."""
    vectors, labels = half(next(it for it in SETS if name in classes_of(it)), "train")
    return np.random.default_rng(seed).permutation(vectors[labels == name])[:count]


SETS = ("grocery", "pets", "trash", "eurosat")


class Model(NamedTuple):
    """What a project holds. Each change gives another."""

    names: tuple
    support: Support
    base: tuple = ()

    @classmethod
    def empty(cls):
        none, numbers = np.zeros((0, sum(WIDTHS)), np.float32), np.zeros(0, np.int64)
        support = Support(numbers, none, numbers, none, numbers, stored()["background"])
        return cls((), replace(support, widths=WIDTHS, text_part=0, names=none[:, : WIDTHS[0]]))

    @classmethod
    @cache
    def bundled(cls, name):
        with closing(Contents(find_base(Path(name)), Networks(may_download=False))) as store:
            names = tuple(row.name for row in store.state.classes)
            return cls(names, Fitter.of(store).support(store.state), store.base())

    def taught(self, shots, words=None):
        """`shots` gives each class's embeddings. `words` are read in the place of some names."""
        old, added = self.support, [name for name in shots if name not in self.names]
        names, table = (*self.names, *added), stored()["names"].tolist()
        read = stored()["words"][[table.index((words or {}).get(it, it)) for it in added]]
        labels = np.repeat([names.index(it) for it in shots], [*map(len, shots.values())])
        support = Support(
            np.pad(old.sessions, (0, len(added)), constant_values=1),
            np.pad(old.base_means, ((0, len(added)), (0, 0))),
            np.pad(old.base_counts, (0, len(added))),
            np.vstack([old.shots, *(it for it in shots.values() if len(it))]),
            np.r_[old.labels, labels],
            old.background,
            widths=WIDTHS,
            text_part=0,
            names=np.vstack([old.names, read]),
            catch_all=np.array([*map(is_catch_all, names)]),
        )
        return Model(names, support, self.base)

    def drawn(self, names, shots, seed=0, words=None):
        counts = np.broadcast_to(shots, len(names))
        pictures = {it: pictures_of(it, n, seed) for it, n in zip(names, counts, strict=True)}
        return self.taught(pictures, words)

    def fitted(self, method="default", **settings):
        return Fitted(
            self.names, fit_head(replace(METHODS[method], **settings), self.base, self.support)
        )


class Fitted(NamedTuple):
    names: tuple
    head: object

    def best(self, embeddings):
        return np.array(self.names)[self.head.judge(embeddings).best]

    def accuracy(self, name, among=None):
        """Per cent of a set's test pictures, of those classes or of all that it knows."""
        vectors, truth = half(name, "test")
        asked = np.isin(truth, among or self.names)
        return 100 * (self.best(vectors[asked]) == truth[asked]).mean()


EMPTY = Model.empty()
