"""Snapshots of a project."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable

from handful.core.actions.refitting import figures_of
from handful.core.common.snapshots import ClassInfo, SessionInfo, Snapshot, TradeOff
from handful.core.learning.metrics import accuracy, harmonic_mean
from handful.core.learning.scorecard import STRICTNESSES
from handful.core.storage.state import FiguresRow, Role
from handful.core.storage.store import Store


def snapshot_of(store: Store, thumbnail: Callable[[bytes], bytes]) -> Snapshot:
    state = store.state
    examples = Counter(image.class_id for image in state.learned)
    tests = Counter(image.class_id for image in state.having(Role.HELD_OUT))
    covers = {image.class_id: image.digest for image in reversed(state.learned) if image.source}
    classes = tuple(
        ClassInfo(
            id=row.id,
            name=row.name,
            session=row.session,
            examples=examples[row.id] + row.carried,
            test_images=tests[row.id],
            accuracy=accuracy(*tally),
            thumbnail=thumbnail(covers[row.id]) if row.id in covers else None,
        )
        for row, tally in zip(state.classes, store.scorecard.tallies.tolist(), strict=True)
    )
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
        sessions=_sessions(store),
        strictness=store.strictness,
        trade_offs=trade_offs,
        undo=store.undo_label,
        redo=store.redo_label,
    )


def _sessions(store: Store) -> tuple[SessionInfo, ...]:
    state = store.state
    figures = {row.id: row for row in state.figures}
    if state.sessions:
        figures[state.sessions[-1]] = figures_of(state, store.scorecard, state.sessions[-1])
    introduced = defaultdict(list)
    for row in state.classes:
        introduced[row.session].append(row.id)

    sessions, seen, first = [], 0, None
    for number in state.sessions:
        tally = figures.get(number, FiguresRow(number, 0, 0, 0, 0, 0, 0))
        base, new = accuracy(*tally[1:4]), accuracy(*tally[4:])
        overall = accuracy(*(a + b for a, b in zip(tally[1:4], tally[4:], strict=True)))
        first = first or overall
        seen += len(introduced[number])
        harmonic = harmonic_mean(base.value, new.value) if base and new else None
        drop = first.value - overall.value if first and overall else None
        ids = tuple(introduced[number])
        sessions.append(SessionInfo(number, ids, seen, overall, base, new, harmonic, drop))
    return tuple(sessions)
