"""Snapshots of a project."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePath

from handful.core.actions.contents import Contents
from handful.core.actions.looks import look_of
from handful.core.actions.rebasing import other_build
from handful.core.actions.refitting import figures_of
from handful.core.backbones.catalogue import is_catalogued, needs_download
from handful.core.backbones.close.spec import can_look_closely
from handful.core.common.snapshots import Accuracy, ClassInfo, SessionInfo, Snapshot, TradeOff
from handful.core.learning.metrics import Tally, harmonic_mean
from handful.core.learning.scorecard import STRICTNESSES
from handful.core.storage.state import ClassRow, FiguresRow, ImageRow, Role

POOR_ACCURACY = 0.6
FEWEST_SCENES = 8  # before a poor figure is more than chance
SUCCESSORS = {"fast": "default", "quick": "default", "dinov2-b": "accurate"}


def snapshot_of(store: Contents, thumbnail: Callable[[bytes], bytes]) -> Snapshot:
    state, spec = store.state, store.spec
    learned: dict[int, list[ImageRow]] = defaultdict(list)
    for image in state.learned:
        learned[image.class_id].append(image)
    tests = Counter(image.class_id for image in state.having(Role.HELD_OUT))

    def info(row: ClassRow, tally: Tally) -> ClassInfo:
        examples, accuracy = learned[row.id], tally.accuracy()
        cover = next((image.digest for image in examples if image.source), None)
        return ClassInfo(
            id=row.id,
            name=row.name,
            session=row.session,
            examples=len(examples) + row.carried,
            test_images=tests[row.id],
            accuracy=accuracy,
            thumbnail=thumbnail(cover) if cover else row.cover or None,
            description=row.description,
            code=row.code,
            marked=any(image.boxes for image in examples),
            scenes=len({image.scene for image in examples}) + row.carried,
            no_figure=None if accuracy else _why_no_figure(row, examples, len(state.classes)),
        )

    tallies = (Tally(*numbers) for numbers in store.scorecard.tallies.tolist())
    classes, sessions = tuple(map(info, state.classes, tallies)), _sessions(store)
    reasons = Counter(one.no_figure for one in classes).most_common(1)
    trade_offs = tuple(
        TradeOff(strictness, *(None if math.isnan(share) else share for share in shares))
        for strictness, shares in zip(
            STRICTNESSES, store.scorecard.trade_offs.tolist(), strict=True
        )
    )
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
        trade_offs=trade_offs,
        undo=store.undo_label,
        redo=store.redo_label,
        no_figure=reasons[0][0] if sessions and sessions[-1].all is None else None,
        offered_backbone=_offer(store),
        words_missing=spec.words is not None and needs_download(spec.words),
        look=look_of(spec),
        offered_look=_why_look_closely(store, sessions[-1].all if sessions else None),
        look_note=_small_copies(store),
    )


def _offer(store: Contents) -> str | None:
    """None for a close look, where the quick backbone sees small defects better."""
    whole = look_of(store.spec) == "whole"
    offer = SUCCESSORS.get(store.spec.name) if whole and is_catalogued(store.spec) else None
    return offer if offer and (not store.lacks_pictures() or other_build(store, offer)) else None


def _why_look_closely(store: Contents, accuracy: Accuracy | None) -> str | None:
    if look_of(store.spec) == "close" or not can_look_closely(store.spec) or store.lacks_pictures():
        return None
    if any(image.boxes for image in store.state.images):
        return "Some examples are marked, and only a close look learns from marks."
    if accuracy and accuracy.value < POOR_ACCURACY and accuracy.scenes >= FEWEST_SCENES:
        return "Accuracy is low. If the thing is a small part of the picture, a close look helps."
    return None


def _small_copies(store: Contents) -> str | None:
    small = set(store.settings.get("small_copies", ()))
    names = [PurePath(row.source).name for row in store.state.images if row.digest.hex() in small]
    if not names:
        return None
    which = names[0] if len(names) == 1 else f"{len(names)} examples, such as {names[0]},"
    return (
        f"For {which} the original is gone, and the project's copy is too small for a close look "
        "to see fine detail. Teach fresh pictures in their place."
    )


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
