"""From a project's rows to its head and its figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.actions.embeddings import picture_keys, words_key
from handful.core.actions.looks import unpacked_sheet
from handful.core.actions.recent_heads import Outcome
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.arrays import Floats, Ints, unpack_vectors
from handful.core.common.processor import quiet_blas
from handful.core.common.sheets import Sheet
from handful.core.common.snapshots import Stage
from handful.core.jobs import Job
from handful.core.learning.close.fitting import fit_close_head
from handful.core.learning.close.head import CloseHead
from handful.core.learning.close.stocking import Shots
from handful.core.learning.fitting import Fit, fit_head, fit_untried
from handful.core.learning.head import Head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.method import Method
from handful.core.learning.scorecard import Candidates, Scorecard, score
from handful.core.learning.spaces import Foundation
from handful.core.learning.whitening import class_sums
from handful.core.storage.database import damaged
from handful.core.storage.state import FiguresRow, ImageRow, Role, State
from handful.core.storage.store import Change
from handful.core.storage.vectors import VectorKey

CARRIED = np.dtype("<f4")


@dataclass(frozen=True)
class Refit:
    fit: Fit | None  # None without classes
    scorecard: Scorecard

    @property
    def head(self) -> Head | None:
        return self.fit.head if self.fit else None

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
        return self._table(self._packed(images), len(images), self.spec.width)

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
        # A correction leaves with its scene, if a fair shot of that scene is to be left out.
        fair_scenes = {image.scene for image in shots if not image.picked}
        return Knowledge(
            np.array([row.session for row in state.classes], np.int64),
            means,
            counts,
            *self.labelled(state, shots),
            self.background,
            scenes=np.array([image.scene for image in shots], np.int64),
            picked=np.array([image.scene not in fair_scenes for image in shots], np.bool_),
            widths=self.widths,
            worded=self.spec.worded,
            names=self.names(state),
        )

    @quiet_blas
    def refit(self, state: State, job: Job, previous: Head | None = None) -> Refit:
        if not state.classes:
            return Refit(None, Scorecard.blank())
        fit = self._fit(state, job, previous)
        shots, tests = self.shots(state), state.having(Role.HELD_OUT)
        founded = {image.scene for image in self.founders(state)}
        taught = {image.scene for image in state.learned}
        scorecard = score(
            fit,
            _candidates(state, shots, founded),
            _candidates(state, tests, taught),
            self.as_seen_by(fit.head, tests),
        )
        return Refit(fit, scorecard)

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
    return np.array([state.places[image.class_id] for image in images], np.int64)


def _candidates(state: State, images: Sequence[ImageRow], learned: set[int]) -> Candidates:
    """`learned` are the scenes that the head which scores them will have seen."""
    return Candidates(
        np.array([image.id for image in images], np.int64),
        _labels(state, images),
        np.array([image.scene for image in images], np.int64),
        np.array([not (image.picked or image.scene in learned) for image in images], np.bool_),
    )


def figures_of(state: State, scorecard: Scorecard, session: int) -> FiguresRow:
    base = np.array([row.session == 0 for row in state.classes], np.bool_)
    return FiguresRow(session, tuple(scorecard.tally(base)), tuple(scorecard.tally(~base)))
