"""What is worth telling the user about a lesson, given the head that it would make."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath

import numpy as np

from handful.core.actions.recent_heads import Outcome
from handful.core.actions.refitting import Fitter
from handful.core.common.names import name_key
from handful.core.common.processor import quiet_blas
from handful.core.common.results import Advice, Concern, Group, Lesson
from handful.core.learning import concerns
from handful.core.storage.state import ImageRow, Role, State

_ONE_SCENE = (
    "All the pictures of '{name}' show one scene, so they count as one. "
    "Add some from another time, place or angle."
)


@quiet_blas
def advise(lesson: Lesson, fitter: Fitter, after: State, outcome: Outcome) -> tuple[Advice, ...]:
    assert outcome.fit is not None
    taught = {after.by_key[name_key(group.name)].id for group in lesson.groups if group.shots}
    wanted = np.array([row.id in taught for row in after.classes], np.bool_)
    rows = {it.id: it for it in after.images if it.class_id in taught and it.role != Role.HELD_OUT}
    shots = outcome.fit.answers.only(np.isin(outcome.fit.answers.ids, list(rows)))
    strays = {(rows[one].class_id, rows[one].digest) for one in concerns.strays(shots).tolist()}
    rivals = concerns.rivals(outcome.fit.head, shots, wanted)
    limits = outcome.fit.head.scorer.limits
    homes: dict[bytes, list[int]] = defaultdict(list)
    older: dict[int, list[ImageRow]] = defaultdict(list)
    scenes: dict[int, list[int]] = defaultdict(list)
    for image in (image for image in after.learned if image.class_id in taught):
        scenes[image.class_id].append(image.scene)
        if image.id < fitter.store.state.next_id:
            older[image.class_id].append(image)
    digests = {shot.digest for group in lesson.groups for shot in group.shots}
    copies = [image for image in after.images if image.digest in digests]
    for image in copies:
        homes[image.digest].append(image.class_id)
    unmarked = {image.digest for image in copies if not image.boxes}

    advice = []
    for number, group in enumerate(lesson.groups):
        if not group.shots:
            continue
        row = after.by_key[name_key(group.name)]
        for index, shot in enumerate(group.shots):
            others = [home for home in homes[shot.digest] if home != row.id]
            if others and shot.digest in unmarked:
                other = after.classes[after.places[others[0]]].name
                message = f"The same picture is in '{other}' too. Keep it in one class."
                advice.append(Advice(Concern.TWO_CLASSES, number, index, message, other))
            elif (row.id, shot.digest) in strays:
                message = f"This looks unlike the other examples of '{row.name}'."
                if limits and limits.passing[after.places[row.id]]:
                    message += " Keep it if it is good: it shows what may pass."
                advice.append(Advice(Concern.STRAY, number, index, message))
        for index, message in _duplicates(group, older[row.id], fitter):
            advice.append(Advice(Concern.DUPLICATE, number, index, message))
        one_scene = len(scenes[row.id]) > 1 and len(set(scenes[row.id])) == 1 and not row.carried
        # Good parts, or a fixed camera's empty view, are meant to be alike.
        if one_scene and not (fitter.close and len(after.classes) == 1):
            message = _ONE_SCENE.format(name=row.name)
            advice.append(Advice(Concern.ONE_SCENE, number, None, message))
        if (rival := rivals.get(after.places[row.id])) is not None:
            other = after.classes[rival].name
            message = (
                f"'{row.name}' may be confused with '{other}'. "
                "Add examples that show how they differ."
            )
            advice.append(Advice(Concern.CONFUSABLE, number, None, message, other))
    return tuple(advice)


def _duplicates(group: Group, older: list[ImageRow], fitter: Fitter) -> Iterator[tuple[int, str]]:
    earlier = [(image.source, image.digest) for image in older]
    listing = earlier + [(shot.source, shot.digest) for shot in group.shots]
    width = sum(fitter.widths)
    embeddings = np.vstack([fitter.embeddings(older), *(s.embedding[:width] for s in group.shots)])
    twins = concerns.earlier_twins(embeddings, len(older), fitter.background)
    for index in np.flatnonzero(twins >= 0).tolist():
        source, digest = listing[twins[index]]
        twin = PurePath(source).name or "an example of the base model"
        if digest == group.shots[index].digest:
            yield index, f"The class has this picture already, as {twin}. It counts once."
        elif not fitter.close:  # there, one small thing is all the difference that matters
            yield index, f"Nearly the same as {twin}. It adds little."
