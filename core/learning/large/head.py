"""A head that is kept as tables, with a row for each class, trial and unit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from handful.core.common.arrays import Bools, Ints
from handful.core.learning.head import Head
from handful.core.learning.large.tables import Table, rows_of, taken
from handful.core.learning.method import Method
from handful.core.learning.naming import Names
from handful.core.learning.scorecard import Candidates
from handful.core.learning.scoring import Scorer

MOST_SHOTS = 800  # up to these, a full fit takes about half a second
MOST_CELLS = 1_000_000  # images by classes
CHANGE_DUE = 0.2  # the share of the shots, or of the classes, that may change between full fits
MOST_FOUNDERS = 800  # that count as shots in that share
NO_CLASS = -1

_STAGES = ("transformed", "projected")
_BY_CLASS = ("lifts", "floors", "typicals", "reaches")


def is_large(method: Method, classes: int, shots: int, tests: int) -> bool:
    """A cumulative method, as published, tunes its projection again at every session."""
    return not method.cumulative and (shots > MOST_SHOTS or (shots + tests) * classes > MOST_CELLS)


class Roster(NamedTuple):
    """What a project holds, without its embeddings. Each kind of image is in order of id."""

    classes: Ints  # their ids, in the head's order
    shots: Candidates
    tests: Candidates
    picked: Bools  # as in `Knowledge`


@dataclass(frozen=True, eq=False)
class LargeHead(Head):
    """It answers as any other. docs/format.md describes its tables."""

    frame: Head  # with no class: the layers and weights, which only a full fit changes
    tables: Mapping[str, Table]

    @classmethod
    def of(cls, frame: Head, tables: Mapping[str, Table]) -> "LargeHead":
        """Shares memory with the tables, unless some class has no picture."""
        classes = tables["classes"]
        pictured, vectors = classes["count"] > 0, classes["name"]
        shown = taken(classes, pictured)
        prototypes = [
            (shown[f"{_STAGES[0]}.{at}"], shown[f"{_STAGES[1]}.{at}"])
            for at in range(len(frame.chain.widths))
        ]
        collapse, glance = frame.collapse, None
        if collapse:
            served, pulls = np.flatnonzero(shown["corner"] >= 0), tables["pulls"]["pull"]
            served = served[np.argsort(shown["corner"][served])]
            if len(served) < pulls.shape[1]:  # the corner of a class that has gone stays empty
                pulls = pulls[:, shown["corner"][served]]
            collapse = replace(collapse, units=tables["units"]["unit"], pulls=pulls, places=served)
        if frame.glance and tables["course"]["glancing"][0]:
            scorer = _scorer(frame.glance.scorer, pictured, shown, "glance.")
            glance = replace(
                frame.glance, scorer=scorer, wariness=shown["wariness"], bars=shown["bars"]
            )
        return cls(
            frame.chain.knowing(shown["mean"], prototypes),
            collapse,
            Names(frame.names.start, vectors, _blank(pictured, classes)),
            _scorer(frame.scorer, pictured, shown, ""),
            glance=glance,
            frame=frame,
            tables=tables,
        )

    def renumbered(self, ids: Ints) -> "LargeHead":
        """With other ids for its classes."""
        classes, standings = self.tables["classes"], self.tables["standings"]
        kept = np.r_[ids, NO_CLASS][rows_of(self.ids, standings["classes"])]
        tables = {"classes": classes | {"id": ids}, "standings": standings | {"classes": kept}}
        return replace(self, tables={**self.tables, **tables})

    @property
    def updates(self) -> int:
        """Since it was last fitted in full."""
        return int(self.tables["course"]["updates"][0])

    @property
    def size(self) -> int:
        """In bytes, without the frame."""
        return sum(column.nbytes for table in self.tables.values() for column in table.values())

    @property
    def ids(self) -> Ints:
        return self.tables["classes"]["id"]

    @property
    def counts(self) -> Ints:
        return self.tables["classes"]["count"]

    @property
    def likenesses(self) -> list[float]:
        return list(self.tables["course"]["likenesses"][0].tolist())


def frame_of(head: Head) -> Head:
    def bare(scorer: Scorer) -> Scorer:
        cut = {name: getattr(scorer, name)[..., :0].copy() for name in ("pictured", *_BY_CLASS)}
        return replace(scorer, **cut)

    collapse, glance, nothing = head.collapse, head.glance, np.zeros(0, np.float32)
    if collapse:
        cut = {name: getattr(collapse, name)[:0].copy() for name in ("units", "pulls", "places")}
        collapse = replace(collapse, **cut)
    if glance:
        glance = replace(glance, scorer=bare(glance.scorer), wariness=nothing, bars=nothing)
    names = Names(head.names.start, head.names.vectors[:0].copy(), head.names.blank[:0])
    chain = replace(head.chain, means=head.chain.means[:0].copy())
    return Head(chain, collapse, names, bare(head.scorer), glance=glance)


def class_table(head: Head, ids: Ints, counts: Ints) -> Table:
    """All that `head` holds of each class. Where one has no picture, most of that is zeros."""
    pictured, shown = head.scorer.pictured, {"mean": head.chain.means}
    shown |= prototype_columns(head.chain.prototypes) | _scorer_columns(head.scorer, "")
    if head.glance:
        shown |= _scorer_columns(head.glance.scorer, "glance.")
        shown |= {"wariness": head.glance.wariness, "bars": head.glance.bars}
    table: Table = {"id": ids, "count": counts, "name": head.names.vectors}
    for name, column in shown.items():
        if pictured.all():
            table[name] = np.ascontiguousarray(column, np.float32)
        else:
            table[name] = np.zeros((len(ids), *column.shape[1:]), np.float32)
            table[name][pictured] = column
    table["corner"] = np.full(len(ids), -1, np.int64)
    if head.collapse:
        served = np.flatnonzero(pictured)[head.collapse.places]
        table["corner"][served] = np.arange(len(served))
    return table


def prototype_columns(prototypes: list[tuple[np.ndarray, np.ndarray]]) -> Table:
    return {
        f"{stage}.{at}": vectors
        for at, part in enumerate(prototypes)
        for stage, vectors in zip(_STAGES, part, strict=True)
    }


def _scorer_columns(scorer: Scorer, at: str) -> Table:
    return {at + name: getattr(scorer, name).T for name in _BY_CLASS}


def _scorer(bare: Scorer, pictured: Bools, shown: Table, at: str) -> Scorer:
    columns: dict[str, Any] = {name: np.ascontiguousarray(shown[at + name].T) for name in _BY_CLASS}
    return replace(bare, pictured=pictured, **columns)


def _blank(pictured: Bools, classes: Table) -> Bools:
    blank = ~pictured
    blank[blank] = ~classes["name"][blank].any(axis=1)
    return blank
