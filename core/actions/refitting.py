"""From a project's rows to its head and its figures."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.actions.embeddings import picture_keys, words_key
from handful.core.actions.looks import unpacked_sheet
from handful.core.actions.recent_heads import Outcome
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.arrays import Bools, Floats, Ints, blocks, unpack_vectors
from handful.core.common.processor import quiet_blas
from handful.core.common.sheets import Sheet
from handful.core.common.snapshots import Stage
from handful.core.jobs import Job
from handful.core.learning.close.fitting import fit_close_head
from handful.core.learning.close.head import CloseHead
from handful.core.learning.close.stocking import Shots
from handful.core.learning.concerns import Hearing
from handful.core.learning.fitting import Fit, fit_head, fit_untried
from handful.core.learning.head import Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.large.fitting import fit_large_head
from handful.core.learning.large.head import LargeHead, Roster, is_large
from handful.core.learning.large.standings import hearing_from, scorecard_of
from handful.core.learning.method import Method
from handful.core.learning.scorecard import Candidates, Scorecard, score
from handful.core.learning.spaces import Foundation
from handful.core.learning.trials import Trials
from handful.core.learning.whitening import class_sums
from handful.core.storage.database import damaged
from handful.core.storage.state import FiguresRow, ImageRow, Role, State
from handful.core.storage.store import Change
from handful.core.storage.vectors import VectorKey

CARRIED = np.dtype("<f4")


@dataclass(frozen=True)
class Refit:
    head: Head | None  # None without classes
    scorecard: Scorecard
    trials: Trials | Roster | None = None  # a large head holds its own, of this roster's shots

    @classmethod
    def of_large(cls, head: LargeHead, roster: Roster) -> "Refit":
        return cls(head, scorecard_of(head, roster), roster)

    def hearing(self, classes: Bools) -> Hearing:
        """The trials of some classes."""
        if isinstance(self.head, LargeHead) and isinstance(self.trials, Roster):
            return hearing_from(self.head, self.trials, classes)
        assert self.head and isinstance(self.trials, Trials)
        return Hearing.of(self.head, self.trials.only(classes[self.trials.labels]))

    @property
    def outcome(self) -> Outcome:
        return self.head, self.scorecard


@dataclass(frozen=True)
class Fitter:
    """Fits heads on the store's embeddings, and on those that `unsaved` is to add."""

    store: Contents
    spec: BackboneSpec
    method: Method
    foundation: Foundation
    background: Floats  # [B, D]
    unsaved: Change = field(default_factory=Change)

    @classmethod
    def of(cls, store: Contents, unsaved: Change | None = None) -> "Fitter":
        unsaved = unsaved or Change()
        packed = unsaved.arrays.get("background") or store.array("background") or b""
        background = unpack_vectors(packed, store.spec.width)
        return cls(store, store.spec, store.method, store.foundation(), background, unsaved)

    @property
    def close(self) -> CloseSpec | None:
        return self.spec if isinstance(self.spec, CloseSpec) else None

    @property
    def widths(self) -> tuple[int, ...]:
        """Of those parts of an embedding that depend on the picture alone. They come first."""
        return self.close.wholes if self.close else self.spec.widths

    def founders(self, state: State) -> list[ImageRow]:
        """A close look has no foundation, so to it they are shots like any other."""
        return [] if self.close else state.having(Role.FOUNDER)

    def shots(self, state: State) -> list[ImageRow]:
        return list(state.learned) if self.close else state.having(Role.SHOT)

    def vectors(self, keys: Iterable[VectorKey]) -> dict[VectorKey, bytes]:
        keys, unsaved = list(keys), self.unsaved.embeddings
        stored = self.store.vectors(key for key in keys if key not in unsaved)
        return stored | {key: unsaved[key] for key in keys if key in unsaved}

    def embeddings(self, images: Sequence[ImageRow]) -> Floats:
        """The parts that depend on the picture alone."""
        if self.close:
            wholes = [sheet.whole for sheet in self._sheets(self.close, images)]
            return np.array(wholes, np.float32).reshape(len(images), sum(self.widths))
        table = np.empty((len(images), width := self.spec.width), np.float32)
        for rows in blocks(*table.shape):
            table[rows] = self._table(self._packed(images[rows]), len(images[rows]), width)
        return table

    def as_seen_by(self, head: Head, images: Sequence[ImageRow]) -> Floats:
        """Embeddings for `head` to judge."""
        if not (self.close and isinstance(head, CloseHead)):
            return self.embeddings(images)
        lens = replace(head.lens, remembers=True)
        glimpses = [lens.glimpse(sheet) for sheet in self._sheets(self.close, images)]
        return np.array(glimpses, np.float32).reshape(len(images), self.spec.width)

    def labelled(self, state: State, images: Sequence[ImageRow]) -> tuple[Floats, Ints]:
        return self.embeddings(images), _labels(state, images)

    def names(self, state: State) -> Floats:
        """[K, T]: zeros for a class whose words have not been read."""
        width = self.spec.words.width if self.spec.words else 0
        keys = [key for row in state.classes if (key := words_key(self.spec, row))]
        if not keys:
            return np.zeros((len(state.classes), width), np.float32)
        found = self.vectors(keys)
        return self._table([found.get(key, bytes(2 * width)) for key in keys], len(keys), width)

    def knowledge(self, state: State) -> Knowledge:
        founders = self.labelled(state, self.founders(state))
        sums, counts = class_sums(*founders, len(state.classes))
        means = sums / np.maximum(counts, 1).astype(np.float32)[:, None]
        for place, row in enumerate(state.classes):
            if row.carried:
                carried = np.frombuffer(row.carried_mean, CARRIED)
                means[place] += (carried - means[place]) * (
                    row.carried / int(counts[place] + row.carried)
                )
                counts[place] += row.carried
        shots = self.shots(state)
        return Knowledge(
            np.array([row.session for row in state.classes], np.int64),
            means,
            counts,
            *self.labelled(state, shots),
            self.background,
            scenes=_column(shots, "scene"),
            picked=_picked(shots),
            widths=self.widths,
            worded=self.spec.worded,
            names=self.names(state),
        )

    def roster(self, state: State) -> Roster:
        rows = self.shots(state)
        shots = _candidates(state, rows, self.founders(state))
        tests = _candidates(state, state.having(Role.HELD_OUT), state.learned)
        classes = np.array([row.id for row in state.classes], np.int64)
        return Roster(classes, shots, tests, _picked(rows))

    def is_large(self, state: State) -> bool:
        """A close look sees every shot anew through each edit's lens, so is always fitted anew."""
        tests, shots = len(state.images) - len(state.learned), len(self.shots(state))
        return not self.close and is_large(self.method, len(state.classes), shots, tests)

    @quiet_blas
    def refit(self, state: State, job: Job, previous: Head | None = None) -> Refit:
        """A full fit, which depends on `state` alone."""
        if not state.classes:
            return Refit(None, Scorecard.blank())
        roster, tests = self.roster(state), state.having(Role.HELD_OUT)
        if self.is_large(state):
            known, embeddings = self.knowledge(state), self.by_id(tests)
            head = fit_large_head(self.method, self.foundation, known, roster, embeddings, job)
            return Refit.of_large(head, roster)
        fit = self._fit(state, job, previous)
        scorecard = score(fit, roster.shots, roster.tests, self.as_seen_by(fit.head, tests))
        return Refit(fit.head, scorecard, fit.trials)

    def by_id(self, images: Iterable[ImageRow]) -> Callable[[Ints], Floats]:
        """A way to get the embeddings of any of these."""
        rows = {image.id: image for image in images}
        return lambda ids: self.embeddings([rows[number] for number in ids.tolist()])

    def prototypes(self, state: State, job: Job) -> tuple[Floats, ...]:
        """Unit prototypes at each stage."""
        if self.close:
            head = self._fit(state, job).head
        else:
            head = fit_untried(self.method, self.foundation, self.knowledge(state), job)
        return tuple(map(head.prototypes_at, Stage))

    def with_figures(self, state: State, job: Job) -> State:
        """Score each closed session that has no figure, as after a change of backbone."""
        have = {row.id for row in state.figures}
        lacking = [session for session in state.sessions[:-1] if session not in have]
        figures, quiet = list(state.figures), replace(job, on_progress=None)
        for done, session in enumerate(lacking):
            job.step("Scoring earlier sessions", done, len(lacking))
            then = state.until(session)
            figures.append(figures_of(then, self.refit(then, quiet).scorecard, session))
        return replace(state, figures=tuple(sorted(figures))) if lacking else state

    def _fit(self, state: State, job: Job, previous: Head | None = None) -> Fit:
        known = self.knowledge(state)
        if not self.close:
            return fit_head(self.method, self.foundation, known, job, previous)
        rows = self.shots(state)
        sheets, marks = self._sheets(self.close, rows), [row.boxes for row in rows]
        shots = Shots(sheets, known.pictured().labels, known.scenes, marks)
        return fit_close_head(self.method, known, shots, self.close.depth, job)

    def _packed(self, images: Sequence[ImageRow]) -> list[bytes]:
        keys = [key for image in images for key in picture_keys(self.spec, image.digest)]
        found = self.vectors(keys)
        return [found.get(key, b"") for key in keys]

    def _sheets(self, spec: CloseSpec, images: Sequence[ImageRow]) -> list[Sheet]:
        try:
            return [unpacked_sheet(spec, data) for data in self._packed(images)]
        except ValueError as error:
            raise damaged(self.store.path) from error

    def _table(self, packed: Sequence[bytes], rows: int, width: int) -> Floats:
        if len(data := b"".join(packed)) != 2 * rows * width:
            raise damaged(self.store.path)
        return unpack_vectors(data, width)


def _labels(state: State, images: Sequence[ImageRow]) -> Ints:
    places = state.places
    return np.array([places[image.class_id] for image in images], np.int64)


def _column(images: Sequence[ImageRow], name: str) -> Ints:
    return np.fromiter(map(attrgetter(name), images), np.int64, len(images))


def _candidates(
    state: State, images: Sequence[ImageRow], learned: Sequence[ImageRow]
) -> Candidates:
    """The head which scores them will have seen the scenes of those `learned`."""
    scenes, fair = _column(images, "scene"), _column(images, "picked") == 0
    if len(images):
        fair &= ~np.isin(scenes, _column(learned, "scene"))
    return Candidates(_column(images, "id"), _labels(state, images), scenes, fair)


def _picked(shots: Sequence[ImageRow]) -> Bools:
    """A correction leaves with its scene, if a fair shot of that scene is to be left out."""
    scenes = _column(shots, "scene")
    return ~np.isin(scenes, scenes[_column(shots, "picked") == 0])


def figures_of(state: State, scorecard: Scorecard, session: int) -> FiguresRow:
    base = np.array([row.session == 0 for row in state.classes], np.bool_)
    return FiguresRow(session, tuple(scorecard.tally(base)), tuple(scorecard.tally(~base)))
