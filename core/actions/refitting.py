"""From a project's rows to its head and its figures."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

import numpy as np

from handful.core.actions.contents import Contents
from handful.core.actions.embeddings import picture_keys, words_key
from handful.core.actions.looks import unpacked_sheet
from handful.core.actions.objects.refitting import ObjectsFit
from handful.core.actions.recent_heads import Outcome
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.arrays import Bools, Floats, Ints, blocks, unpack_vectors
from handful.core.common.boxes import within
from handful.core.common.processor import quiet_blas
from handful.core.common.sheets import Sheet
from handful.core.jobs import Job
from handful.core.learning import out_of_fold
from handful.core.learning.base_layers import Base
from handful.core.learning.calibration import first_part
from handful.core.learning.close.fitting import fit_close_head
from handful.core.learning.close.stocking import Shots
from handful.core.learning.features import PatchScores, parts_of
from handful.core.learning.fitting import CHECKING, fit_head
from handful.core.learning.head import Head
from handful.core.learning.method import Method
from handful.core.learning.out_of_fold import Fit, OutOfFold
from handful.core.learning.prompts import is_catch_all
from handful.core.learning.recall import Recall
from handful.core.learning.scorecard import Candidates, Roster, Scorecard, scorecard_of
from handful.core.learning.support import Support
from handful.core.learning.terms.names import describing
from handful.core.learning.updating import budget_of
from handful.core.learning.whitening import class_sums
from handful.core.storage.database import damaged
from handful.core.storage.state import ClassRow, FiguresRow, ImageRow, Role, State
from handful.core.storage.store import Change
from handful.core.storage.vectors import VectorKey

CARRIED = np.dtype("<f4")


@dataclass(frozen=True)
class Fitter:
    """Fits heads on the store's embeddings, and on those that `unsaved` is to add."""

    store: Contents
    spec: BackboneSpec
    method: Method
    base: Base
    background: Floats  # [B, D]
    unsaved: Change = field(default_factory=Change)

    @classmethod
    def of(cls, store: Contents, unsaved: Change | None = None) -> "Fitter":
        unsaved = unsaved or Change()
        packed = unsaved.arrays.get("background") or store.array("background") or b""
        background = unpack_vectors(packed, store.spec.width)
        return cls(store, store.spec, store.method, store.base(), background, unsaved)

    @property
    def close(self) -> CloseSpec | None:
        return self.spec if isinstance(self.spec, CloseSpec) else None

    @property
    def finds_objects(self) -> bool:
        return isinstance(self.spec, ObjectsSpec)

    @property
    def has_base_layers(self) -> bool:
        return not (self.close or self.finds_objects)

    @property
    def widths(self) -> tuple[int, ...]:
        """Of those parts of an embedding that depend on the picture alone. They come first."""
        return self.close.wholes if self.close else self.spec.widths

    def founders(self, state: State) -> list[ImageRow]:
        """Without base layers they are shots like any other."""
        return state.having(Role.FOUNDER) if self.has_base_layers else []

    def shots(self, state: State) -> list[ImageRow]:
        return state.having(Role.SHOT) if self.has_base_layers else list(state.learned)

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
        if not (self.close and head.close):
            return self.embeddings(images)
        lens = replace(head.close.lens, remembers=True)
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

    def classes(self, state: State) -> Support:
        """Without any picture."""
        older, numbers = self.store.settings.get("older_bases", ()), np.zeros(0, np.int64)
        ids, width = _column(state.classes, "id"), sum(self.widths)
        sessions = _column(state.classes, "session")
        sessions -= (sessions == 0) * sum(np.isin(ids, some).astype(np.int64) for some in older)
        return Support(
            sessions,
            np.broadcast_to(np.float32(0), (len(ids), width)),
            0 * ids,
            np.zeros((0, width), np.float32),
            numbers,
            self.background,
            widths=self.widths,
            text_part=self.spec.worded,
            names=self.names(state),
            catch_all=np.array([is_catch_all(row.name) for row in state.classes], np.bool_),
        )

    def support(self, state: State) -> Support:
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
        rows = self.shots(state)
        shots, labels = self.labelled(state, rows)
        return replace(
            self.classes(state),
            base_means=means,
            base_counts=counts,
            shots=shots,
            labels=labels,
            scenes=_column(rows, "scene"),
            picked=_picked(_candidates(state, rows, self.founders(state))),
        )

    def roster(self, state: State) -> Roster:
        shots = _candidates(state, self.shots(state), self.founders(state))
        tests = _candidates(state, state.having(Role.HELD_OUT), state.learned)
        only_shots = len(shots.ids) == len(state.learned)
        learned = shots if only_shots else _candidates(state, state.learned, ())
        counted = np.array([bool(row.session or row.carried) for row in state.classes], np.bool_)
        counted[learned.labels] = True
        return Roster(counted, learned, shots, _picked(shots), tests)

    @quiet_blas
    def refit(self, state: State, job: Job, previous: Head | None = None) -> Outcome:
        """A full fit, which depends on `state` alone."""
        if not state.classes:
            return Outcome(None, Scorecard.blank())
        if self.finds_objects:
            return ObjectsFit(self, state, job).in_full()
        roster, (head, support, patches) = self.roster(state), self._head(state, job, previous)
        rows, tests, found = support.scored, roster.tests, []
        shots = rows, roster.shots.ids[rows], np.ones(len(rows), np.bool_), describing(support)
        for some in out_of_fold.of_shots(head, support, *shots, patches):
            found.append(some)
            job.step(CHECKING, sum(len(one.ids) for one in found), len(rows))
        found += out_of_fold.of_tests(head, tests.ids, tests.labels, self.by_id(state.images, head))
        answers = OutOfFold.joined(found)
        # A close look sees every shot anew through each edit's lens, so is always fitted anew.
        budget = None if self.close else budget_of(self.method, support, len(tests.ids))
        fit = Fit(head, answers.only(np.argsort(answers.ids)), budget)
        return Outcome(fit, scorecard_of(answers, roster))

    def by_id(self, images: Iterable[ImageRow], head: Head) -> Callable[[Ints], Floats]:
        """A way to get any of these as `head` sees them."""
        rows = {image.id: image for image in images}
        return lambda ids: self.as_seen_by(head, [rows[number] for number in ids.tolist()])

    def plain_head(self, state: State, job: Job) -> Head:
        """Enough of one to give its prototypes."""
        alone = replace(self, method=replace(self.method, families=False, recall_radius=0))
        if self.finds_objects:
            return ObjectsFit(alone, state, job).namers()(job)[0]
        return alone._head(state, job)[0]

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

    def _head(
        self, state: State, job: Job, previous: Head | None = None
    ) -> tuple[Head, Support, PatchScores | None]:
        """With its support set, and what a close look's patches say of the shots."""
        support, rows = self.support(state), state.learned
        ids = _column(rows, "id")
        if self.close:
            frame, sheets = self.close.frame, self._sheets(self.close, rows)
            marks = [within(frame, row.boxes) for row in rows]
            shots = Shots(sheets, support.only(support.counts > 0).labels, support.scenes, marks)
            passing = np.array([row.id in state.passing for row in state.classes], np.bool_)
            depth = self.close.depth
            return fit_close_head(self.method, support, shots, ids, depth, frame, passing, job)
        recall = Recall.none(self.widths, first_part(support), self.method.recall_radius)
        some = (self.embeddings(rows[run]) for run in blocks(len(rows), self.spec.width))
        every = [support.shots] if len(rows) == len(support.shots) else some
        sketches = np.vstack([recall.sketch(parts_of(it, self.widths)) for it in every])
        recall = recall.plus(sketches, ids, _labels(state, rows), _column(rows, "scene"))
        return fit_head(self.method, self.base, support, job, previous, recall), support, None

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


def _column(images: Sequence[ImageRow] | Sequence[ClassRow], name: str) -> Ints:
    return np.fromiter(map(attrgetter(name), images), np.int64, len(images))


def _candidates(
    state: State, images: Sequence[ImageRow], learned: Sequence[ImageRow]
) -> Candidates:
    """The head which scores them will have seen the scenes of those `learned`."""
    scenes, fair = _column(images, "scene"), _column(images, "picked") == 0
    if len(images):
        fair &= ~np.isin(scenes, _column(learned, "scene"))
    return Candidates(_column(images, "id"), _labels(state, images), scenes, fair)


def _picked(shots: Candidates) -> Bools:
    """A correction leaves with its scene, if a fair shot of that scene is to be left out."""
    return ~np.isin(shots.scenes, shots.scenes[shots.fair])


def figures_of(state: State, scorecard: Scorecard, session: int) -> FiguresRow:
    base = np.array([row.session == 0 for row in state.classes], np.bool_)
    return FiguresRow(session, tuple(scorecard.tally(base)), tuple(scorecard.tally(~base)))
