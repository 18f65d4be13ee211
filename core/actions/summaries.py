"""Snapshots of a project."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import PurePath

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.actions.looks import look_of
from handful.core.actions.rebasing import other_build
from handful.core.actions.refitting import figures_of
from handful.core.actions.verdicts import inspection_of
from handful.core.backbones.catalogue import is_catalogued, needs_download
from handful.core.backbones.close.spec import can_look_closely
from handful.core.common.snapshots import Accuracy, ClassInfo, SessionInfo, Snapshot, TradeOff
from handful.core.common.verdicts import FAIL, PASS
from handful.core.learning.metrics import Tally, harmonic_mean
from handful.core.learning.scorecard import STRICTNESSES, Scorecard
from handful.core.storage.state import ClassRow, FiguresRow, ImageRow, Role, State, difference

POOR_ACCURACY = 0.6
FEWEST_SCENES = 8  # before a poor figure is more than chance
SUCCESSORS = {"fast": "default", "quick": "default", "dinov2-b": "accurate"}


class ClassInfos:
    """Describes the classes. One that has not changed since last time keeps its description."""

    def __init__(self) -> None:
        self._state, self._scorecard = State(), Scorecard.blank()
        self._infos: dict[int, ClassInfo] = {}
        self._covers: dict[bytes, bytes] = {}

    def __call__(self, store: Contents) -> tuple[ClassInfo, ...]:
        state, scorecard, stale = store.state, store.scorecard, self._stale(store)
        members: dict[int, list[ImageRow]] = defaultdict(list)
        for image in [image for image in state.images if image.class_id in stale]:
            members[image.class_id].append(image)
        infos = dict(self._infos)
        with store.reading():
            for place, row in enumerate(state.classes):
                if row.id in stale:
                    tally = Tally(*scorecard.tallies[place].tolist())
                    infos[row.id] = self._info(store, row, members[row.id], tally)
        self._infos = {row.id: infos[row.id] for row in state.classes}
        self._state, self._scorecard = state, scorecard
        return tuple(self._infos.values())

    def _stale(self, store: Contents) -> set[int]:
        old, new = self._state, store.state
        if min(len(old.classes), len(new.classes)) <= 1:
            return set(new.places)
        stale = {row.class_id for rows in difference(old.images, new.images) for row in rows}
        stale |= {row.id for row in difference(old.classes, new.classes)[1]}
        then = self._scorecard.tallies[[old.places.get(row.id, 0) for row in new.classes]]
        rescored = np.flatnonzero((then != store.scorecard.tallies).any(axis=1))
        return stale | {new.classes[place].id for place in rescored.tolist()}

    def _info(
        self, store: Contents, row: ClassRow, images: list[ImageRow], tally: Tally
    ) -> ClassInfo:
        held_out, accuracy, classes = Role.HELD_OUT, tally.accuracy(), len(store.state.classes)
        examples = [image for image in images if image.role != held_out]
        cover = next((image.digest for image in examples if image.source), None)
        if cover and cover not in self._covers:
            self._covers[cover] = store.thumbnail(cover)
        why = _why_no_precision if look_of(store.spec) == "objects" else _why_no_figure
        return ClassInfo(
            id=row.id,
            name=row.name,
            session=row.session,
            examples=len(examples) + row.carried,
            test_images=len(images) - len(examples),
            accuracy=accuracy,
            thumbnail=self._covers[cover] if cover else row.cover or None,
            description=row.description,
            code=row.code,
            marks=sum(len(image.boxes) for image in examples),
            scenes=len({image.scene for image in examples}) + row.carried,
            no_figure=None if accuracy else why(row, examples, classes),
        )


def snapshot_of(store: Contents, infos: ClassInfos) -> Snapshot:
    spec, classes, sessions = store.spec, infos(store), _sessions(store)
    if inspection := inspection_of(store):
        passing = store.state.passing
        classes = tuple(replace(it, verdict=PASS if it.id in passing else FAIL) for it in classes)
    return Snapshot(
        path=store.path,
        revision=store.stamp,
        backbone=store.spec.name,
        backbone_title=store.spec.title,
        method=store.method.name,
        credit=store.credit,
        classes=classes,
        sessions=sessions,
        strictness=store.strictness,
        trade_offs=trade_offs_of(store.scorecard),
        undo=store.undo_label,
        redo=store.redo_label,
        no_figure=_why_no_headline(classes) if sessions and sessions[-1].all is None else None,
        offered_backbone=_offer(store),
        words_missing=spec.words is not None and needs_download(spec.words),
        look=look_of(spec),
        offered_look=_why_look_closely(store, sessions[-1].all if sessions else None),
        look_note=_small_copies(store),
        inspection=inspection,
    )


def trade_offs_of(scorecard: Scorecard) -> tuple[TradeOff, ...]:
    return tuple(
        TradeOff(strictness, *(None if math.isnan(share) else share for share in shares))
        for strictness, shares in zip(STRICTNESSES, scorecard.trade_offs.tolist(), strict=True)
    )


def _offer(store: Contents) -> str | None:
    """None for a close look, where the quick backbone sees small defects better."""
    whole = look_of(store.spec) == "whole"
    offer = SUCCESSORS.get(store.spec.name) if whole and is_catalogued(store.spec) else None
    return offer if offer and (not store.lacks_pictures() or other_build(store, offer)) else None


def _why_look_closely(store: Contents, accuracy: Accuracy | None) -> str | None:
    if look_of(store.spec) != "whole" or not can_look_closely(store.spec) or store.lacks_pictures():
        return None
    if any(map(attrgetter("boxes"), store.state.images)):
        return "Some examples are marked, and only a close look learns from marks."
    if accuracy and accuracy.value < POOR_ACCURACY and accuracy.scenes >= FEWEST_SCENES:
        return "Accuracy is low. If the thing is a small part of the picture, a close look helps."
    return None


def _small_copies(store: Contents) -> str | None:
    if not (small := set(store.settings.get("small_copies", ()))):
        return None
    names = [PurePath(row.source).name for row in store.state.images if row.digest.hex() in small]
    if not names:
        return None
    which = names[0] if len(names) == 1 else f"{len(names)} examples, such as {names[0]},"
    return (
        f"For {which} the original is gone, and the project's copy is too small for a close look "
        "to see fine detail. Teach fresh pictures in their place."
    )


def _why_no_headline(classes: Sequence[ClassInfo]) -> str:
    reasons = Counter(one.no_figure for one in classes if one.no_figure)
    ((commonest, _),), lacking = reasons.most_common(1), reasons.total()
    some = f"{lacking:,} of the {len(classes):,} classes can't be scored. "
    return some * (lacking < len(classes)) + commonest


def _why_no_figure(row: ClassRow, examples: Sequence[ImageRow], classes: int) -> str:
    if classes == 1:
        return "With one class there is nothing to mistake it for. Teach another."
    if row.carried or any(image.role == Role.FOUNDER for image in examples):
        return "No test pictures are left. Add some that it has not learned from."
    if not examples:
        return "No pictures to test it on. Add a few."
    if all(image.picked for image in examples):
        return "Corrections only, which are no fair test. Teach a few ordinary pictures too."
    if len(examples) == 1:
        return "One picture only. Add another to test it on."
    return "One scene only. Add pictures from another time, place or angle."


def _why_no_precision(row: ClassRow, examples: Sequence[ImageRow], classes: int) -> str:
    if sum(image.complete and not image.picked for image in examples) < 2:
        return "It takes two pictures with every object boxed, and marked as complete, to test it."
    return "Its complete pictures are too few, or too alike. Add others, or refit."


def _sessions(store: Contents) -> tuple[SessionInfo, ...]:
    state = store.state
    figures = {row.id: row for row in state.figures}
    if state.sessions:
        figures[state.sessions[-1]] = figures_of(state, store.scorecard, state.sessions[-1])
    introduced = defaultdict(list)
    for row in state.classes:
        introduced[row.session].append(row.id)

    sessions, seen, first = [], 0, None
    for number in state.sessions:
        closed = figures.get(number, FiguresRow(number, (), ()))
        of_base, of_new = Tally(*closed.base), Tally(*closed.new)
        base, new, overall = of_base.accuracy(), of_new.accuracy(), of_base.plus(of_new).accuracy()
        first = first or overall
        seen += len(introduced[number])
        harmonic = harmonic_mean(base.value, new.value) if base and new else None
        drop = first.value - overall.value if first and overall else None
        ids = tuple(introduced[number])
        sessions.append(SessionInfo(number, ids, seen, overall, base, new, harmonic, drop))
    return tuple(sessions)
