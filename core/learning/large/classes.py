"""Working out the rows of the classes that an edit touches, under the layers that the head has."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from handful.core.common.arrays import Bools, Floats, Ints, blocks, unit
from handful.core.learning import calibration
from handful.core.learning.glance import one_part
from handful.core.learning.glance_fitting import doubt_allowed, wariness_of
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.large.head import LargeHead, Roster, prototype_columns
from handful.core.learning.large.standings import typicals_by
from handful.core.learning.large.tables import Table, rows_of, taken
from handful.core.learning.naming import NAME_SHARPNESS, Names, borrowed, name_logits
from handful.core.learning.trials import Trials

BORROWERS = 8  # for each name that comes or goes, the classes that may borrow it afresh
WITHIN_REACH = 4.0  # in logits: a name that fits a class less well than that is next to no use


def with_classes(
    old: LargeHead,
    ids: Ints,
    touched: Bools,
    names: tuple[Floats, Floats],
    knowledge: Callable[[Ints], Knowledge],
) -> tuple[Table, Bools, Bools]:
    """The table of the classes `ids`; all that were touched; and those of them that are founded."""
    sources = rows_of(old.ids, ids)
    table, touched = taken(old.tables["classes"], sources), touched | (sources < 0)
    table["id"] = ids
    for name in table.keys() - {"id"}:
        table[name][sources < 0] = -1 if name == "corner" else 0
    touched |= _borrowers(old, table, sources, names)
    places, founded = np.flatnonzero(touched), np.zeros(len(ids), np.bool_)
    known, earlier = knowledge(places), table["count"][places]
    table["count"][places], founded[places] = known.counts, known.founders > 0
    width = table["name"].shape[1]
    table["name"][places] = names[1][places, :width]

    shown, places = known.counts > 0, places[known.counts > 0]
    chain, counts = replace(old.chain, means=known.means[shown]), known.counts[shown]
    rows = prototype_columns(chain.prototypes) | {"mean": chain.means}
    borne_out = np.zeros(len(places), np.float32)
    if width:
        spoken = Names(old.names.start, names[1], np.zeros(len(ids), np.bool_))
        for some in blocks(len(places), len(ids)):
            logits = name_logits(spoken, chain.means[some])
            vectors, borne_out[some] = borrowed(spoken, logits, places[some], counts[some])
            table["name"][places[some]] = vectors
    rows["reaches"] = calibration.reaches_of(counts, borne_out)
    rows["lifts"] = calibration.lifts_of(chain.method, old.likenesses, counts).T
    background = known.background if len(known.background) else np.zeros_like(known.means[:1])
    nothing = np.zeros((len(background), len(places)), np.float32)
    unrelated = Trials.of(chain.cosines(background), None, nothing, np.zeros(len(nothing), "i8"))
    rows["floors"] = calibration.floors_of(old.scorer, unrelated)
    # Until its trials are in, a class is as tight as it was, or else as the others are.
    likenesses = _likenesses(old.tables["classes"])
    usual = likenesses[old.counts > 0].mean()
    likenesses = np.where(earlier[shown] > 0, likenesses[sources[places]], usual)
    rows["typicals"] = calibration.typicals_at(rows["floors"], likenesses, counts)
    if glance := old.frame.glance:
        rows["glance.lifts"] = rows["lifts"][:, glance.part, None]
        rows["glance.floors"] = calibration.floors_of(
            glance.scorer, one_part(unrelated, glance.part)
        )
        rows["glance.typicals"] = _glance_typicals(old, rows["glance.floors"], likenesses, counts)
        rows["wariness"] = wariness_of(counts)
        allowed = table["bars"][places] * table["wariness"][places]
        allowed[earlier[shown] == 0] = doubt_allowed(chain.method, glance.part == known.worded)
        rows["bars"] = allowed / rows["wariness"]
    for name, cells in rows.items():
        table[name][places] = cells
    return table, touched, founded


def retypified(head: LargeHead, roster: Roster, touched: Bools, founded: Bools) -> LargeHead:
    """With what is typical of the `touched` classes, as their trials now show it."""
    table, pictured = dict(head.tables["classes"]), head.scorer.pictured
    places = np.flatnonzero(touched & pictured)
    table["typicals"] = table["typicals"].copy()
    table["typicals"][places] = typicals_by(head, roster, founded)[touched[pictured]]
    if head.glance:
        floors, likenesses = table["glance.floors"][places], _likenesses(table)[places]
        table["glance.typicals"] = table["glance.typicals"].copy()
        typicals = _glance_typicals(head, floors, likenesses, head.counts[places])
        table["glance.typicals"][places] = typicals
    return LargeHead.of(head.frame, {**head.tables, "classes": table})


def _likenesses(table: Table, at: str = "") -> Floats:
    counts = np.maximum(table["count"], 1)
    return calibration.class_likenesses(table[f"{at}floors"], table[f"{at}typicals"], counts)


def _glance_typicals(head: LargeHead, floors: Floats, likenesses: Floats, counts: Ints) -> Floats:
    """No trial is kept for the glance. It finds all classes tighter or looser by one factor."""
    table, shown = head.tables["classes"], head.counts > 0
    factor = _likenesses(table, "glance.")[shown].mean() / _likenesses(table)[shown].mean()
    return calibration.typicals_at(floors, factor * likenesses, counts)


def _borrowers(old: LargeHead, table: Table, sources: Ints, names: tuple[Floats, Floats]) -> Bools:
    """[K]: classes whose pictures fit a name that has come or gone about as well as their own."""
    found, (start, width) = (
        np.zeros(len(sources), np.bool_),
        (old.names.start, table["name"].shape[1]),
    )
    if not width or names[0] is names[1]:
        return found
    stayed = (sources >= 0) & (names[0][sources] == names[1]).all(axis=1)
    news = np.vstack([names[1][~stayed], np.delete(names[0], sources[stayed], axis=0)])
    means = unit(table["mean"][:, start : start + width])
    own = np.where(table["count"] > 0, (means * table["name"]).sum(axis=1), np.inf)
    for name in news:
        gains = NAME_SHARPNESS * (means @ name - own)
        nearest = np.argsort(-gains, kind="stable")[:BORROWERS]
        found[nearest[gains[nearest] > -WITHIN_REACH]] = True
    return found
