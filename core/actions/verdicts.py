"""Which classes pass, and what a project that inspects says of itself."""

from dataclasses import replace

from handful.core.actions.contents import Contents
from handful.core.backbones.close.spec import CloseSpec
from handful.core.common.shifts import USUAL_SHIFTS
from handful.core.common.verdicts import PASS, Inspection
from handful.core.learning.inspection.limits import forecast
from handful.core.storage.state import State

NO_INSPECTION = (
    "This project gives no verdicts. It needs the close look, and a class of good parts that "
    "passes: teach that class alone, or edit it to say so."
)


def still_passing(store: Contents, after: State) -> State:
    """A class that passed for its name, or for being alone, goes on passing until it is marked."""
    if not isinstance(store.spec, CloseSpec):
        return after
    lapsed = store.state.passing - after.passing
    lapsed -= {image.class_id for image in after.images if image.boxes}
    rows = (
        row._replace(verdict=row.verdict or PASS) if row.id in lapsed else row
        for row in after.classes
    )
    return replace(after, classes=tuple(rows)) if lapsed else after


def shifts_of(store: Contents) -> tuple[str, ...]:
    return tuple(store.settings.get("shifts", USUAL_SHIFTS))


def inspection_of(store: Contents) -> Inspection | None:
    if not isinstance(spec := store.spec, CloseSpec) or not store.state.passing:
        return None
    if not ((head := store.head()) and (limits := head.scorer.limits)):
        return None
    now, later = (forecast(it, store.strictness) for it in (limits.good_parts, limits.goal))
    return Inspection(now, later, spec.region, spec.tiles, shifts_of(store))
